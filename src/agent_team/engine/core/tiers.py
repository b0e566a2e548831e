"""What the engine has to know about each way of running workers. `hooks/tiers/` starts and stops them."""

from __future__ import annotations

from typing import NamedTuple

from agent_team.engine.core import plan
from agent_team.engine.core.structs import Struct


class Tier(NamedTuple):
    name: str
    is_agent: bool = True  # a worker is an agent of its own, not the lead
    has_queue: bool = False  # the client queues the workers, so one may wait long before it starts
    has_names: bool = False  # workers have names, can message each other, and may be sessions of their own
    address_is_agent_id: bool = False


SUBAGENTS = Tier("subagents", address_is_agent_id=True)
TEAMMATES = Tier("teammates", has_names=True)
WORKFLOW = Tier("workflow", has_queue=True)
LEAD = Tier(plan.LEAD, is_agent=False)
BY_NAME = {tier.name: tier for tier in (SUBAGENTS, TEAMMATES, WORKFLOW, LEAD)}


class Teammate(Struct):
    """The messages and turns of a worker that is a teammate. It keeps running after its task, until it is dismissed."""

    sent: int = 0  # messages
    wrote: bool = False  # it has sent one in this turn
    unread: bool = False  # a message came during this turn, and will start its next one
    woken_at: float = 0  # when a message last woke it from being idle
    awaits: str = ""  # what its last turn ended for: a message or a command
    idle: bool = False
    asked_at: float = 0  # when it was asked to shut down
    dismissed: bool = False


class ClientTeam(Struct):
    team: str = ""  # the client's name for it
    task_lists: list[str] = []  # the client's lists that the tasks were mirrored in
