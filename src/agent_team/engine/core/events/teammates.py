"""Teammates' messages and turns."""

from __future__ import annotations

from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import latest
from agent_team.engine.core.state import State

# The client looks for an idle teammate's mail at intervals, and starts one turn with all that it finds.
WAKING_SECONDS = 5


class TeamJoined(Event, stored_as="team_joined", says="The teammates are in the team {team}."):
    team: str
    task_list: str

    def apply(self, state: State) -> None:
        state.teammates.team = self.team
        if self.task_list:
            others = (name for name in state.teammates.task_lists if name != self.task_list)
            state.teammates.task_lists = [*others, self.task_list]


class Messaged(Event, stored_as="messaged"):
    """Each is a task, or empty for anyone but a live teammate."""

    sender: str
    recipient: str

    def apply(self, state: State) -> None:
        if self.sender:
            worker = latest(state, self.sender)
            worker.teammate.sent += 1
            worker.teammate.wrote, worker.teammate.idle, worker.teammate.awaits = True, False, ""
            worker.teammate.woken_at = 0  # its turn has begun, so further mail waits for the next
        if self.recipient:
            worker = latest(state, self.recipient)
            if worker.teammate.idle:
                worker.teammate.woken_at = state.last_event_at
            worker.teammate.unread = state.last_event_at > worker.teammate.woken_at + WAKING_SECONDS
            worker.teammate.idle, worker.teammate.awaits = False, ""
            worker.active_at = state.last_event_at

    def describe(self) -> str:
        return f"{self.sender} sent a message." if self.sender else f"{self.recipient} got a message."


class TurnEnded(Event, stored_as="turn_ended"):
    task: str
    awaits: str

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.teammate.awaits, worker.teammate.wrote, worker.teammate.idle = self.awaits, False, False


class WentIdle(Event, stored_as="went_idle", says="{task} went idle."):
    task: str
    attempt: int

    def apply(self, state: State) -> None:
        teammate = state.tasks[self.task].attempts[self.attempt - 1].teammate
        teammate.idle = not teammate.unread
        if teammate.unread:
            teammate.unread, teammate.awaits, teammate.woken_at = False, "", state.last_event_at


class AskedToLeave(Event, stored_as="asked_to_leave", says="{task} was asked to shut down."):
    task: str
    attempt: int

    def apply(self, state: State) -> None:
        state.tasks[self.task].attempts[self.attempt - 1].teammate.asked_at = state.last_event_at


class Dismissed(Event, stored_as="dismissed", says="{task} has shut down."):
    task: str
    attempt: int

    def apply(self, state: State) -> None:
        state.tasks[self.task].attempts[self.attempt - 1].teammate.dismissed = True
