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
from agent_team.engine.git import snapshots
from agent_team.engine.git.snapshots import Trees
from agent_team.engine.runtime import worktrees
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.housekeeping import undo
from agent_team.housekeeping.removable import Leftover


def find_worktrees(run: Run) -> Iterator[Leftover]:
    state = run.state
    for worker in state.workers():
        if _are_there(run, worker.worktree.places):
            now = run.workspace(worker.worktree.places).snapshot()
            taken_over = _is_merged(run, worker) and not worker.worktree.merged and _is_on_refs(run, now)
            spent = (
                now == worker.worktree.start
                or (worker.worktree.merged and now == worker.worktree.result)
                or taken_over
            )
            yield _worktree(run, worker.worktree.places, spent, f"it holds unmerged work of {worker.name}")
    if _are_there(run, state.tree.target):
        space = run.workspace(state.tree.target)
        target = run.graph.plan["target"] or {}
        clean = {
            label: git.tree_of(space.home(label), target.get("head_commit", "HEAD"))
            for label in state.tree.target
        }
        yield _worktree(
            run, state.tree.target, space.snapshot() == clean, "it was changed after it was checked out"
        )


def _checkouts(repository: Path) -> list[str]:
    listed = git.probe(repository, "worktree", "list", "--porcelain").split("\n")
    return [
        os.path.realpath(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree ")
    ]


def _are_there(run: Run, places: Mapping[str, str]) -> bool:
    space = run.workspace()
    return bool(places) and all(
        os.path.exists(f"{place}/.git") and os.path.realpath(place) in _checkouts(space.home(label))[1:]
        for label, place in places.items()
    )


def _is_merged(run: Run, worker: Worker) -> bool:
    """A later attempt starts from an earlier one's work, so the last speaks for all."""
    return run.state.progress(worker.task).attempts[-1].worktree.merged


def _is_on_refs(run: Run, trees: Trees) -> bool:
    return all(snapshots.ref(run.id, tree) in _refs(run, label) for label, tree in trees.items())


def _worktree(run: Run, places: Mapping[str, str], spent: bool, why: str) -> Leftover:
    first = next(iter(places.values()))
    if spent:
        return Leftover(run.id, "worktree", first, partial(_remove_worktrees, run, places))
    return Leftover(run.id, "worktree", first, why_kept=f"{why}; `git worktree remove --force` gives that up")


def _remove_worktrees(run: Run, places: Mapping[str, str]) -> None:
    space = run.workspace(places)
    space.keep(run.id, space.snapshot())
    worktrees.remove(run, places)
    if left := [place for place in places.values() if os.path.exists(f"{place}/.git")]:
        raise TeamError(f"git would not remove {left[0]}. `git worktree remove` on it says why.")


def _refs(run: Run, label: str) -> list[str]:
    return git.probe(
        run.workspace().home(label), "for-each-ref", "--format=%(refname)", snapshots.ref(run.id, "")
    ).split()


def _unmerged(run: Run, label: str) -> dict[str, str]:
    """Refs by whose work they hold. After a conflict that nobody resolved, a merged result counts too."""
    clashed = run.state.outcome != "approved" and any(task.conflicts for task in run.state.tasks.values())
    return {
        snapshots.ref(run.id, worker.worktree.result[label]): worker.name
        for worker in run.state.workers()
        if worker.worktree.result.get(label, worker.worktree.start.get(label))
        != worker.worktree.start.get(label)
        if clashed or not _is_merged(run, worker)
    }


def find_refs(run: Run) -> Iterator[Leftover]:
    for label in run.state.tree.base:
        top, refs, unmerged = run.workspace().home(label), _refs(run, label), _unmerged(run, label)
        held = {
            ref: "what `undo` took back" for ref in refs if ref.startswith(snapshots.ref(run.id, undo.KEPT))
        }
        held |= {ref: f"unmerged work of {unmerged[ref]}" for ref in refs if ref in unmerged}
        where = "" if label == next(iter(run.state.tree.base)) else f" -C {shlex.quote(label)}"
        for ref, what in held.items():
            yield Leftover(
                run.id, "refs", ref, why_kept=f"it holds {what}; `git{where} update-ref -d` gives that up"
            )
        if spent := [ref for ref in refs if ref not in held]:
            what = f"{text.count(len(spent), 'snapshot')} in {top}"
            if _has_namesake(run, top):
                yield Leftover(
                    run.id, "refs", what, why_kept="a run of this name in another worktree shares them"
                )
            else:
                yield Leftover(run.id, "refs", what, partial(_remove_refs, top, spent))


def _has_namesake(run: Run, top: Path) -> bool:
    """A repository's worktrees share its refs. Whichever of two runs with one id goes last removes them."""
    inside = os.path.relpath(run.project, top)
    others = (Path(paths.runs_folder(os.path.join(place, inside)), run.id) for place in _checkouts(top))
    return any(other.is_dir() and not other.samefile(run.folder) for other in others)


def _remove_refs(top: Path, refs: list[str]) -> None:
    git.run(top, "update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())
