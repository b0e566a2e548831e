"""Files that the plan's commands write, such as a test report. They are nobody's work, so snapshots leave them out."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import events, globs
from agent_team.engine.core.trees import Change
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime.run import Run

# The clock that stamps files runs up to a tick behind the ledger's.
TICK_SECONDS = 0.02


def times(space: Workspace) -> dict[str, int]:
    files = ((path, space.file(path)) for path in space.leftovers)
    return {path: file.stat().st_mtime_ns for path, file in files if file.is_file()}


def digests(space: Workspace, paths: Iterable[str]) -> dict[str, str]:
    return {path: _digest(space.file(path)) for path in paths}


def _digest(file: Path) -> str:
    if file.is_symlink():
        return os.readlink(file)
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else ""


def among(run: Run, changes: list[Change], last_time: Collection[str]) -> list[Change]:
    """Of what changed under a command, what is its output and not a change to the work.

    An untracked file that was there before is output only if the command changed it `last_time` too: a
    formatter settles, and a report does not.
    """
    space, owned = run.workspace(run.state.tree.target), run.state.owned(run.graph)
    unnamed = [change for change in changes if change["path"] not in owned]
    restless = {c["path"] for c in unnamed if c["status"] == "M" and c["path"] in last_time}
    for label in space.labels if restless else []:
        restless -= {space.path(label, name) for name in git.fields(space.top(label), "ls-files", "-z")}
    return [change for change in unnamed if change["status"] == "A" or change["path"] in restless]


def within_reach(run: Run, space: Workspace) -> list[str]:
    """The leftovers that a writer owns, and that last changed while one was at work. Snapshots cannot tell."""
    state, owned = run.state, run.state.owned(run.graph)
    writers = (worker for worker in state.workers() if state.team["roles"][worker.role]["writes"])
    spans = [(worker.spawned_at, worker.worktree.merged_at or worker.ended_at) for worker in writers]
    files = ((path, space.file(path)) for path in space.leftovers if globs.covers(owned, path))
    changed = ((path, file.lstat().st_ctime) for path, file in files if os.path.lexists(file))
    return [path for path, at in changed if any(start - TICK_SECONDS <= at <= end for start, end in spans)]


def reclaim(run: Run, space: Workspace, owned: list[str]) -> bool:
    """A leftover that its owner has edited, and that no command has written since, is work after all."""
    known = run.state.leftovers_in(space.worktrees)
    now = digests(space, [path for path in known if globs.covers(owned, path)])
    edited = [path for path, digest in now.items() if digest and digest != known[path]]
    if edited:
        run.record(events.Reclaimed(paths=edited, worktrees=dict(space.worktrees)))
    return bool(edited)
