"""The typed verbs that act on the open run."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Container
from pathlib import Path

from agent_team.client import shell, transcripts
from agent_team.engine.config import team
from agent_team.engine.core import answers, events, text
from agent_team.engine.runtime import approvals, jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import answering, asking
from agent_team.hooks.lead import catch_up, follow_up, instructions, opening, step_calls
from agent_team.hooks.protocol import Payload, Reply, forks, permission_modes, sessions
from agent_team.hooks.verbs import instant_verbs
from agent_team.views import files

ANSWERS = {label.lower(): label for label in answers.LABELS - {answers.ABORT}} | {"alone": answers.ALONE}
COMMIT_VERBS = ("branch", "message", "include", "exclude")
REMEMBER = "remember"
# What people type for a verb that they do not know. These only get a hint, and nothing is done.
GUESSED_VERBS = {
    "abort": ("stop", "cancel"),
    "resume": ("continue",),
    "approve": ("yes", "ok", "accept", "lgtm"),
    "approve and commit": ("commit",),
    "runs": ("list",),
    "help": ("--help", "-h", "?"),
}
NO_RUN = "agent-team: no run is open here. Start one with /agent-team <task>."


def parse(arguments: str) -> tuple[str, str]:
    """The verb and its note. A verb counts only when it stands alone: "status page is broken" is a task."""
    if noted := re.match(r"\s*(revise|retry|branch|message|include|exclude)\s*:(.*)", arguments, re.I | re.S):
        return noted[1].lower(), noted[2].strip()
    if noted := re.match(r"\s*(remember|follow[ -]?up)\s*(?::|$)(.*)", arguments, re.I | re.S):
        return REMEMBER if noted[1].lower() == REMEMBER else follow_up.VERB, noted[2].strip()
    verb = " ".join(arguments.lower().split()).rstrip(".!")
    return (verb, "") if verb in KNOWN else ("", arguments.strip())


def suggestion(arguments: str, tasks: Container[str]) -> str | None:
    """The verb to suggest for what looks like a mistyped one. The words in `tasks` are tasks by themselves."""
    typed = " ".join(arguments.lower().split()).rstrip(".!:")
    found = difflib.get_close_matches(typed[:40], KNOWN, 1, 0.9 if " " in typed else 0.75)
    meant = [verb for verb, words in GUESSED_VERBS.items() if typed in words]
    return None if typed in tasks else next(iter(meant + found), None)


def act(project: Path, payload: Payload, verb: str, note: str) -> Reply:
    run = Run.current(project)
    assert run
    run.shell = shell.of_session(payload["session_id"])
    if run.state.outcome:
        catch_up.close_if_idle(run)
        return protocol.answer_at_once(NO_RUN)
    if run.is_native:
        forks.follow(run, payload)
    if opening.leads(run, payload):
        permission_modes.note(run, payload)
    try:
        return STEERING[verb](run, payload) if verb in STEERING else _answer(run, payload, verb, note)
    finally:
        files.write(run)


def _answer(run: Run, payload: Payload, verb: str, note: str) -> Reply:
    if not opening.leads(run, payload):
        raise TeamError("another session leads this run. Type `/agent-team resume` to lead it from here.")
    typed_at = transcripts.queued_at(run.state, payload.get("transcript_path", ""), payload.get("prompt", ""))
    if typed_at:
        run.record(events.VerbQueued(typed_at=typed_at))
    catch_up.sync_plan(run, payload)
    step, shown = jobs.advance(run), run.state.user.shown
    if verb in COMMIT_VERBS:
        return answering.change_commit(run, payload, f"{verb}: {note}", "typed") or protocol.answer_at_once(
            "agent-team: at gate B, `branch: <name>`, `message: <text>`, `include: <path>` and `exclude: <path>` "
            "change the commit."
        )
    if not step.gate:
        if verb != "revise" or run.state.user.paused:
            return protocol.answer_at_once(
                f"{instructions.status(run, step)}. No gate is open, so nothing was answered."
            )
        run.record(events.RevisionAsked(note=note))
        return instructions.reply(run, payload, run.step())
    seen = shown and asking.shown_gate(run) and not (typed_at and typed_at < shown["at"])
    if not seen and verb != "revise":
        return answering.show(run, "You had not seen this when you typed, so nothing was answered.")
    approvals.show(run)
    choice = next(iter(answers.offered(step.gate, run.graph))) if verb == "approve" else ANSWERS[verb]
    if choice not in answers.offered(step.gate, run.graph):
        return answering.show(run, "That is not an answer to this gate.")
    return answering.choose(run, payload, choice, note, "typed")


def _pause(run: Run, payload: Payload) -> Reply:
    run.record(events.Paused())
    return protocol.answer_at_once(
        "agent-team: paused. Every guard is off until you type /agent-team resume."
    )


def _resume(run: Run, payload: Payload) -> Reply:
    preface = ""
    if not opening.leads(run, payload):
        # A run that came with a clone or a copy gets this project's team, since its own is not trusted.
        own_team = None if run.is_native else team.load(run.project)
        if own_team:
            paths.write(run.folder / "seal", "")
        with run.locked():
            lifecycle.lose_all(run, "another session took the lead")
            transcript, seal = payload.get("transcript_path", ""), paths.seal(str(run.folder))
            run.record(
                events.Adopted(lead=payload["session_id"], transcript=transcript, seal=seal, team=own_team)
            )
        opening.note_interpreter()
        sessions.hand_over(str(run.folder), payload["session_id"])
        permission_modes.note(run, payload)
        status = instant_verbs.status(run.project)[:4000]
        preface = (
            f"You now lead this run, whose plan is {run.plan_file}. Tell the user where it stands:\n{status}"
        )
    run.record(events.Unpaused())
    return instructions.reply(run, payload, catch_up.catch_up(run, payload), preface)


def _abort(run: Run, payload: Payload) -> Reply:
    leads = opening.leads(run, payload)
    approvals.abort(run, elsewhere=not leads)
    if leads and (step_calls.for_step(run, run.step()) or not tiers.current(run).announces_ends):
        return instructions.reply(run, payload, run.step())  # only the lead can stop its workers
    said = f"agent-team: run {text.line(run.id, 80)} is aborted. Your files stay as they are."
    if leads:
        catch_up.close(run)
    elif not catch_up.close_if_idle(run):
        said += " Its workers can change nothing more, and the session that leads it is told to stop them."
    return protocol.answer_at_once(said)


STEERING: dict[str, Callable[[Run, Payload], Reply]] = {"pause": _pause, "resume": _resume, "abort": _abort}
KNOWN = [*ANSWERS, *STEERING, REMEMBER, follow_up.VERB, *instant_verbs.VERBS]
