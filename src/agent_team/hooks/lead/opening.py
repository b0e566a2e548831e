"""Opening a run for a task."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from agent_team.client import shell
from agent_team.engine.config import rules, team
from agent_team.engine.core import events, text
from agent_team.engine.runtime import approvals, earlier_runs
from agent_team.engine.runtime.delivery import documents
from agent_team.engine.runtime.planning import branches
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.hooks import protocol, tiers
from agent_team.hooks.lead import catch_up, instructions, worker_calls
from agent_team.hooks.protocol import Payload, Reply, permission_modes, sessions
from agent_team.views import files, gate_text, lookup

SIDE_BY_SIDE = "For a second task beside it, start `claude --worktree` in another terminal."


def open_run(
    project: Path,
    payload: Payload,
    request: str,
    unattended: bool = False,
    prepare: Callable[[Run], list[str]] = lambda run: [],
) -> Reply:
    """`prepare` records what else the new run starts with, and returns notes for its lead."""
    team.load(project)  # If the customization is broken, fail before the open run is replaced.
    # A run that is not native came with a clone or a copy, and is ignored.
    if (run := Run.current(project)) and run.is_native:
        if payload.get("tool_name") and leads(run, payload) and not run.state.outcome:
            return instructions.reply(run, payload, run.step(), "You already lead a run.")
        if leads(run, payload) and (gate := run.step().gate):
            raise TeamError(
                f"a gate is open, and that is no answer to it. {gate_text.how_to_type(run, gate)}\n{SIDE_BY_SIDE}"
            )
        # Typing the task again before there is a plan replaces it.
        if not run.state.outcome and (not leads(run, payload) or run.state.plan.latest):
            raise TeamError(
                f"run {text.line(run.id, 80)} is still open here. "
                "Type `/agent-team resume` to go on with it, or `/agent-team abort` to end it. "
                f"{SIDE_BY_SIDE}"
            )
        approvals.abort(run)
        catch_up.close(run)
    run = _open(project, payload, request, unattended)
    notes = [
        *prepare(run),
        *_team_notes(run),
        *team.notices(project),
        *permission_modes.planning_notes(payload),
    ]
    return instructions.reply(run, payload, run.step(), "\n".join(notes))


def _open(project: Path, payload: Payload, request: str, unattended: bool = False) -> Run:
    transcript = payload.get("transcript_path", "")
    run = Run.open(project, team.load(project), request, payload["session_id"], transcript, unattended)
    run.shell = shell.of_session(payload["session_id"])  # Plans are checked against its deny rules.
    files.write(run)
    note_interpreter()
    sessions.note(str(run.folder), payload["session_id"], protocol.LEADS)
    permission_modes.note(run, payload)
    return run


def act_on_document(done: Run, payload: Payload, note: str) -> Reply:
    """The user has approved a document, and asked for it to be acted on."""
    stops = "".join(worker_calls.line("TaskStop", {"task_id": w.address}) for w in tiers.to_stop(done))
    catch_up.close(done)
    target = done.graph.plan["target"]
    request = f"Act on {lookup.relative(done, done.document_file)}, the result of: {done.state.request}"
    run = _open(done.project, payload, request)
    if note:
        run.record(events.UserSaid(said=note))
    elif delivered := documents.delivered_plan(done):
        if run.state.tree.opening and branches.needs_a_branch(done.project):
            words = re.findall("[a-z0-9]+", delivered["goal"].lower())
            delivered.setdefault("branch", "-".join(words[:5]) or run.id)
        paths.write(run.plan_file, json.dumps(delivered, indent=2, ensure_ascii=False))
        catch_up.sync_plan(run, payload)
    advice = [
        f"The user has approved {done.document_file} and wants it acted on, so this is a new run. "
        f"Plan it with the pattern `{done.graph.leads_to}`, unless another fits better. "
        "Give each finding or step a criterion, and name that file in the task's `sources`.",
        f"They add: {note}" if note else "",
        f"It is about `{target['head']}`, which the user must have checked out." if target else "",
        *_team_notes(run),
    ]
    preface = "" if run.state.plan.latest else "\n".join(filter(None, advice))
    return instructions.reply(run, payload, run.step(), preface + stops)


def _team_notes(run: Run) -> list[str]:
    """Notes for the lead on this project's own roles, patterns and settings, which the skill cannot know."""
    settings = run.state.team
    shipped = team.shipped()
    notes = [
        f"This project adds the pattern `{name}`: {text.line(pattern['description'], 200)}"
        for name, pattern in settings["patterns"].items()
        if name not in shipped["patterns"]
    ]
    notes += [
        f"This project adds the role `{name}`: {text.line(role['description'], 200)}"
        for name, role in settings["roles"].items()
        if name not in shipped["roles"]
    ]
    if settings["pattern"] != shipped["pattern"]:
        notes.append(f"The default pattern here is `{settings['pattern']}`. Read its playbook first.")
    if not settings["lead_builds"]:
        notes.append('Here the lead may not build, so do not use `"agent": "lead"`.')
    if run.state.plan.unattended:
        trusted = ", ".join(f"`{text.command(entry)}`" for entry in settings["trusted_commands"]) or "nothing"
        notes.append(
            "This run is unattended: ask nothing, and put your assumptions in `risks`. It goes on only if each "
            f"command of the plan is one simple command (no pipe, `&&`, `$` or redirect) that starts with: {trusted}."
        )
    if run.state.tree.opening:
        notes.append(branches.about_the_branch(run))
    if worked := earlier_runs.commands_that_worked(run.project):
        listed = text.bullets(f"`{text.command(command)}`" for command in worked)
        notes.append(
            f"These set-up and test commands worked in the last run, so you need not look for them:\n{listed}"
        )
    notes += filter(None, [rules.quoted(run.project)])
    hint = run.state.request.split()[0].lower().rstrip(":,")
    if hint in settings["patterns"] and hint != shipped["pattern"]:
        notes.append(
            f"The task begins with a pattern's name. If it fits:\n{settings['patterns'][hint]['playbook'][:5000]}"
        )
    return notes


def note_interpreter() -> None:
    """Save Python's real path for the hook scripts, since a version manager's shim is slow to start."""
    if data := os.environ.get("CLAUDE_PLUGIN_DATA"):
        paths.write(os.path.join(data, "python"), os.path.realpath(sys.executable) + "\n")


def leads(run: Run, payload: Payload) -> bool:
    return run.is_native and payload["session_id"] == run.state.lead.session
