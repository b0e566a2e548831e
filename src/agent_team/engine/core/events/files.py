"""Who changed which file, and merges from worktrees."""

from __future__ import annotations

from collections.abc import Collection
from typing import TypeVar

from agent_team.engine.core import text
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import latest, reopen
from agent_team.engine.core.feedback import Feedback
from agent_team.engine.core.state import Merging, State
from agent_team.engine.core.trees import OUTSIDE, PROJECT, Overwritten, Record

T = TypeVar("T")


def _set(known: dict[str, T], path: str, value: T | None) -> None:
    if value:
        known[path] = value
    else:
        known.pop(path, None)


class FilesChanged(Event, stored_as="files_changed"):
    place: str
    records: list[Record]

    def apply(self, state: State) -> None:
        files = state.tree.places[self.place]
        for record in self.records:
            path = record["path"]
            if record["work"] != files.work.get(path):
                files.excluded.discard(path)
            # The agent is told again if the file becomes a stray, or changes anew after it was settled.
            is_settled = not (record["stray"] or record["unclaimed"])
            if is_settled or bool(record["stray"]) != (path in files.strays):
                files.told.pop(path, None)
            files.seen[path] = record["version"]
            (files.tracked.add if record["is_tracked"] else files.tracked.discard)(path)
            _set(files.work, path, record["work"])
            _set(files.others, path, record["other"])
            _set(files.strays, path, record["stray"])
            _set(files.unclaimed, path, record["unclaimed"])
        if sources := self._sources():
            state.evidence.failures.clear()  # A pass that follows is no sign of a flaky check.
        writers = [worker for worker in state.workers() if state.writes(worker)]
        if self.place == PROJECT and writers and not any(worker in state.live() for worker in writers):
            outside = (path for path in sources if files.others.get(path) == OUTSIDE)
            state.tree.disturbed = list(dict.fromkeys([*state.tree.disturbed, *outside]))

    def _sources(self) -> list[str]:
        """The changed paths that are tracked or the team's. That leaves out logs and the like."""
        return [record["path"] for record in self.records if record["work"] or record["is_tracked"]]

    def describe(self) -> str:
        return f"Changed: {text.some(self._sources())}." if self._sources() else ""


class HeadMoved(Event, stored_as="head_moved"):
    commits: dict[str, str]
    branch: str
    under_way: str

    def apply(self, state: State) -> None:
        heads = state.tree.heads
        heads.first, heads.now = self.commits | heads.first, self.commits
        heads.branch, heads.under_way = self.branch, self.under_way


class ToldOfChanges(Event, stored_as="told_of_changes"):
    place: str
    agent: str
    paths: list[str]

    def apply(self, state: State) -> None:
        state.tree.places[self.place].told |= dict.fromkeys(self.paths, self.agent)


class FilesChosen(Event, stored_as="files_chosen"):
    """The user has moved files into the candidate, or out of it."""

    paths: list[str]
    include: bool

    def apply(self, state: State) -> None:
        files, paths = state.tree.files, set(self.paths)
        if self.include:
            # A file that only comes back after `exclude:` is the team's again, less the user's lines.
            files.included |= paths - (files.excluded & files.work.keys())
            files.excluded -= paths
        else:
            files.included -= paths
            files.excluded |= paths

    def describe(self) -> str:
        return f"The user {'included' if self.include else 'excluded'} {text.some(self.paths)}."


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
    mended: Collection[str] = ()  # earlier ones that have been removed since, or that git now sees

    def apply(self, state: State) -> None:
        state.tree.hidden = sorted({*state.tree.hidden, *self.paths}.difference(self.mended))

    def describe(self) -> str:
        return f"Added, but out of git's sight: {text.some(self.paths)}." if self.paths else ""


class IgnoredDataChanged(Event, stored_as="ignored_data_changed"):
    overwritten: dict[str, Overwritten]
    put_back: list[str]

    def apply(self, state: State) -> None:
        for path, change in self.overwritten.items():
            before, earlier = change["before"], state.tree.overwritten.pop(path, None)
            # Unless the user changed the file in between, the first version is the one to go back to.
            if earlier and earlier["after"] == before:
                before = earlier["before"]
            if before != change["after"]:
                state.tree.overwritten[path] = Overwritten(before=before, after=change["after"])

    def describe(self) -> str:
        lists = {"removed, and put back": self.put_back, "changed": list(self.overwritten)}
        said = (f"Ignored data was {what}: {text.some(paths)}." for what, paths in lists.items() if paths)
        return " ".join(said)


class MergePlanned(Event, stored_as="merge_planned"):
    """Recorded before any file is written, so that a merge that is cut off can be finished."""

    merging: Merging

    def apply(self, state: State) -> None:
        state.tree.merging = self.merging


class Merged(Event, stored_as="merged"):
    tasks: list[str]
    conflicts: dict[str, str]
    joiner: str
    records: list[Record]

    def apply(self, state: State) -> None:
        FilesChanged(place=PROJECT, records=self.records).apply(state)
        for task in self.tasks:
            latest(state, task).worktree.merged = True
        state.tree.merging, state.tree.disturbed = None, []
        notes = [
            f"Merge conflict in {path}, with the work of {source}." for path, source in self.conflicts.items()
        ]
        state.irregularities += notes
        if self.conflicts and self.joiner:
            told = [Feedback(kind="conflict", paths=[path], text=by) for path, by in self.conflicts.items()]
            reopen(state, self.joiner, told)
            state.tasks[self.joiner].conflicts += self.conflicts

    def describe(self) -> str:
        conflicts = f", with conflicts in {text.some(list(self.conflicts))}" if self.conflicts else ""
        return f"Merged the work of {text.some(self.tasks)}{conflicts}."
