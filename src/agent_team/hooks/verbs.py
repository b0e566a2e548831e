"""What the user types after `/agent-team`: a verb, or a task that opens a run."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.client import transcripts
from agent_team.engine.config import team
from agent_team.engine.core import text
from agent_team.engine.runtime import answers, background, workers
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.hooks import calls, host, instant_verbs, lead, lead_messages, protocol
from agent_team.views import files, gate_text

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply

ANSWERS = {verb: answer for answer, verb in gate_text.VERBS.items() if answer != answers.ABORT}
ANSWERS |= {"revise": answers.REVISE, "alone": answers.ALONE}
NO_RUN = "agent-team: no run is open here. Start one with /agent-team <task>."
USAGE = (
    "/agent-team <task> starts a run. Verbs: approve, revise: <what>, status, pause, resume, abort, "
    "report, doctor, cleanup."
)


def parse(arguments: str) -> tuple[str, str]:
    """The verb and its note. A verb counts only when it stands alone: "status page is broken" is a task."""
    if revise := re.match(r"\s*revise\s*:(.*)", arguments, re.I | re.S):
        return "revise", revise[1].strip()
    verb = " ".join(arguments.lower().split()).rstrip(".!")
    return (
        (verb, "")
        if verb in ANSWERS or verb in STEERING or verb in instant_verbs.VERBS
        else ("", arguments.strip())
    )


def typed(project: Path, payload: Payload) -> Reply:
    if payload.get("command_name") not in ("agent-team:agent-team", "agent-team"):
        return None
    verb, note = parse(payload.get("command_args") or "")
    if verb in instant_verbs.VERBS:
        return protocol.answer_at_once(instant_verbs.VERBS[verb](project))
    if not verb:
        return _open(project, payload, note) if note else protocol.answer_at_once(USAGE)
    if not paths.open_run(str(project)):
        return protocol.answer_at_once(NO_RUN)
    try:
        return _act(project, payload, verb, note)
    except Exception:
        if verb != "abort":
            raise
        return _abort_damaged(project)


def _act(project: Path, payload: Payload, verb: str, note: str) -> Reply:
    run = Run.current(project)
    assert run
    if run.state.outcome:
        lead.close(run)
        return protocol.answer_at_once(NO_RUN)
    try:
        return STEERING[verb](run, payload) if verb in STEERING else _answer(run, payload, verb, note)
    finally:
        files.write(run)


def skill(project: Path, payload: Payload) -> Reply:
    """The model's own call can open a run, and do nothing else."""
    name, arguments = (str(payload["tool_input"].get(key) or "") for key in ("skill", "args"))
    if name.lstrip("/") not in ("agent-team:start", "agent-team:agent-team", "agent-team"):
        return None
    if not name.endswith(":start") or parse(arguments)[0] or payload.get("agent_id"):
        why = "Only the user gives verbs, by typing them, and only their own session opens a run."
        if folder := paths.open_run(str(project)):
            Run(Path(folder)).record("refused", who="lead", what=f"Skill {name} {arguments[:200]}", why=why)
        return protocol.deny(f"Refused by agent-team. {why}")
    return _open(project, payload, arguments.strip() or "the task that the user described")


def _open(project: Path, payload: Payload, request: str) -> Reply:
    rules = team.load(project)
    # A run that came with a clone is simply set aside.
    if (run := Run.current(project)) and run.is_native:
        if payload.get("tool_name") and _leads(run, payload) and not run.state.outcome:
            return lead_messages.reply(run, payload, run.step(), "You already lead a run.")
        if _leads(run, payload) and (gate := run.step().gate):
            raise TeamError(
                f"a gate is open, and that is no answer to it. {gate_text.how_to_type(run, gate)}"
            )
        # Typing the task again before there is a plan replaces it.
        if not run.state.outcome and (not _leads(run, payload) or run.state.plan):
            raise TeamError(
                f"run {text.line(run.id, 80)} is still open here. "
                "Type `/agent-team resume` to go on with it, or `/agent-team abort` to end it."
            )
        answers.abort(run)
        lead.close(run)
    run = Run.open(project, rules, request, payload["session_id"], payload.get("transcript_path", ""))
    files.write(run)
    _note_interpreter()
    preface = "\n".join([*_team_notes(run), *team.notices(project), *host.planning_notes(payload)])
    return lead_messages.reply(run, payload, run.step(), preface)


def _team_notes(run: Run) -> list[str]:
    """What the skill's fixed text cannot know: the user's own roles and patterns, and a pattern that they named."""
    rules = run.state.team
    shipped = team.shipped()
    notes = [
        f"This project adds the pattern `{name}`: {text.line(pattern['description'], 200)}"
        for name, pattern in rules["patterns"].items()
        if name not in shipped["patterns"]
    ]
    notes += [
        f"This project adds the role `{name}`: {text.line(role['description'], 200)}"
        for name, role in rules["roles"].items()
        if name not in shipped["roles"]
    ]
    if rules["pattern"] != shipped["pattern"]:
        notes.append(f"The default pattern here is `{rules['pattern']}`. Read its playbook first.")
    hint = run.state.request.split()[0].lower().rstrip(":,")
    if hint in rules["patterns"] and hint != shipped["pattern"]:
        notes.append(
            f"The task begins with a pattern's name. If it fits:\n{rules['patterns'][hint]['playbook'][:5000]}"
        )
    return notes


def _note_interpreter() -> None:
    if data := os.environ.get("CLAUDE_PLUGIN_DATA"):
        paths.write(os.path.join(data, "python"), os.path.realpath(sys.executable) + "\n")


def _leads(run: Run, payload: Payload) -> bool:
    return run.is_native and payload["session_id"] == run.state.lead


def _answer(run: Run, payload: Payload, verb: str, note: str) -> Reply:
    if not _leads(run, payload):
        raise TeamError("another session leads this run. Type `/agent-team resume` to lead it from here.")
    typed_at = transcripts.queued_at(run.state, payload.get("transcript_path", ""), payload.get("prompt", ""))
    if typed_at:
        run.record("verb_queued", typed_at=typed_at)
    host.sync_plan(run, payload)
    step, shown = background.settle(run), run.state.shown
    if not step.gate:
        if verb != "revise" or run.state.paused:
            return protocol.answer_at_once(
                f"{lead_messages.status(run, step)}. No gate is open, so nothing was answered."
            )
        run.record("revision_asked", note=note)
        return lead_messages.reply(run, payload, run.step())
    seen = shown and shown["key"] == step.gate.key and not (typed_at and typed_at < shown["at"])
    if not seen and verb != "revise":
        return _show(run, "You had not seen this when you typed, so nothing was answered.")
    answers.show(run)
    choice = answers.options(run, step.gate)[0] if verb == "approve" else ANSWERS[verb]
    if choice not in answers.options(run, step.gate):
        return _show(run, "That is not an answer to this gate.")
    preface = f"The user answered: {choice}."
    try:
        answers.answer(run, choice, note, how="typed")
    except answers.NotAnswerable as error:
        preface = str(error)
    transcripts.measure(run)
    return lead_messages.reply(run, payload, background.settle(run), preface)


def _show(run: Run, why: str) -> Reply:
    gate = answers.show(run)
    assert gate
    gate_text.write(run, gate)
    return protocol.answer_at_once(
        f"{why}\n\n{gate_text.question(run, gate)}\n{gate_text.how_to_type(run, gate)}"
    )


def _pause(run: Run, payload: Payload) -> Reply:
    run.record("paused")
    return protocol.answer_at_once(
        "agent-team: paused. Every guard is off until you type /agent-team resume."
    )


def _resume(run: Run, payload: Payload) -> Reply:
    preface = ""
    if not _leads(run, payload):
        rules = None if run.is_native else team.load(run.project)
        if rules:
            paths.write(run.folder / "seal", "")
        with run.locked():
            workers.lose_all(run, "another session took the lead")
            transcript = payload.get("transcript_path", "")
            run.record(
                "adopted",
                lead=payload["session_id"],
                transcript=transcript,
                seal=paths.seal(str(run.folder)),
                team=rules,
            )
        _note_interpreter()
        status = instant_verbs.status(run.project)[:4000]
        preface = f"You now lead this run. Tell the user where it stands:\n{status}"
    run.record("unpaused")
    return lead_messages.reply(run, payload, lead.catch_up(run, payload), preface)


def _abort(run: Run, payload: Payload) -> Reply:
    answers.abort(run)
    if _leads(run, payload) and (calls.for_step(run, run.step()) or run.state.tier == "teammates"):
        return lead_messages.reply(run, payload, run.step())  # only the lead can stop its workers
    lead.close(run)
    return protocol.answer_at_once(
        f"agent-team: run {text.line(run.id, 80)} is aborted. Your files stay as they are."
    )


def _abort_damaged(project: Path) -> Reply:
    Path(paths.marker(str(project))).unlink(missing_ok=True)
    return protocol.answer_at_once(
        "agent-team: the damaged run is closed. Your files and its folder stay as they are."
    )


STEERING: dict[str, Callable[[Run, Payload], Reply]] = {"pause": _pause, "resume": _resume, "abort": _abort}
