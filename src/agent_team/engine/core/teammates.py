"""What only the teammates tier has to remember."""

from __future__ import annotations

from agent_team.engine.core.structs import Struct


class Teammate(Struct):
    """A teammate outlives its turns, and its task."""

    sent: int = 0  # messages
    wrote: bool = False  # it has sent one in this turn
    unread: bool = False  # one came in this turn, and will start its next
    woken_at: float = 0  # when a message last ended its rest
    awaits: str = ""  # what its last turn ended for: a message or a command
    idle: bool = False
    asked_at: float = 0  # to shut down
    dismissed: bool = False


class ClientTeam(Struct):
    team: str = ""  # the client's name for it
    task_lists: list[str] = []  # the client's lists that the tasks were mirrored in
