"""Which files differ from a snapshot, for about the price of `git status`.

Two indexes of our own do the work. One holds the snapshot and never changes, so it names every file that differs.
The other holds only those files, and git is asked about each again only when it has changed again.
"""

from __future__ import annotations

import json
import os
import shutil
import stat
import time
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core.trees import Trees, Untracked, Version
from agent_team.engine.git import Repo, indexes, objects, snapshots
from agent_team.engine.git.snapshots import Workspace

# The clock that stamps files runs up to a tick behind the real one. Some disks keep only every other second.
TICK_SECONDS, COARSE_TICK_SECONDS = 0.02, 2.1


def differing(space: Workspace, base: Trees, folder: Path, at_start: Mapping[str, Untracked]) -> list[str]:
    """The paths that are not as in `base`. One process at a time may use the indexes in `folder`."""
    return [
        space.path(label, name)
        for label, repo, tree in _checkouts(space, base)
        for name in space.differing(label, _frozen(repo, _index(folder, label, tree, "base"), tree))
        if not _was_ignored(repo.top, name, at_start.get(label))
    ]


def read(space: Workspace, base: Trees, folder: Path, paths: Collection[str]) -> dict[str, Version]:
    """Store these files as they are on disk, and return their versions. A file that cannot be read is left out."""
    found: dict[str, Version] = {}
    for label, repo, tree in _checkouts(space, base):
        names = space.names(label, paths)
        index = _index(folder, label, tree, "changed")
        found |= {names[name]: version for name, version in _read(repo, index, tree, set(names)).items()}
    return found


def _index(folder: Path, label: str, tree: str, kind: str) -> Path:
    """The name includes the label, since two repositories may hold the same tree."""
    return folder / f"{zlib.crc32(os.fsencode(label))}-{tree}.{kind}"


def _checkouts(space: Workspace, base: Trees) -> list[tuple[str, Repo, str]]:
    """Each repository's label, checkout and base tree, leaving out any worktree that was removed."""
    present = (label for label in base if (space.top(label) / ".git").exists())
    return [(label, space.checkout(label), base[label]) for label in present]


def _frozen(repo: Repo, index: Path, tree: str) -> Path:
    """The index that holds `tree`, made on first use."""
    if not index.exists():
        index.parent.mkdir(parents=True, exist_ok=True)
        draft = index.with_suffix(".draft")
        Path(f"{draft}.lock").unlink(missing_ok=True)
        indexes.copy(repo.top, draft)
        git.run(repo, "read-tree", "--reset", "--no-recurse-submodules", tree, index=draft)
        git.call(repo, "update-index", "-q", "--refresh", index=draft)
        shutil.move(draft, index)
    return index


def _was_ignored(top: Path, name: str, then: Untracked | None) -> bool:
    """Whether git ignored the file at gate A, and it has not changed since."""
    if not then or {name, *objects.parents(name)}.isdisjoint(then["ignored"]):
        return False
    return os.path.lexists(top / name) and (top / name).lstat().st_ctime < then["at"]


def _read(repo: Repo, index: Path, tree: str, names: set[str]) -> dict[str, Version]:
    """Each file's version, from the last reading if its stamp is the same."""
    top, notes = repo.top, index.with_suffix(".json")
    last = json.loads(notes.read_bytes()) if notes.exists() else {}
    stamps = {name: _stamp(f"{top}/{name}") for name in names}
    found = {name: last[name][1] for name in names if name in last and stamps[name] == last[name][0] != ""}
    found |= {name: "" for name in names.difference(found) if not snapshots.is_there(top, name)}
    due = sorted(name for name in names.difference(found) if _is_readable(top / name))
    if not due:
        return found
    index.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{index}.lock").unlink(missing_ok=True)  # left by a hook that was killed
    # Git takes a file's mode and line endings from the entry that it replaces.
    indexes.stage(repo, objects.versions(repo, tree, set(due).difference(last)), index)
    indexes.add(repo, due, index)
    now = indexes.listed(repo, index)
    read = {name: now.get(name, "") for name in due}
    draft = notes.with_suffix(".draft")
    draft.write_text(json.dumps(last | {name: [stamps[name], read[name]] for name in due}))
    draft.replace(notes)
    return found | read


def _stamp(file: str) -> str:
    """A fingerprint of the file's metadata. Empty if the file is so new that a change might not alter it."""
    try:
        status = os.lstat(file)
    except OSError:
        return ""
    tick = TICK_SECONDS if status.st_ctime_ns % 10**7 else COARSE_TICK_SECONDS
    if stat.S_ISDIR(status.st_mode) or status.st_ctime > time.time() - tick:
        return ""
    return f"{status.st_ino} {status.st_ctime_ns} {status.st_mtime_ns} {status.st_size}"


def _is_readable(file: Path) -> bool:
    return file.is_symlink() or os.access(file, os.R_OK)
