"""What commands did to the user's ignored data."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.state import State
from agent_team.engine.core.trees import Overwritten


class IgnoredDataChanged(Event, stored_as="ignored_data_changed"):
    overwritten: dict[str, Overwritten]
    put_back: list[str]

    def apply(self, state: State) -> None:
        for path, change in self.overwritten.items():
            earlier = state.tree.overwritten.pop(path, None)
            # Unless the user changed the file in between, the first version is the one to go back to.
            before = (
                earlier["before"] if earlier and earlier["after"] == change["before"] else change["before"]
            )
            if before != change["after"]:
                state.tree.overwritten[path] = Overwritten(before=before, after=change["after"])

    def describe(self) -> str:
        lists = {"removed, and put back": self.put_back, "changed": list(self.overwritten)}
        return " ".join(
            f"Ignored data was {what}: {text.some(paths)}." for what, paths in lists.items() if paths
        )
