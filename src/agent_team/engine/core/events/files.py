"""Who changed which file, and merges from worktrees."""

from __future__ import annotations

from collections.abc import Collection

from agent_team.engine.core import text
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import latest, reopen
from agent_team.engine.core.state import Merging, State
from agent_team.engine.core.trees import OUTSIDE, PROJECT, Record, Trees


class FilesChanged(Event, stored_as="files_changed"):
    place: str
    records: list[Record]

    def apply(self, state: State) -> None:
        files = state.tree.places[self.place]
        files.unsorted = False
        for record in self.records:
            path = record["path"]
            files.seen[path] = record["version"]
            for known in (files.work, files.others, files.strays):
                known.pop(path, None)
            files.work |= {path: record["work"]} if record["work"] else {}
            files.others |= {path: record["other"]} if record["other"] else {}
            files.strays |= {path: record["stray"]} if record["stray"] else {}
        moved = [record for record in self.records if record["matters"]]
        files.mattered |= {record["path"]: files.mattered.get(record["path"], 0) + 1 for record in moved}
        writers = [worker for worker in state.workers() if state.writes(worker)]
        if moved and self.place == PROJECT and writers:
            state.evidence.stale = True
            if not any(worker in state.live() for worker in writers):
                outside = (r["path"] for r in moved if r["other"] and r["other"]["by"] == OUTSIDE)
                state.tree.disturbed = list(dict.fromkeys([*state.tree.disturbed, *outside]))

    def describe(self) -> str:
        moved = [record["path"] for record in self.records if record["matters"]]
        return f"Changed: {text.some(moved)}." if moved else ""


class PutBack(Event, stored_as="put_back"):
    paths: list[str]
    ref: str  # holds what was replaced

    def apply(self, state: State) -> None:
        state.tree.put_back[self.ref] = self.paths

    def describe(self) -> str:
        return f"Put back: {text.some(self.paths)}. What that replaced is on {self.ref}."


class Hidden(Event, stored_as="hidden"):
    """Files that a writer added, and that are in no diff and no commit."""

    paths: list[str]
    mended: Collection[str] = ()  # gone by now, or in git's sight

    def apply(self, state: State) -> None:
        state.tree.hidden = sorted({*state.tree.hidden, *self.paths}.difference(self.mended))

    def describe(self) -> str:
        return f"Added, but out of git's sight: {text.some(self.paths)}." if self.paths else ""


class MergePlanned(Event, stored_as="merge_planned"):
    """Before any file is written, so that a merge that is cut off can be finished."""

    merging: Merging

    def apply(self, state: State) -> None:
        state.tree.merging = self.merging


class Merged(Event, stored_as="merged"):
    tasks: list[str]
    conflicts: dict[str, str]
    joiner: str
    records: list[Record] | None = None

    def apply(self, state: State) -> None:
        if self.records is not None:
            FilesChanged(place=PROJECT, records=self.records).apply(state)
        for task in self.tasks:
            latest(state, task).worktree.merged = True
        state.evidence.stale = state.tree.earlier.writing = True
        state.tree.merging, state.tree.disturbed = None, []
        notes = [
            f"Merge conflict in {path}, with the work of {source}." for path, source in self.conflicts.items()
        ]
        state.irregularities += notes
        if self.conflicts and self.joiner:
            reopen(state, self.joiner, notes)
            state.tasks[self.joiner].conflicts += self.conflicts

    def describe(self) -> str:
        conflicts = f", with conflicts in {text.some(list(self.conflicts))}" if self.conflicts else ""
        return f"Merged the work of {text.some(self.tasks)}{conflicts}."


# Only 0.1.0 wrote these three.


class Looked(Event, stored_as="looked"):
    trees: Trees
    written: list[str] | None = None

    def apply(self, state: State) -> None:
        earlier = state.tree.earlier
        earlier.rest = self.trees
        if self.written is not None:
            earlier.written.update(self.written)
            earlier.writing = False


class Reclaimed(Event, stored_as="reclaimed"):
    paths: list[str]
    worktrees: dict[str, str]

    def apply(self, state: State) -> None:
        state.tree.earlier.check_outputs.difference_update(self.paths)
        state.tree.earlier.written.update([] if self.worktrees else self.paths)


class TreeMoved(
    Event, stored_as="tree_moved", says="The working tree changed, so the evidence is out of date."
):
    def apply(self, state: State) -> None:
        state.evidence.stale = True
