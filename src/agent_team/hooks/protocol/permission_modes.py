"""What the lead's permission mode means for a run."""

from __future__ import annotations

import time

from agent_team.client import transcripts
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.hooks.protocol import Payload

LEAVE_PLAN_MODE = "ExitPlanMode"
APPROVED_IN_PLAN_MODE = "plan, approved"
LEAVING_SECONDS = 5
NOTES = {
    "default": "Workers will stop to ask before edits and commands. Shift+Tab and /permissions change that.",
    "acceptEdits": "Workers will stop to ask before commands that you have not allowed in /permissions.",
    "dontAsk": "Workers are refused whatever you have not allowed in /permissions.",
    "plan": "Approving leaves plan mode, for the mode that you were in before.",
}


def _current(run: Run) -> str:
    file = run.folder / "mode"
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def note(run: Run, payload: Payload) -> None:
    """Kept in a file, since a step is also put in words where there is no payload."""
    mode = payload.get("permission_mode")
    if mode and mode != _current(run).partition(",")[0]:
        paths.write(run.folder / "mode", mode)


def note_answer(run: Run) -> None:
    """An answer in plan mode that lets the work go on is the user's leave to end that mode."""
    if _current(run) == "plan" and run.state.plan.confirmed and not run.state.outcome:
        paths.write(run.folder / "mode", APPROVED_IN_PLAN_MODE)


def may_leave_plan_mode(run: Run) -> bool:
    return _current(run) == APPROVED_IN_PLAN_MODE and run.state.plan.confirmed


def stays_in_plan_mode(run: Run) -> bool:
    """The client makes a spawn side by side with the ExitPlanMode before it, so that is given time to end."""
    deadline = time.monotonic() + LEAVING_SECONDS
    while may_leave_plan_mode(run) and time.monotonic() < deadline:
        time.sleep(0.05)
    return may_leave_plan_mode(run)


def can_ask(run: Run) -> bool:
    return not run.state.plan.unattended and _current(run) != "dontAsk"


def planning_notes(payload: Payload) -> list[str]:
    notes = []
    if agreed := transcripts.plan_file(payload.get("transcript_path", "")):
        notes.append(
            f"You and the user have worked out {agreed}. If it is about this task, it is the plan: "
            "do not scope again, and put all that it decides in `context`, since workers will not see it."
        )
    if payload.get("permission_mode") == "plan":
        notes.append(
            "You may write the plan file below in plan mode: it changes nothing in the project. "
            "Gate A is the user's approval of the plan, so it takes the place of ExitPlanMode."
        )
    return notes
