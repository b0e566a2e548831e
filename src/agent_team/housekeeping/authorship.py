"""What the ledger can tell of which changes are the team's.

While a builder works in the user's own tree, nothing tells their edits apart. At all other times, a change is
not the team's.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from agent_team.engine.run import Run
from agent_team.engine.snapshots import Trees
from agent_team.engine.state import Worker
from agent_team.views import lookup

Span = tuple[float, float]


@dataclass
class Work:
    trees: Trees  # the files as the team left them
    is_recorded: bool  # if not, `trees` is the present, and only the files' own times can vouch for them
    owned: list[str]
    shared: set[str]  # paths that also changed while no writer was at work
    began_at: float
    ended_at: float

    def predates(self, path: Path) -> bool:
        return _changed_at(path) < self.began_at

    def postdates(self, path: Path) -> bool:
        return _changed_at(path) > self.ended_at


def _changed_at(path: Path) -> float:
    """For a file that is gone, the last change to the folder that it was in."""
    status = next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat()
    return max(status.st_mtime, status.st_ctime)


def trace(run: Run, now: Trees) -> Work:
    state, events = run.state, lookup.own_events(run)
    writers = [worker for worker in state.workers() if _wrote_here(run, worker)]
    spans = [(worker.spawned_at, worker.ended_at) for worker in writers if not worker.worktrees]
    spans += [(at, at) for _, at, kind, _ in events if kind == "merged"]
    if not writers or not spans:
        return Work(state.base, True, [], set(), 0, 0)
    joins = [(at, data["evidence"]["trees"]) for _, at, kind, data in events if kind == "joined"]
    ended_at = max(end for _, end in spans)
    recorded = next((trees for at, trees in joins if at >= ended_at), None)
    return Work(
        trees={**state.base, **recorded} if recorded else now,
        is_recorded=recorded is not None,
        owned=_owned(run, writers),
        shared=_changed_between(run, [join for join in joins if join[0] < ended_at], spans),
        began_at=state.rounds_at[0],
        ended_at=ended_at,
    )


def _wrote_here(run: Run, worker: Worker) -> bool:
    """A worker cannot write before it has claimed, and one with a worktree only through a merge."""
    writes = run.state.team["roles"][worker.role]["writes"]
    return bool(writes and worker.key and (worker.merged or not worker.worktrees))


def _owned(run: Run, writers: list[Worker]) -> list[str]:
    """Under every plan that was approved, since an amendment may have dropped a task that had already written."""
    names, owned, proposed = {worker.task for worker in writers}, [], None
    for _, _, kind, data in lookup.own_events(run):
        if kind == "plan_proposed":
            proposed = data["plan"]
        elif kind == "plan_approved" and proposed:
            tasks = run.graph_of(proposed).tasks
            owned += [path for name in names & tasks.keys() for path in run.state.owns(tasks[name])]
    return owned


def _changed_between(run: Run, joins: list[tuple[float, Trees]], spans: list[Span]) -> set[str]:
    space = run.workspace()
    return {
        change["path"]
        for (first, old), (last, new) in zip(joins, joins[1:])
        if not any(start <= last and first <= end for start, end in spans)
        for change in space.changes(old, new)
    }
