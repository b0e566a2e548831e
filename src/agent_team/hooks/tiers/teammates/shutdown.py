"""When the run has ended, its teammates are asked to shut down, and then stopped."""

from __future__ import annotations

import time

from agent_team.client import team_files
from agent_team.engine.core import events
from agent_team.engine.core.state import State
from agent_team.engine.runtime.run import Run
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.lead.worker_calls import ToolCall
from agent_team.hooks.protocol import Payload
from agent_team.hooks.tiers.teammates import roster

GRACE_SECONDS = 5


def note_request(run: Run, payload: Payload) -> None:
    given = payload["tool_input"]
    worker = worker_calls.addressee(run, given.get("to"))
    if worker and worker in roster.everyone(run.state) and given.get("type") == "shutdown_request":
        run.record(events.AskedToLeave(task=worker.task, attempt=worker.attempt))


def wind_down(run: Run, payload: Payload) -> str | None:
    """What the lead still has to do before the run closes."""
    roster.note_missing(run, payload.get("background_tasks"))
    reminders = run.state.lead.nudges.get("shutdown", 0)
    if not roster.present(run.state) or reminders >= run.state.team["limits"]["nudges"]:
        return None
    due = requests_to_leave(run) if not reminders else []
    if not due:
        _let_them_leave(run)
        due = [worker_calls.stop(worker) for worker in roster.present(run.state)]
    if not due:
        return None
    run.record(events.Nudged(step="shutdown"))
    advice = "agent-team: the run has ended, and its teammates are still there. Make these calls."
    return advice + "".join(worker_calls.line(call["tool"], call["input"]) for call in due)


def _let_them_leave(run: Run) -> None:
    """Wait a few seconds for them to shut down. No later hook fires for one that ignores the request."""
    asked = [worker for worker in roster.present(run.state) if worker.teammate.asked_at]
    deadline = max((worker.teammate.asked_at for worker in asked), default=0) + GRACE_SECONDS
    while _remaining(run.state) and time.time() < deadline:
        time.sleep(0.1)
    remaining = _remaining(run.state)
    for worker in asked:
        if worker.address not in remaining:
            roster.dismiss(run, worker, "it was shut down")


def _remaining(state: State) -> set[str]:
    names = {worker.address for worker in roster.present(state)}
    members = team_files.members(state.teammates.team)
    return names if members is None else names & members


def requests_to_leave(run: Run) -> list[ToolCall]:
    """Shutdown requests for the idle teammates. A busy one would not read it until its turn is over."""
    request, busy = {"type": "shutdown_request"}, worker_calls.running_at_the_end(run)
    return [
        {"tool": "SendMessage", "task": worker.task, "input": {"to": worker.address, "message": request}}
        for worker in roster.present(run.state)
        if not worker.teammate.asked_at and worker not in busy
    ]
