"""Taking back a run's file changes: the team's, and none that may be the user's."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core.authorship import outside
from agent_team.engine.git import merging, snapshots
from agent_team.engine.git.snapshots import Entry, Trees, Workspace
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError
from agent_team.housekeeping import authorship

# Under a run's refs. `cleanup` leaves these, since what they hold is nowhere else.
KEPT = "undone-"


@dataclass
class Undo:
    now: Trees
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # by repository, from now to the base
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)  # the user's hand may be in these
    others: list[str] = field(default_factory=list)  # changed during the run, but owned by no task


def plan(run: Run) -> Undo:
    _require_undoable(run)
    state, space = run.state, run.workspace()
    for label, tree in state.tree.base.items():
        if git.call(space.home(label), "cat-file", "-e", tree).returncode:
            raise TeamError(
                f"the run's base is gone from {space.home(label)}, so there is nothing to go back to."
            )
    undo = Undo(space.snapshot())
    work = authorship.trace(run, undo.now)
    for label, base in state.tree.base.items():
        top = space.home(label)
        made = {entry.name: entry.new for entry in snapshots.entries(top, base, work.trees[label])}
        back = [
            entry
            for entry in snapshots.entries(top, undo.now[label], base)
            if entry.name in made and not entry.is_submodule
        ]
        foreign = set(outside(state, work.owned, [space.path(label, entry.name) for entry in back]))
        undo.others += sorted(foreign) if work.is_recorded else []
        ours = [entry for entry in back if space.path(label, entry.name) not in foreign]
        _sort(undo, space, label, work, [(entry, entry.old == made[entry.name]) for entry in ours])
    return undo


def _require_undoable(run: Run) -> None:
    if not run.is_native:
        raise TeamError("this run's folder was copied or moved, so its record cannot be trusted. Use git.")
    if not run.state.outcome:
        raise TeamError(f"run {run.id} is still open. Type `/agent-team abort` first.")
    if (other := Run.current(run.project)) and not other.state.outcome:
        raise TeamError("another run is open here, and works on these files. Finish or abort it first.")


def _sort(
    undo: Undo, space: Workspace, label: str, work: authorship.Work, found: list[tuple[Entry, bool]]
) -> None:
    """`found` says of each file whether it is still as the team's snapshot has it."""
    top, safe = space.home(label), []
    for entry, is_same in found:
        path = space.path(label, entry.name)
        if not entry.new and work.predates(top / entry.name):
            continue  # the user's own file, which only a change to .gitignore made look new
        if is_same and path not in work.shared and work.accounts_for(top / entry.name):
            safe.append(entry)
        else:
            undo.edited.append(path)
    going = {top / entry.name for entry in safe if not entry.new}
    for entry in safe:
        path = space.path(label, entry.name)
        if not entry.old and _is_in_the_way(top, top / entry.name, going):
            undo.edited.append(path)
        else:
            undo.entries.setdefault(label, []).append(entry)
            (undo.restored if entry.new else undo.removed).append(path)


def _is_in_the_way(top: Path, path: Path, going: set[Path]) -> bool:
    """Whether bringing a deleted file back would make git remove something else, which no snapshot may hold."""
    parents = [parent for parent in path.parents if top in parent.parents]
    present = [parent for parent in parents if parent.is_symlink() or parent.is_file()]
    if path.is_dir() and not path.is_symlink():
        present += [inside for inside in path.rglob("*") if inside.is_symlink() or not inside.is_dir()]
    elif os.path.lexists(path):
        present.append(path)
    return not going.issuperset(present)


def carry_out(run: Run, undo: Undo) -> dict[str, str]:
    """Returns the ref that holds the files as they were, by repository."""
    space = run.workspace()
    refs = {label: snapshots.ref(run.id, KEPT + undo.now[label][:8]) for label in undo.entries}
    for label, ref in refs.items():
        git.run(space.home(label), "update-ref", ref, undo.now[label])
    for label, entries in undo.entries.items():
        merging.check_out(space.home(label), entries)
    return refs
