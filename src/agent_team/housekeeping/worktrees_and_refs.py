"""A finished run's worktrees and refs, and which of them hold work that is nowhere else."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import text
from agent_team.engine.core.state import Worker
from agent_team.engine.core.trees import TARGET
from agent_team.engine.git import snapshots
from agent_team.engine.git.snapshots import Trees
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.housekeeping import undo
from agent_team.housekeeping.removable import Removable


def find_worktrees(run: Run) -> Iterator[Removable]:
    state = run.state
    for worker in state.workers():
        if _are_listed(run, worker.name):
            own = worker.worktree
            spent = _is_gone(own.places) or (_is_merged(run, worker) and _is_as_last_seen(run, worker.name))
            spent = spent or run.workspace(worker.name).snapshot() == own.start
            yield _worktree(run, worker.name, spent, f"it holds unmerged work of {worker.name}")
    if state.tree.target and _are_listed(run, TARGET):
        space, base = run.workspace(TARGET), state.tree.places[TARGET].base
        spent = _is_gone(state.tree.target) or not space.differences(base, space.snapshot())
        yield _worktree(run, TARGET, spent, "it was changed after it was checked out")


def _is_gone(folders: Mapping[str, str]) -> bool:
    """A cleanup that was cut off has moved it away, and git still lists it."""
    return not all(os.path.exists(f"{folder}/.git") for folder in folders.values())


def _is_as_last_seen(run: Run, place: str) -> bool:
    files, space = run.state.tree.places[place], run.workspace(place)
    now = space.snapshot()
    return _is_on_refs(run, now) or all(
        files.seen.get(path) == version for path, (_, version) in space.differences(files.base, now).items()
    )


def _are_listed(run: Run, place: str) -> bool:
    space = run.workspace(place)
    return any(
        os.path.realpath(top) in worktrees.checkouts(space.home(label))[1:]
        for label, top in space.worktrees.items()
    )


def _is_merged(run: Run, worker: Worker) -> bool:
    """A later attempt starts from an earlier one's work, so the last speaks for all."""
    return run.state.progress(worker.task).attempts[-1].worktree.merged


def _is_on_refs(run: Run, trees: Trees) -> bool:
    return all(snapshots.ref(run.id, tree) in _refs(run, label) for label, tree in trees.items())


def _worktree(run: Run, place: str, spent: bool, why: str) -> Removable:
    first = next(iter(run.workspace(place).worktrees.values()))
    if spent:
        return Removable(run.id, "worktree", first, partial(_remove_worktrees, run, place))
    why += "; `git worktree remove --force` gives that up"
    return Removable(run.id, "worktree", first, why_kept=why)


def _remove_worktrees(run: Run, place: str) -> None:
    space = run.workspace(place)
    if not _is_gone(space.worktrees):
        space.keep(run.id, space.snapshot())
    worktrees.remove(run, space.worktrees)
    if _are_listed(run, place):
        raise TeamError(f"git would not remove {space.folder}. `git worktree remove` on it says why.")


def _refs(run: Run, label: str) -> list[str]:
    top = run.workspace().home(label)
    return git.probe(top, "for-each-ref", "--format=%(refname)", snapshots.ref(run.id, "")).split()


def _unmerged(run: Run, label: str) -> dict[str, str]:
    """Refs by whose work they hold. After a conflict that nobody resolved, a merged result counts too."""
    clashed = run.state.outcome != "approved" and any(task.conflicts for task in run.state.tasks.values())
    found = {}
    for worker in run.state.workers():
        result = worker.worktree.result.get(label)
        if result and result != worker.worktree.start.get(label) and (clashed or not _is_merged(run, worker)):
            found[snapshots.ref(run.id, result)] = worker.name
    return found


def find_refs(run: Run) -> Iterator[Removable]:
    undone = snapshots.ref(run.id, undo.KEPT)
    for label in run.state.tree.base:
        top, refs, unmerged = run.workspace().home(label), _refs(run, label), _unmerged(run, label)
        held = {ref: "what `undo` took back" for ref in refs if ref.startswith(undone)}
        held |= {ref: "what was put back in the run" for ref in refs if ref in run.state.tree.put_back}
        held |= {ref: f"unmerged work of {unmerged[ref]}" for ref in refs if ref in unmerged}
        where = "" if label == next(iter(run.state.tree.base)) else f" -C {shlex.quote(label)}"
        for ref, what in held.items():
            why = f"it holds {what}; `git{where} update-ref -d` gives that up"
            yield Removable(run.id, "refs", ref, why_kept=why)
        if spent := [ref for ref in refs if ref not in held]:
            what = f"{text.count(len(spent), 'snapshot')} in {top}"
            if _has_namesake(run, top):
                why = "a run of this name in another worktree shares them"
                yield Removable(run.id, "refs", what, why_kept=why)
            else:
                yield Removable(run.id, "refs", what, partial(_remove_refs, top, spent))


def _has_namesake(run: Run, top: Path) -> bool:
    """A repository's worktrees share its refs. Whichever of two runs with one id goes last removes them."""
    inside = os.path.relpath(run.project, top)
    others = (
        Path(paths.runs_folder(os.path.join(place, inside)), run.id) for place in worktrees.checkouts(top)
    )
    return any(other.is_dir() and not other.samefile(run.folder) for other in others)


def _remove_refs(top: Path, refs: list[str]) -> None:
    git.run(top, "update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())
