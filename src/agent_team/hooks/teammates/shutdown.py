"""When the run has ended, its teammates are asked to shut down, and then stopped."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from agent_team.client import team_files
from agent_team.engine.core.state import State
from agent_team.engine.runtime.run import Run
from agent_team.hooks import calls, lead_messages, messages
from agent_team.hooks.teammates import roster

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload

GRACE_SECONDS = 5


def note_request(run: Run, payload: Payload) -> None:
    given = payload["tool_input"]
    worker = messages.addressee(run, given.get("to"))
    if worker and worker.tier == "teammates" and given.get("type") == "shutdown_request":
        run.record("asked_to_leave", task=worker.task, attempt=worker.attempt)


def wind_down(run: Run, payload: Payload) -> str | None:
    """What the lead still has to do before the run closes."""
    roster.note_missing(run, payload.get("background_tasks"))
    reminders = run.state.nudges.get("shutdown", 0)
    if not roster.present(run.state) or reminders >= run.state.team["limits"]["nudges"]:
        return None
    due = calls.requests_to_leave(run) if not reminders else []
    if not due:
        _let_them_leave(run)
        due = [calls.stop(worker) for worker in roster.present(run.state)]
    if not due:
        return None
    run.record("nudged", step="shutdown")
    return lead_messages.about_leaving(due)


def _let_them_leave(run: Run) -> None:
    """A teammate that ignores the request wakes nobody, so the wait has to be here."""
    asked = [worker for worker in roster.present(run.state) if worker.asked_at]
    deadline = max((worker.asked_at for worker in asked), default=0) + GRACE_SECONDS
    while _remaining(run.state) and time.time() < deadline:
        time.sleep(0.1)
    remaining = _remaining(run.state)
    for worker in asked:
        if worker.address not in remaining:
            roster.dismiss(run, worker, "it was shut down")


def _remaining(state: State) -> set[str]:
    names = {worker.address for worker in roster.present(state)}
    members = team_files.members(state.client_team)
    return names if members is None else names & members
