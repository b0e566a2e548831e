"""Snapshots of the working trees as git trees, and what changed between two of them."""

from __future__ import annotations

import os
import shlex
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from agent_team.engine import git
from agent_team.engine.core.globs import escapes, git_excludes
from agent_team.engine.core.structs import Struct
from agent_team.engine.core.trees import Change, Trees, Untracked, Version
from agent_team.engine.git import Repo, diffs, indexes, objects, stores

MAX_DIFF_BYTES = 2_000_000
T = TypeVar("T")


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


def is_there(top: Path, name: str) -> bool:
    """Whether git would find a file, a link or a submodule there, with no link on the way to it."""
    path = top / name
    is_entry = path.is_symlink() or path.is_file() or (path / ".git").exists()
    return is_entry and path.parent.resolve() == (top.resolve() / name).parent


def size(path: Path) -> int:
    return path.lstat().st_size if os.path.lexists(path) else 0


def _is_placeholder(path: Path) -> bool:
    """While a command runs, a sandbox keeps empty, read-only files at the paths that it must not create."""
    try:
        status = path.lstat()
    except OSError:
        return True  # its command has ended since git saw it
    return stat.S_ISREG(status.st_mode) and not status.st_size and not status.st_mode & 0o222


class Workspace(Struct):
    """The project's repositories, or a set of worktrees that stands in for them."""

    project: Path
    labels: Sequence[str]
    caches: Sequence[str] = ()
    worktrees: Mapping[str, str] = {}
    max_bytes: int = 0  # of an untracked file
    run_folder: Path | None = None  # of the run whose stores hold the snapshots
    # What snapshots have left out so far:
    too_large: set[str] = set()
    nested: set[str] = set()  # repositories inside these, such as worktrees

    def home(self, label: str) -> Path:
        """The user's own checkout of a repository."""
        return Path(os.path.normpath(self.project / label))

    def top(self, label: str) -> Path:
        """The checkout that this workspace works in: its worktree, or else the user's own."""
        return Path(self.worktrees[label]) if label in self.worktrees else self.home(label)

    def repo(self, label: str) -> Repo:
        """`home`, for git commands that read or write snapshots."""
        home = self.home(label)
        return Repo(home, stores.of(home, self.run_folder) if self.run_folder else None)

    def checkout(self, label: str) -> Repo:
        """`top`, for git commands that read or write snapshots."""
        return Repo(self.top(label), self.repo(label).store)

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
        if self.labels == ["."]:
            return ".", path
        file = Path(os.path.normpath(self.project / path))
        holders = (label for label in self.labels if self.home(label) in file.parents)
        label = max(holders, key=lambda label: len(self.home(label).parts), default=".")
        return label, os.path.relpath(file, self.home(label))

    def home_of(self, path: str) -> Path:
        return self.home(self.locate(path)[0])

    def repo_of(self, path: str) -> Repo:
        return self.repo(self.locate(path)[0])

    def names(self, label: str, paths: Iterable[str]) -> dict[str, str]:
        """Those of `paths` that are in this repository, by their names there."""
        places = ((path, *self.locate(path)) for path in paths)
        return {name: path for path, holder, name in places if holder == label and not escapes(name)}

    def by_name(self, label: str, files: Mapping[str, T]) -> dict[str, T]:
        """The same for a mapping whose keys are paths."""
        return {name: files[path] for name, path in self.names(label, files).items()}

    def file(self, path: str) -> Path:
        label, name = self.locate(path)
        return self.top(label) / name

    def path_of(self, file: str) -> str | None:
        """The reverse of `file`. None for a file outside this workspace."""
        holders = [label for label in self.labels if Path(file).is_relative_to(self.top(label))]
        label = max(holders, key=lambda label: len(self.top(label).parts), default=None)
        return None if label is None else self.path(label, os.path.relpath(file, self.top(label)))

    def changed_at(self, path: str, is_new: bool = False) -> float:
        """When a file last changed. For a removed file, or one in a moved folder, only the folder's time tells."""
        label, name = self.locate(path)
        file, top = self.file(path), self.top(label)
        if not os.path.lexists(file):
            return next(folder for folder in file.parents if os.path.lexists(folder)).lstat().st_ctime
        folders = [(top / parent).lstat() for parent in Path(name).parents if parent.name]
        moved = (folder.st_ctime for folder in folders if is_new or folder.st_ctime != folder.st_mtime)
        return max([file.lstat().st_ctime, *moved])

    def is_ignored(self, path: str) -> bool:
        label, name = self.locate(path)
        asked = git.call(self.top(label), "--no-literal-pathspecs", "check-ignore", "-q", "--", f"./{name}")
        return asked.returncode == 0

    def _others(self, label: str, *options: str, index: Path | None = None) -> list[str]:
        listing = ("ls-files", "-z", "--others", "--exclude-standard", *git_excludes(self.caches), *options)
        return git.fields(self.checkout(label), *listing, index=index)

    def list_untracked(self) -> dict[str, Untracked]:
        return {
            label: Untracked(at=time.time(), ignored=self._others(label, "--ignored", "--directory"))
            for label in self.labels
        }

    def differing(self, label: str, index: Path) -> list[str]:
        """The files that `index` does not have as they are."""
        names = []
        for line in self._others(label, "--modified", "-t", index=index):
            name = line[2:]
            if line[0] == "?" and _is_placeholder(self.top(label) / name):
                continue
            if line[0] == "?" and 0 < self.max_bytes < size(self.top(label) / name):
                self.too_large.add(self.path(label, name))
            elif name.endswith("/"):
                self.nested.add(self.path(label, name[:-1]))
            else:
                names.append(name)
        return names

    def snapshot(self) -> Trees:
        return {label: self._snapshot(label) for label in self.labels}

    def _snapshot(self, label: str) -> str:
        repo = self.checkout(label)
        with indexes.scratch() as index:
            indexes.copy(repo.top, index)
            if names := self.differing(label, index):
                indexes.add(repo, names, index)
            return git.run(repo, "write-tree", "--missing-ok", index=index)

    def versions(self, trees: Trees, paths: Collection[str]) -> dict[str, Version]:
        found = dict.fromkeys(paths, "")
        for label, tree in trees.items():
            names = self.names(label, paths)
            held = objects.versions(self.repo(label), tree, names)
            found |= {names[name]: version for name, version in held.items()}
        return found

    def with_versions(self, trees: Trees, files: Mapping[str, Version]) -> Trees:
        return {
            label: objects.tree_with(self.repo(label), tree, self.by_name(label, files))
            for label, tree in trees.items()
        }

    def keep(self, run: str, trees: Trees) -> Trees:
        """Put a snapshot on a ref of the store, so that it lasts until `cleanup`."""
        for label, tree in trees.items():
            stores.keep(self.repo(label), ref(run, tree), tree)
        return trees

    def keep_files(self, run: str, files: Mapping[str, Version], prefix: str = "") -> dict[str, str]:
        """Put these versions alone on a ref in each store that has any. Returns the refs by label."""
        refs = {}
        for label in self.labels:
            if held := {name: version for name, version in self.by_name(label, files).items() if version}:
                tree = objects.tree_with(self.repo(label), None, held)
                refs[label] = ref(run, prefix + tree[:8])
                stores.keep(self.repo(label), refs[label], tree)
        return refs

    def restore_command(self, label: str, kept: str) -> str:
        """A shell command, up to its `--`, that writes files from a ref of the store into the checkout."""
        top, store = self.checkout(label)
        assert store
        tree = stores.run(store, "rev-parse", "--short=12", kept)
        command = shlex.join(["git", "-C", str(top), "restore", f"--source={tree}", "--"])
        return f"GIT_OBJECT_DIRECTORY={shlex.quote(str(store / 'objects'))} {command}"

    def _pairs(self, old: Trees, new: Trees) -> Iterator[tuple[str, str, str]]:
        return ((label, old[label], tree) for label, tree in new.items() if old.get(label, tree) != tree)

    def differences(self, old: Trees, new: Trees) -> dict[str, tuple[Version, Version]]:
        return {
            self.path(label, name): versions
            for label, before, after in self._pairs(old, new)
            for name, versions in objects.differences(self.repo(label), before, after).items()
        }

    def changes(self, old: Trees, new: Trees) -> list[Change]:
        result: list[Change] = []
        for label, before, after in self._pairs(old, new):
            counts = diffs.line_counts(self.repo(label), before, after)
            for name, (was, now) in objects.differences(self.repo(label), before, after).items():
                added, removed = counts.get(name, (0, 0))
                status = "A" if not was else "D" if not now else "M"
                path = self.path(label, name)
                result.append({"path": path, "status": status, "added": added, "removed": removed})
        return result

    def diff(self, old: Trees, new: Trees) -> bytes:
        patch = b""
        for label, before, after in self._pairs(old, new):
            folder = "" if label == "." else f"{label}/"
            prefixes = (f"--src-prefix=a/{folder}", f"--dst-prefix=b/{folder}")
            patch += diffs.patch(self.repo(label), "-M", *prefixes, before, after)
        cut = b"\n[The diff is cut at 2 MB. Read the other changed files directly.]\n"
        return patch if len(patch) <= MAX_DIFF_BYTES else patch[:MAX_DIFF_BYTES] + cut
