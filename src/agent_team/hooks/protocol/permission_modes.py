"""What the lead's permission mode means for a run."""

from __future__ import annotations

import time

from agent_team.client import transcripts
from agent_team.client.settings import Settings
from agent_team.engine.core import events
from agent_team.engine.runtime.run import Run
from agent_team.hooks.protocol import Payload

LEAVE_PLAN_MODE = "ExitPlanMode"
LEAVING_SECONDS = 5
# A hook cannot see `--allowedTools`, so it cannot know which commands will ask. Gate A says nothing of those.
WARNINGS = {
    "default": "Each edit asks you, unless allowed. Shift+Tab changes that.",
    "dontAsk": "Workers are refused whatever you have not allowed in /permissions.",
    "plan": "Approving leaves plan mode, for the mode that you were in before.",
}


def warnings(run: Run, payload: Payload) -> list[str]:
    """What gate A tells the user about their mode."""
    mode = payload.get("permission_mode", "")
    if mode == "default" and "Edit" in (Settings(run.project).listed("permissions", "allow") or []):
        return []
    return [WARNINGS[mode]] if mode in WARNINGS else []


def note(run: Run, payload: Payload) -> None:
    """Record the mode, since instructions are also written where no payload tells it, as in `next`."""
    mode = payload.get("permission_mode")
    if mode and mode != run.state.lead.mode:
        run.record(events.ModeChanged(mode=mode))


def answer_ends_plan_mode(run: Run) -> bool:
    """An answer in plan mode that lets the work go on is the user's permission to end that mode."""
    return run.state.lead.mode == "plan" and run.state.plan.confirmed and not run.state.outcome


def note_answer(run: Run) -> None:
    if answer_ends_plan_mode(run):
        run.record(events.ModeChanged(mode="plan", may_leave_plan_mode=True))


def may_leave_plan_mode(run: Run) -> bool:
    return run.state.lead.may_leave_plan_mode and run.state.plan.confirmed


def stays_in_plan_mode(run: Run) -> bool:
    """The client runs an Agent call beside the ExitPlanMode call before it, so wait for that one to finish."""
    deadline = time.monotonic() + LEAVING_SECONDS
    while may_leave_plan_mode(run) and time.monotonic() < deadline:
        time.sleep(0.05)
        run.refresh()
    return may_leave_plan_mode(run)


def can_ask(run: Run) -> bool:
    return not run.state.plan.unattended and run.state.lead.mode != "dontAsk"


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
