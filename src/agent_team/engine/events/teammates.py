"""Teammates' messages and turns."""

from __future__ import annotations

from agent_team.engine.events.changes import event, latest
from agent_team.engine.state import State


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
    if recipient:
        worker = latest(state, recipient)
        worker.unread, worker.idle, worker.awaits = not worker.idle, False, ""
        worker.active_at = state.last_event_at


@event
def turn_ended(state: State, task: str, awaits: str) -> None:
    worker = latest(state, task)
    worker.awaits, worker.wrote, worker.idle = awaits, False, False


@event
def went_idle(state: State, task: str, attempt: int) -> None:
    worker = state.tasks[task].attempts[attempt - 1]
    worker.idle, worker.awaits = (False, "") if worker.unread else (True, worker.awaits)
    worker.unread = False


@event
def asked_to_leave(state: State, task: str, attempt: int) -> None:
    state.tasks[task].attempts[attempt - 1].asked_at = state.last_event_at


@event
def dismissed(state: State, task: str, attempt: int) -> None:
    state.tasks[task].attempts[attempt - 1].dismissed = True
