"""Opening a run for a task."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from agent_team.engine.config import team
from agent_team.engine.core import text
from agent_team.engine.runtime import gatekeeper
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.hooks import lead_messages, modes, protocol, sessions, waking
from agent_team.hooks.protocol import Payload, Reply
from agent_team.views import files, gate_text

SIDE_BY_SIDE = "For a second task beside it, start `claude --worktree` in another terminal."


def open_run(project: Path, payload: Payload, request: str) -> Reply:
    rules = team.load(project)
    # A run that came with a clone is simply set aside.
    if (run := Run.current(project)) and run.is_native:
        if payload.get("tool_name") and leads(run, payload) and not run.state.outcome:
            return lead_messages.reply(run, payload, run.step(), "You already lead a run.")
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
        gatekeeper.abort(run)
        waking.close(run)
    run = Run.open(project, rules, request, payload["session_id"], payload.get("transcript_path", ""))
    files.write(run)
    note_interpreter()
    sessions.note(str(run.folder), payload["session_id"], protocol.LEADS)
    modes.note(run, payload)
    preface = "\n".join([*_team_notes(run), *team.notices(project), *modes.planning_notes(payload)])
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


def note_interpreter() -> None:
    if data := os.environ.get("CLAUDE_PLUGIN_DATA"):
        paths.write(os.path.join(data, "python"), os.path.realpath(sys.executable) + "\n")


def leads(run: Run, payload: Payload) -> bool:
    return run.is_native and payload["session_id"] == run.state.lead.session
