"""Taking back a run's file changes: the team's, and none of the user's. A second call finishes a first."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import authorship
from agent_team.engine.core.trees import PROJECT, Version
from agent_team.engine.git import merging, objects
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import jobs, tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import ignored_data
from agent_team.errors import TeamError

# The prefix of the refs that hold what was undone. `cleanup` keeps them, since that is nowhere else.
KEPT = "undone-"


@dataclass
class Undo:
    now: dict[str, Version] = field(default_factory=dict)  # the team's files as they are on disk
    back: dict[str, Version] = field(default_factory=dict)  # what each file goes back to
    ignored: dict[str, Version] = field(default_factory=dict)  # ignored files to restore, as they are now
    edited: list[str] = field(default_factory=list)  # undoing these could lose an edit of the user's
    others: list[str] = field(default_factory=list)  # changed during the run, but not by the team
    is_done: bool = False

    @property
    def has_changes(self) -> bool:
        return bool(self.back or self.ignored)

    @property
    def restored(self) -> list[str]:
        return [path for path, version in self.back.items() if version] + list(self.ignored)

    @property
    def removed(self) -> list[str]:
        return [path for path, version in self.back.items() if not version]


def plan(run: Run) -> Undo:
    _require_undoable(run)
    if not run.state.tree.base:
        return Undo()
    jobs.advance(run)  # finishes a merge that was cut off
    space, files, whose = run.workspace(), run.state.tree.files, authorship.whose(run.state)
    undo = Undo(tracking.on_disk(run, PROJECT, list(files.work)))
    undo.others = sorted({*whose.outside, *whose.disowned, *whose.by_readers}.difference(files.work))
    for path, work in sorted(files.work.items()):
        # The user's edits during the run are kept. A later edit may rest on the team's work, so it blocks the undo.
        back = merging.cleanly(space, path, work["after"], work["before"], files.seen[path])
        now = undo.now.get(path)
        if now in (back, work["before"]) or work["after"].startswith(objects.GITLINK):
            continue
        if back is None or work["mixed"] or now not in (files.seen[path], work["after"]):
            undo.edited.append(path)
        else:
            undo.back[path] = back if now == files.seen[path] else work["before"]
    going = {space.file(path) for path in undo.removed}
    for path in undo.restored:
        if not undo.now[path] and _is_in_the_way(space, path, going):
            del undo.back[path]
            undo.edited.append(path)
    for path, now in ignored_data.on_disk(run).items():
        change = run.state.tree.overwritten[path]
        if now == change["after"]:
            undo.ignored[path] = change["after"]
        elif now != change["before"]:
            undo.others.append(path)
    return undo


def _require_undoable(run: Run) -> None:
    if not run.is_native:
        raise TeamError("this run's folder was copied or moved, so its record cannot be trusted. Use git.")
    if not run.state.outcome:
        raise TeamError(f"run {run.id} is still open. Type `/agent-team abort` first.")
    if (other := Run.current(run.project)) and not other.state.outcome:
        raise TeamError("another run is open here, and works on these files. Finish or abort it first.")
    for label, tree in run.state.tree.base.items():
        if git.call(repo := run.workspace().repo(label), "cat-file", "-e", tree).returncode:
            raise TeamError(f"the run's base is gone from {repo.top}, so there is nothing to go back to.")


def _is_in_the_way(space: Workspace, name: str, going: set[Path]) -> bool:
    """Whether bringing a deleted file back would remove something else, which no snapshot may hold."""
    top, path = space.home_of(name), space.file(name)
    present = [p for p in path.parents if top in p.parents and (p.is_symlink() or p.is_file())]
    if path.is_dir() and not path.is_symlink():
        present += [inside for inside in path.rglob("*") if inside.is_symlink() or not inside.is_dir()]
    elif os.path.lexists(path) and not present:
        present.append(path)
    return not going.issuperset(present)


def carry_out(run: Run, undo: Undo) -> dict[str, str]:
    """Returns the ref that holds the files as they were, by repository."""
    space = run.workspace()
    refs = space.keep_files(run.id, {path: undo.now[path] for path in undo.back} | undo.ignored, KEPT)
    merging.check_out(space, undo.back)
    ignored_data.restore(run, undo.ignored)
    undo.is_done = undo.has_changes
    return refs
