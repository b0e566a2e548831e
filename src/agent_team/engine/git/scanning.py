"""Which files differ from a snapshot, for about the price of `git status`.

Two indexes of our own do the work. One holds the snapshot and never changes, so it names every file that differs.
The other holds only those files, so git hashes each again only when it has changed again.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core.trees import Trees, Untracked, Version
from agent_team.engine.git import snapshots
from agent_team.engine.git.snapshots import Workspace

# Of a file that is known to be a log, no more copies go into the repository once it is this large.
LOG_BYTES = 200_000


def scan(
    space: Workspace,
    base: Trees,
    indexes: Path,
    known: Collection[str],
    logs: Collection[str] = (),
    at_start: Mapping[str, Untracked] = {},
    only_known: bool = False,
) -> dict[str, Version]:
    """The versions on disk of the `known` paths, and of all others that differ from `base`.

    One process at a time may use the folder `indexes`.
    """
    found = {}
    for label, tree in base.items():
        top, names = space.top(label), set(space.names(label, known))
        if not (top / ".git").exists():
            continue  # a worktree that was removed
        if not only_known:
            differing = space.differing(label, _frozen(top, indexes / f"{tree}.base", tree))
            names.update(name for name in differing if not _was_ignored(top, name, at_start.get(label)))
        names -= {name for name in space.names(label, logs) if snapshots.size(top / name) > LOG_BYTES}
        for name, version in _read(top, indexes / f"{tree}.changed", tree, names).items():
            found[space.path(label, name)] = version
    return found


def _frozen(top: Path, index: Path, tree: str) -> Path:
    if not index.exists():
        index.parent.mkdir(parents=True, exist_ok=True)
        draft = index.with_suffix(".draft")
        Path(f"{draft}.lock").unlink(missing_ok=True)
        snapshots.copy_index(top, draft)
        git.run(top, "read-tree", "--reset", "--no-recurse-submodules", tree, index=draft)
        git.call(top, "update-index", "-q", "--refresh", index=draft)
        shutil.move(draft, index)
    return index


def _was_ignored(top: Path, name: str, then: Untracked | None) -> bool:
    places = (name, *(name[: at + 1] for at, mark in enumerate(name) if mark == "/"))
    if not then or set(places).isdisjoint(then["ignored"]) or not os.path.lexists(top / name):
        return False
    return (top / name).lstat().st_ctime < then["at"]


def _read(top: Path, index: Path, tree: str, names: set[str]) -> dict[str, Version]:
    present = {name for name in names if snapshots.is_there(top, name)}
    # What cannot be read is left as it was last seen.
    readable = sorted(name for name in present if (top / name).is_symlink() or os.access(top / name, os.R_OK))
    if not readable:
        return dict.fromkeys(names - present, "")
    index.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{index}.lock").unlink(missing_ok=True)  # left by a hook that was killed
    # Git takes a file's mode and line endings from the entry that it replaces.
    if fresh := set(readable).difference(snapshots.listed(top, index)):
        snapshots.stage(top, snapshots.versions(top, tree, fresh), index)
    git.run(
        top,
        "update-index",
        "-z",
        "--add",
        "--remove",
        "--replace",
        "--stdin",
        stdin=git.joined(readable),
        index=index,
    )
    now = snapshots.listed(top, index)
    return {**dict.fromkeys(names - present, ""), **{name: now.get(name, "") for name in readable}}
