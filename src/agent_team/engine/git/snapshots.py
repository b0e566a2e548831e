"""Snapshots of the working trees as git trees, and what changed between two of them."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core.globs import escapes
from agent_team.engine.core.trees import Change, Untracked
from agent_team.engine.core.trees import Trees as Trees

MAX_DIFF_BYTES = 2_000_000
GITLINK = "160000"


class Entry(NamedTuple):
    """One path's difference between two trees. Each side is (mode, object), or None where it is absent."""

    name: str
    old: tuple[str, str] | None
    new: tuple[str, str] | None

    @property
    def is_submodule(self) -> bool:
        return any(side and side[0] == GITLINK for side in (self.old, self.new))


def ref(run: str, name: str) -> str:
    return f"refs/agent-team/{run}/{name}"


def repositories(project: Path, further: Sequence[str] = ()) -> list[str]:
    """The labels of the project's repository, the plan's further ones, and the submodules of each."""
    top = git.toplevel(project)
    tops = [top, *((project / name).resolve() for name in further)] if top else []
    # A tree records only a submodule's commit, so edits inside one need a snapshot of their own.
    for parent in tops:
        if (parent / ".gitmodules").is_file():
            listed = git.probe(parent, "config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$")
            paths = (parent / item.partition("\n")[2] for item in listed.split("\0")[:-1])
            tops += [path for path in paths if (path / ".git").exists() and parent in path.resolve().parents]
    return list(dict.fromkeys(os.path.relpath(path, project) for path in tops))


def entries(top: Path, old: str, new: str) -> list[Entry]:
    found = git.fields(top, "diff-tree", "-r", "-z", "--no-renames", old, new) if old != new else []
    result = []
    for head, name in zip(found[::2], found[1::2]):
        old_mode, new_mode, old_id, new_id, status = head[1:].split()
        sides = (None if status == "A" else (old_mode, old_id), None if status == "D" else (new_mode, new_id))
        result.append(Entry(name, *sides))
    return result


def _is_plain(top: Path, name: str) -> bool:
    """Whether a file is there, with no link on the way to it."""
    return (top / name).is_file() and (top / name).resolve() == top.resolve() / name


@dataclass
class Workspace:
    """The project's repositories, or a set of worktrees that stands in for them."""

    project: Path
    labels: Sequence[str]
    caches: Sequence[str] = ()
    leftovers: Collection[str] = ()
    worktrees: Mapping[str, str] = field(default_factory=dict)
    # Leftovers that were there before a command rewrote them. Snapshots show them as `base` has them.
    rewritten: Collection[str] = ()
    base: Mapping[str, str] = field(default_factory=dict)
    untracked: Mapping[str, Untracked] = field(default_factory=dict)

    def home(self, label: str) -> Path:
        return Path(os.path.normpath(self.project / label))

    def top(self, label: str) -> Path:
        return Path(self.worktrees[label]) if label in self.worktrees else self.home(label)

    @property
    def folder(self) -> Path:
        """Where commands run: the project, or its counterpart in the worktree."""
        if not self.worktrees:
            return self.project
        return self.top(self.labels[0]) / self.project.relative_to(self.home(self.labels[0]))

    def path(self, label: str, name: str) -> str:
        """A repository's file, as a path from the project."""
        return name if label == "." else os.path.relpath(self.home(label) / name, self.project)

    def locate(self, path: str) -> tuple[str, str]:
        """The innermost repository that holds a path from the project, and the file's name there."""
        file = Path(os.path.normpath(self.project / path))
        holders = (label for label in self.labels if self.home(label) in file.parents)
        label = max(holders, key=lambda label: len(self.home(label).parts), default=".")
        return label, os.path.relpath(file, self.home(label))

    def file(self, path: str) -> Path:
        label, name = self.locate(path)
        return self.top(label) / name

    def snapshot(self, also: Collection[str] = ()) -> Trees:
        """The paths in `also` are read from disk even if git ignores them, or is told to skip them."""
        return {label: self._snapshot(label, self._names(label, also)) for label in self.labels}

    def _names(self, label: str, paths: Collection[str]) -> list[str]:
        return [name for holder, name in map(self.locate, paths) if holder == label and not escapes(name)]

    def _others(self, label: str, *options: str, index: Path | None = None) -> list[str]:
        caches = (f"--exclude={cache}" for cache in self.caches)
        listing = ("ls-files", "-z", "--others", "--exclude-standard", *caches, *options)
        return git.fields(self.top(label), *listing, index=index)

    def list_untracked(self) -> dict[str, Untracked]:
        return {
            label: Untracked(
                at=time.time(),
                seen=self._others(label),
                ignored=self._others(label, "--ignored", "--directory"),
            )
            for label in self.labels
        }

    def _differing(self, label: str, index: Path) -> list[str]:
        """The files that a snapshot has to take from disk, since the index does not have them as they are."""
        top, names = self.top(label), self._others(label, "--modified", index=index)
        if then := self.untracked.get(label):
            seen, ignored = set(then["seen"]), set(then["ignored"])

            def was_hidden(name: str) -> bool:
                places = (name, *(name[: at + 1] for at, mark in enumerate(name) if mark == "/"))
                is_there = not ignored.isdisjoint(places) and os.path.lexists(top / name)
                return is_there and (top / name).lstat().st_ctime < then["at"]

            vanished = (name for name in seen.difference(names) if _is_plain(top, name))
            names = [*(name for name in names if name in seen or not was_hidden(name)), *vanished]
        # A trailing slash marks a repository inside this one, such as a worktree.
        return [n for n in names if not n.endswith("/") and self.path(label, n) not in self.leftovers]

    def _snapshot(self, label: str, forced: list[str]) -> str:
        top = self.top(label)
        with git.scratch_index(top) as index:
            real = top / git.run(top, "rev-parse", "--git-path", "index")
            if real.exists():
                # With its time kept, git rereads only the files that may have changed.
                shutil.copy2(real, index)
            names = self._differing(label, index)
            update = ("-c", "core.splitIndex=false", "update-index", "-z")
            forced = [name for name in forced if _is_plain(top, name)]
            if tracked := forced and list(set(forced) & set(git.fields(top, "ls-files", "-z", index=index))):
                for unmark in ("--no-skip-worktree", "--no-assume-unchanged"):
                    git.run(top, *update, unmark, "--stdin", stdin=git.joined(tracked), index=index)
            if names or forced:
                # Sorted, so that a file goes before a folder takes its name.
                add = ("--add", "--remove", "--replace", "--stdin")
                git.run(top, *update, *add, stdin=git.joined(sorted(names + forced)), index=index)
            if kept := self._names(label, [path for path in self.rewritten if path in self.leftovers]):
                versions = git.output(top, "ls-tree", "-z", self.base[label], "--", *kept)
                git.run(top, *update, "--index-info", stdin=versions, index=index)
            return git.run(top, "write-tree", "--missing-ok", index=index)

    def keep(self, run: str, trees: Trees) -> Trees:
        """Put a snapshot on a ref, out of reach of git's garbage collection."""
        for label, tree in trees.items():
            name = ref(run, tree)
            # Two hooks may keep the same tree at once; the loser finds the ref there.
            if git.call(self.home(label), "update-ref", name, tree).returncode:
                git.run(self.home(label), "-c", "core.filesRefLockTimeout=5000", "update-ref", name, tree)
        return trees

    def _pairs(self, old: Trees, new: Trees) -> Iterator[tuple[str, str, str]]:
        return ((label, old[label], tree) for label, tree in new.items() if old.get(label, tree) != tree)

    def changes(self, old: Trees, new: Trees) -> list[Change]:
        result: list[Change] = []
        for label, before, after in self._pairs(old, new):
            top = self.home(label)
            counts = git.fields(top, "diff-tree", "-r", "-z", "--no-renames", "--numstat", before, after)
            for entry, counted in zip(entries(top, before, after), counts):
                added, removed = (int(n) if n.isdigit() else 0 for n in counted.split("\t")[:2])
                status = "A" if not entry.old else "D" if not entry.new else "M"
                path = self.path(label, entry.name)
                result.append({"path": path, "status": status, "added": added, "removed": removed})
        return result

    def diff(self, old: Trees, new: Trees) -> bytes:
        patch = b""
        for label, before, after in self._pairs(old, new):
            folder = "" if label == "." else f"{label}/"
            prefixes = (f"--src-prefix=a/{folder}", f"--dst-prefix=b/{folder}")
            patch += git.output(self.home(label), "diff-tree", "-p", "-M", *prefixes, before, after)
        if len(patch) <= MAX_DIFF_BYTES:
            return patch
        return (
            patch[:MAX_DIFF_BYTES]
            + b"\n[The diff is cut here, at 2 MB. Read the other changed files directly.]\n"
        )
