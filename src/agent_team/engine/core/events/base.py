"""The base class of events. Each has fields, a stored name, a line for the history and an effect on the state."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from agent_team.engine.core.state import State
from agent_team.engine.core.structs import dataclass_transform

KINDS: dict[str, type[Event]] = {}


@dataclass_transform(kw_only_default=True)
class Event(ABC):
    """`stored_as` and the fields' names are the ledger's format. A field that is added later needs a default."""

    kind: ClassVar[str]
    says: ClassVar[str]

    def __init_subclass__(cls, stored_as: str, says: str = "") -> None:
        cls.kind, cls.says, KINDS[stored_as] = stored_as, says, cls

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    @abstractmethod
    def apply(self, state: State) -> None: ...

    def describe(self) -> str:
        """Its line in the history. Empty for bookkeeping."""
        return self.says.format_map(vars(self))
