"""Files that the plan's commands write, such as a test report. They are nobody's work, so snapshots leave them out."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from agent_team.engine import git, ownership
from agent_team.engine.run import Run
from agent_team.engine.snapshots import Change, Workspace


def times(space: Workspace) -> dict[str, int]:
    files = ((path, space.file(path)) for path in space.leftovers)
    return {path: file.stat().st_mtime_ns for path, file in files if file.is_file()}


def digests(space: Workspace, paths: Iterable[str]) -> dict[str, str]:
    files = ((path, space.file(path)) for path in paths)
    return {
        path: hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else ""
        for path, file in files
    }


def among(run: Run, changes: list[Change]) -> list[Change]:
    """Of what changed under a command, what is its output and not a change to the work."""
    state, space = run.state, run.workspace()
    owned = state.owned(run.graph)
    unnamed = [change for change in changes if change["path"] not in owned]
    # A file that was there before is output only if neither git nor a builder has a claim on it.
    built_on = owned if state.writing or state.written else []
    older = {c["path"] for c in unnamed if c["status"] != "A" and not ownership.covers(built_on, c["path"])}
    tracked = {
        space.path(label, name)
        for label in (space.labels if older else [])
        for name in git.fields(space.home(label), "ls-files", "-z")
    }
    return [c for c in unnamed if c["status"] == "A" or (c["path"] in older and c["path"] not in tracked)]


def reclaim(run: Run, space: Workspace, owned: list[str]) -> bool:
    """A leftover that its owner has edited, and that no command has written since, is work after all."""
    known = run.state.leftovers_in(space.worktrees)
    now = digests(space, [path for path in known if ownership.covers(owned, path)])
    edited = [path for path, digest in now.items() if digest and digest != known[path]]
    if edited:
        run.record("reclaimed", paths=edited, worktrees=dict(space.worktrees))
    return bool(edited)
