"""Three-way merges of files and trees, and writing the result into a working tree."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core.trees import Version
from agent_team.engine.git import Repo, indexes, objects, snapshots
from agent_team.engine.git.snapshots import Workspace

# Files are written here and then moved into place, so that an interruption cannot leave one half written.
STAGING = ".agent-team/staging"


def merge_file(
    repo: Repo, old: Version, new: Version, onto: Version, name: str = "", union: bool = False
) -> tuple[Version, bool]:
    """`onto` with the change from `old` to `new`, and whether that was clean.

    Lines in conflict are left between markers, or with `union` one after the other. In any other conflict
    the side that still has the file wins, `onto` first.
    """
    if onto in (old, new) or old == new:
        return onto if old == new else new, True
    if not (onto.startswith("100") and new.startswith("100")):
        return onto or new, False
    with tempfile.TemporaryDirectory(prefix="agent-team-") as scratch:
        files = [Path(scratch, side) for side in ("ours", "base", "theirs")]
        for file, version in zip(files, (onto, old, new)):
            file.write_bytes(objects.content(repo, version))
        how = ("--union",) if union else ("-L", "merged", "-L", "base", "-L", name)
        done = git.call(repo, "merge-file", "-p", *how, *map(str, files))
    if done.returncode > 127:  # binary
        return onto, False
    mode = (new if onto[:6] == old[:6] else onto)[:6]
    return f"{mode} {git.run(repo, 'hash-object', '-w', '--stdin', stdin=done.stdout)}", done.returncode == 0


def cleanly(space: Workspace, path: str, old: Version, new: Version, onto: Version) -> Version | None:
    merged, is_clean = merge_file(space.repo_of(path), old, new, onto)
    return merged if is_clean else None


def merge(
    repo: Repo, tree: str, changes: objects.Changes, name: str = ""
) -> tuple[dict[str, Version], list[str]]:
    """The files that `tree` would hold after `changes`, and the names in conflict.

    This goes file by file because `git merge-tree` takes a base only from git 2.40.
    """
    now = objects.versions(repo, tree, changes)
    added = {path for path, (_, new) in changes.items() if new and path not in now}
    listed = objects.files(repo, tree) if added else {}
    staying = {f"{path}/" for path, version in listed.items() if changes.get(path) != (version, "")}
    folders = {parent for path in staying for parent in objects.parents(path[:-1])}
    merged, conflicts = {}, []
    for path, (old, new) in changes.items():
        if path in added and (f"{path}/" in folders or not staying.isdisjoint(objects.parents(path))):
            conflicts.append(path)  # a file on one side, a folder on the other
            continue
        merged[path], is_clean = merge_file(repo, old, new, now.get(path, ""), name)
        conflicts += [] if is_clean else [path]
    return merged, conflicts


def check_out(space: Workspace, files: Mapping[str, Version]) -> None:
    """Write these versions into the working trees, each in one step, and touch nothing else."""
    for label in space.labels:
        top, wanted = space.top(label), space.by_name(label, files)
        for name in (name for name, version in wanted.items() if not version):
            if snapshots.is_there(top, name) and not (top / name / ".git").exists():
                (top / name).unlink()
            with contextlib.suppress(OSError):
                os.removedirs((top / name).parent)
        if written := {n: v for n, v in wanted.items() if v and not v.startswith(objects.GITLINK)}:
            _write(space.checkout(label), written)


def _write(repo: Repo, files: Mapping[str, Version]) -> None:
    top, staging = repo.top, repo.top / STAGING
    shutil.rmtree(staging, ignore_errors=True)
    with indexes.scratch() as index:
        indexes.stage(repo, files, index)
        git.run(repo, "checkout-index", "--all", "--force", f"--prefix={STAGING}/", index=index)
    for name in files:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        if (top / name).is_dir() and not (top / name).is_symlink():
            (top / name).rmdir()
        os.replace(staging / name, top / name)
    shutil.rmtree(staging)
    with contextlib.suppress(OSError):
        staging.parent.rmdir()
