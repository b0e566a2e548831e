"""All that can happen in a run. Importing an event's module makes its stored name known."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core.events.base import KINDS
from agent_team.engine.core.events.base import Event as Event
from agent_team.engine.core.events.commits import *
from agent_team.engine.core.events.evidence import *
from agent_team.engine.core.events.files import *
from agent_team.engine.core.events.findings import *
from agent_team.engine.core.events.gates import *
from agent_team.engine.core.events.plan import *
from agent_team.engine.core.events.rivals import *
from agent_team.engine.core.events.run import *
from agent_team.engine.core.events.teammates import *
from agent_team.engine.core.events.workers import *
from agent_team.engine.core.state import State

# ruff: noqa: F403


def decode(kind: str, fields: dict[str, Any]) -> Event:
    return KINDS[kind](**fields)


def apply(state: State, at: float, event: Event) -> None:
    state.last_event_at = at
    event.apply(state)
