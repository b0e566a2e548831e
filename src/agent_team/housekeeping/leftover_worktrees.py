"""A finished run's worktrees, and which of them hold work that is nowhere else."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import partial

from agent_team.engine.core.state import Worker
from agent_team.engine.core.trees import TARGET, Trees
from agent_team.engine.git import linked_worktrees, snapshots, stores
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees
from agent_team.errors import TeamError
from agent_team.housekeeping.removable import Removable


def find(run: Run) -> Iterator[Removable]:
    state = run.state
    for worker in state.workers():
        if _git_lists(run, worker.name):
            own = worker.worktree
            is_disposable = _is_gone(own.places) or (
                _is_merged(run, worker) and _has_no_later_edits(run, worker.name)
            )
            is_disposable = is_disposable or run.workspace(worker.name).snapshot() == own.start
            yield _worktree(run, worker.name, is_disposable, f"it holds unmerged work of {worker.name}")
    if state.tree.target and _git_lists(run, TARGET):
        space, base = run.workspace(TARGET), state.tree.places[TARGET].base
        is_disposable = _is_gone(state.tree.target) or not space.differences(base, space.snapshot())
        yield _worktree(run, TARGET, is_disposable, "it was changed after it was checked out")


def _is_gone(folders: Mapping[str, str]) -> bool:
    """Whether a worktree's folder is missing, as after a cleanup that was cut off."""
    return not all(os.path.exists(f"{folder}/.git") for folder in folders.values())


def _has_no_later_edits(run: Run, place: str) -> bool:
    files, space = run.state.tree.places[place], run.workspace(place)
    now = space.snapshot()
    return _is_in_store(run, now) or all(
        files.seen.get(path) == version for path, (_, version) in space.differences(files.base, now).items()
    )


def _git_lists(run: Run, place: str) -> bool:
    """Whether git still knows any of a place's worktrees."""
    space = run.workspace(place)
    return any(
        os.path.realpath(top) in linked_worktrees.listed(space.home(label))[1:]
        for label, top in space.worktrees.items()
    )


def _is_merged(run: Run, worker: Worker) -> bool:
    """A later attempt starts from an earlier one's work, so merging the last one merges them all."""
    has_lost = worker.task in run.state.evidence.contest.losers  # the winning rival's work replaces it
    return has_lost or run.state.progress(worker.task).attempts[-1].worktree.merged


def _is_in_store(run: Run, trees: Trees) -> bool:
    refs = {run.workspace().repo(label).store: snapshots.ref(run.id, tree) for label, tree in trees.items()}
    return all(store and stores.run(store, "for-each-ref", ref) for store, ref in refs.items())


def _worktree(run: Run, place: str, is_disposable: bool, why: str) -> Removable:
    first = next(iter(run.workspace(place).worktrees.values()))
    if is_disposable:
        return Removable(run.id, "worktree", first, partial(_remove_worktrees, run, place))
    why += "; `git worktree remove --force` gives that up"
    return Removable(run.id, "worktree", first, why_kept=why)


def _remove_worktrees(run: Run, place: str) -> None:
    space = run.workspace(place)
    if not _is_gone(space.worktrees):
        space.keep(run.id, space.snapshot())
    worktrees.remove(run, space.worktrees)
    if _git_lists(run, place):
        raise TeamError(f"git would not remove {space.folder}. `git worktree remove` on it says why.")


def unmerged(run: Run) -> dict[str, tuple[Trees, Trees]]:
    """The start and result of each worker whose work the project may lack: after an open conflict, all of them."""
    clashed = run.state.outcome != "approved" and any(task.conflicts for task in run.state.tasks.values())
    return {
        worker.name: (own.start, own.result)
        for worker in run.state.workers()
        if (own := worker.worktree).result not in ({}, own.start) and (clashed or not _is_merged(run, worker))
    }
