"""The stores of finished runs. Each is removed whole, except for work that is nowhere else."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.git import snapshots, stores
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees
from agent_team.engine.store import paths
from agent_team.housekeeping import leftover_worktrees, undo
from agent_team.housekeeping.removable import Removable

UNMERGED = "unmerged-"
# The refs that outlast `cleanup`, by how their names begin. Each holds only the files concerned.
LASTING = {undo.KEPT: "what `undo` took back", "put-back-": "what was put back", UNMERGED: "unmerged work"}


def of_run(run: Run, run_folder: Removable) -> Iterator[Removable]:
    """The run's folder is removed before its stores, so that a kill never leaves a run without its snapshots."""
    space = run.workspace()
    for name, (start, result) in leftover_worktrees.unmerged(run).items():
        files = {path: new for path, (_, new) in space.differences(start, result).items()}
        what = f"all but the unmerged work of {name}, which goes on a ref `{UNMERGED}*` of its own"
        yield Removable(run.id, "refs", what, partial(space.keep_files, run.id, files, UNMERGED))
    yield run_folder
    for label in {**run.state.tree.opening, **run.state.tree.base}:
        if (store := stores.folder(space.home(label)) / run.id).is_dir():
            if stores.users(store) - {run.folder}:
                yield Removable(run.id, "refs", str(store), why_kept="a run of this name elsewhere shares it")
            else:
                yield from _of_store(run.project, store)


def without_a_run(project: Path, days: float) -> Iterator[Removable]:
    """What an earlier `cleanup` kept, and the stores of runs whose folder was deleted by other means."""
    for label in snapshots.repositories(project):
        for store in sorted(stores.folder(project / label).glob("[!.]*")):
            if stores.users(store):
                continue
            if stores.was_used(store) and time.time() - store.stat().st_mtime >= days * 86400:
                yield from _of_store(project, store)
            else:
                why = "its run is not here, but it may hold the only copy of a file; delete it by hand"
                yield Removable(store.name, "refs", str(store), why_kept=why)


def _of_store(project: Path, store: Path) -> Iterator[Removable]:
    refs = _refs(store)
    lasting = _lasting(refs)
    for ref, what in lasting.items():
        yield Removable(store.name, "refs", ref, why_kept=f"it holds {what}; deleting {store} gives that up")
    if not lasting or len(refs) > len(lasting):
        what = f"{text.count(len(refs) - len(lasting), 'snapshot')} in {store}"
        yield Removable(store.name, "refs", what, partial(_empty, project, store))


def _refs(store: Path) -> list[str]:
    return stores.run(store, "for-each-ref", "--format=%(refname)").split()


def _lasting(refs: Collection[str]) -> dict[str, str]:
    kinds = LASTING.items()
    return {ref: what for ref in refs for start, what in kinds if ref.rpartition("/")[2].startswith(start)}


def _empty(project: Path, store: Path) -> None:
    refs = _refs(store)
    if not (lasting := _lasting(refs)):
        Path(paths.trash(str(project))).mkdir(parents=True, exist_ok=True)
        worktrees.discard(project, store)
        return
    deletions = "".join(f"delete {ref}\n" for ref in refs if ref not in lasting)
    stores.run(store, "update-ref", "--stdin", stdin=deletions.encode())
    stores.run(store, "repack", "-a", "-d", "-n", "-q")
    stores.run(store, "prune", "--expire=now")
