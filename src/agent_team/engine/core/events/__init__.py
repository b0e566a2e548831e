"""What each event does to a run's state. The kinds and their fields are the ledger's stored format."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core.events import gates, plan, run, teammates, tree, workers
from agent_team.engine.core.events.changes import KINDS
from agent_team.engine.core.state import State

# Importing a module registers its kinds.
__all__ = ["KINDS", "apply", "gates", "plan", "run", "teammates", "tree", "workers"]


def apply(state: State, at: float, kind: str, data: dict[str, Any]) -> None:
    state.last_event_at = at
    KINDS[kind](state, **data)
