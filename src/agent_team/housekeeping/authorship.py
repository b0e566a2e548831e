"""What the ledger can tell of which changes are the team's.

While a builder works in the user's own tree, nothing tells their edits apart. At all other times, a change is
not the team's. Snapshots show that where there are any, and the files' own times elsewhere.
"""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path

from agent_team.engine.core.state import Worker
from agent_team.engine.git.snapshots import Trees
from agent_team.engine.runtime.check_outputs import TICK_SECONDS
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup

Span = tuple[float, float]


@dataclass
class Work:
    trees: Trees  # the files as the team left them, or the present if no snapshot followed its last edit
    recorded_at: float  # when that snapshot was taken; infinite if it never was
    owned: list[str]
    shared: set[str]  # paths that also changed between two snapshots with no writer at work
    spans: list[Span]  # when the team, or a command of the plan, could write

    @property
    def is_recorded(self) -> bool:
        return self.recorded_at < math.inf

    def predates(self, path: Path) -> bool:
        return _changed_at(path) < min(self.spans)[0] - TICK_SECONDS

    def accounts_for(self, path: Path) -> bool:
        """Whether a file that equals `trees` can have got that way through the team."""
        at = _changed_at(path)
        if self.is_recorded and (at > self.recorded_at or not os.path.lexists(path)):
            return True  # its time says nothing, so the snapshot decides
        return any(start - TICK_SECONDS <= at <= end for start, end in self.spans)


def _changed_at(path: Path) -> float:
    """For a file that is gone, the last change to the folder that it was in."""
    status = next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat()
    return max(status.st_mtime, status.st_ctime)


def trace(run: Run, now: Trees) -> Work:
    state, events = run.state, lookup.own_events(run)
    writers = [worker for worker in state.workers() if _wrote_here(run, worker)]
    spans = [(worker.spawned_at, worker.ended_at) for worker in writers if not worker.worktree.places]
    spans += [(before[1], at) for before, (_, at, kind, _) in zip(events, events[1:]) if kind == "merged"]
    if not writers or not spans:
        return Work(state.tree.base, 0, [], set(), [])
    ended_at = max(end for _, end in spans)
    joins = [(at, data["evidence"]["trees"]) for _, at, kind, data in events if kind == "joined"]
    recorded_at, trees = next((join for join in joins if join[0] >= ended_at), (math.inf, now))
    started = {data["log"]: at for _, at, kind, data in events if kind == "check_started"}
    commands = [(started.get(data["log"], at), at) for _, at, kind, data in events if kind == "checked"]
    return Work(
        trees={**state.tree.base, **trees},
        recorded_at=recorded_at,
        owned=_owned(run, writers),
        shared=_changed_between(run, [join for join in joins if join[0] < ended_at], spans),
        spans=spans + commands,
    )


def _wrote_here(run: Run, worker: Worker) -> bool:
    """A worker cannot write before it has claimed, and one with a worktree only through a merge."""
    writes = run.state.team["roles"][worker.role]["writes"]
    return bool(writes and worker.key and (worker.worktree.merged or not worker.worktree.places))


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
