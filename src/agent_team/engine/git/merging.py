"""Three-way merges of git trees, and writing the result into a working tree."""

from __future__ import annotations

import contextlib
import os
import tempfile
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.git.snapshots import Entry, entries

Side = tuple[str, str]


def merge(top: Path, ours: str, changes: list[Entry], base: str, name: str) -> tuple[str, list[str]]:
    """Apply `changes`, made from `base`, to the tree `ours`. Returns the new tree and the paths in conflict.

    Text conflicts are left between markers. Otherwise the side that still has the file wins, ours first.
    This goes file by file because `git merge-tree` takes a base only from git 2.40.
    """
    moved = {entry.name: entry.new for entry in entries(top, base, ours)}
    present = {path for path, side in moved.items() if side}
    folders = {str(parent) for path in present for parent in Path(path).parents}
    merged, conflicts = [], []
    for path, old, new in changes:
        current = moved.get(path, old)
        if new and (path in folders or not present.isdisjoint(map(str, Path(path).parents))):
            conflicts.append(path)  # a file on one side, a folder on the other
            continue
        if current not in (old, new):
            new, clean = _merge_file(top, old, current, new, name)
            if not clean:
                conflicts.append(path)
        merged.append(Entry(path, current, new))
    with git.scratch_index(top, ours) as index:
        stage(top, merged, index)
        return git.run(top, "write-tree", index=index), conflicts


def _merge_file(
    top: Path, base: Side | None, ours: Side | None, theirs: Side | None, name: str
) -> tuple[Side | None, bool]:
    if not (ours and theirs and ours[0].startswith("100") and theirs[0].startswith("100")):
        return ours or theirs, False
    with tempfile.TemporaryDirectory(prefix="agent-team-") as scratch:
        files = [Path(scratch, side) for side in ("ours", "base", "theirs")]
        for file, side in zip(files, (ours, base, theirs)):
            file.write_bytes(git.output(top, "cat-file", "blob", side[1]) if side else b"")
        done = git.call(top, "merge-file", "-p", "-L", "merged", "-L", "base", "-L", name, *map(str, files))
    if done.returncode > 127:  # binary
        return ours, False
    mode = theirs[0] if base and ours[0] == base[0] else ours[0]
    return (mode, git.run(top, "hash-object", "-w", "--stdin", stdin=done.stdout)), done.returncode == 0


def stage(top: Path, changes: list[Entry], index: Path | None) -> None:
    removed = [f"0 {'0' * len(old[1])}\t{path}" for path, old, new in changes if old and not new]
    lines = removed + [f"{' '.join(new)}\t{path}" for path, _, new in changes if new]
    git.run(top, "update-index", "-z", "--index-info", stdin=git.joined(lines), index=index)


def check_out(top: Path, changes: list[Entry]) -> None:
    """Write the new side of `changes` into the working tree, and touch nothing else."""
    files = [entry for entry in changes if not entry.is_submodule]
    for path, _, new in files:
        if not new:
            (top / path).unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                os.removedirs((top / path).parent)
    with git.scratch_index(top) as index:
        stage(top, [entry for entry in files if entry.new], index)
        git.run(top, "checkout-index", "--all", "--force", index=index)
