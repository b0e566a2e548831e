"""Teammates' messages and turns."""

from __future__ import annotations

from agent_team.engine.core.events.changes import event, latest
from agent_team.engine.core.state import State

# The client looks for an idle teammate's mail at intervals, and starts one turn with all that it finds.
WAKING_SECONDS = 5


@event
def team_joined(state: State, team: str, task_list: str) -> None:
    state.client_team = team
    if task_list:
        state.task_lists = [*(name for name in state.task_lists if name != task_list), task_list]


@event
def messaged(state: State, sender: str, recipient: str) -> None:
    """Each is a task, or empty for anyone but a live teammate."""
    if sender:
        worker = latest(state, sender)
        worker.sent += 1
        worker.wrote, worker.idle, worker.awaits = True, False, ""
        worker.woken_at = 0  # its turn has begun, so further mail waits for the next
    if recipient:
        worker = latest(state, recipient)
        if worker.idle:
            worker.woken_at = state.last_event_at
        worker.unread = state.last_event_at > worker.woken_at + WAKING_SECONDS
        worker.idle, worker.awaits = False, ""
        worker.active_at = state.last_event_at


@event
def turn_ended(state: State, task: str, awaits: str) -> None:
    worker = latest(state, task)
    worker.awaits, worker.wrote, worker.idle = awaits, False, False


@event
def went_idle(state: State, task: str, attempt: int) -> None:
    worker = state.tasks[task].attempts[attempt - 1]
    worker.idle, worker.awaits = (False, "") if worker.unread else (True, worker.awaits)
    if worker.unread:
        worker.unread, worker.woken_at = False, state.last_event_at


@event
def asked_to_leave(state: State, task: str, attempt: int) -> None:
    state.tasks[task].attempts[attempt - 1].asked_at = state.last_event_at


@event
def dismissed(state: State, task: str, attempt: int) -> None:
    state.tasks[task].attempts[attempt - 1].dismissed = True
