"""Whose calls are running now, and where."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agent_team.engine import git
from agent_team.engine.core.authorship import Call
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.core.trees import CHECKS, LEAD, Trees, Version
from agent_team.engine.git.scanning import TICK_SECONDS
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime.process import is_alive
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import open_calls
from agent_team.engine.store.open_calls import OpenCall


def place_of(run: Run, key: str) -> str:
    """Where an agent works."""
    worker = run.state.known_as(key)
    return worker.name if worker and worker.worktree.places else run.state.tree.shown


def running(run: Run, place: str) -> Iterator[OpenCall]:
    for call in open_calls.listed(str(run.project)):
        worker = _worker_of(run, call)
        is_over = worker is not None and worker.status not in LIVE
        # A command that outlasts its worker is left for its own hook to end.
        if _is_abandoned(run, call) or (is_over and call["kind"] != "command"):
            open_calls.end(str(run.project), call)
        elif not is_over and call.get("place", place_of(run, call["key"])) == place:
            yield call


def _is_abandoned(run: Run, call: OpenCall) -> bool:
    """Left by an earlier run, or by a hook that was killed."""
    return call["at"] < run.state.opened_at or (call["kind"] == "check" and not is_alive(call["pid"]))


def _worker_of(run: Run, call: OpenCall) -> Worker | None:
    """None for the lead, unless it held a task when the call began."""
    worker = run.state.known_as(call["key"])
    if not worker or call["at"] < worker.spawned_at:
        return None
    return worker if worker.status in LIVE or call["at"] <= worker.ended_at else None


def as_call(run: Run, space: Workspace, call: OpenCall, since: float = 0, doubtful: bool = False) -> Call:
    worker = _worker_of(run, call)
    task = run.tasks.get(worker.task) if worker else None
    owns = run.state.owns(task) if task and task.role["writes"] else []
    return Call(
        by=CHECKS if call["kind"] == "check" else worker.task if worker else LEAD,
        owns=owns,
        named=[path for path in map(space.path_of, call["paths"]) if path and path != "."],
        since=max(call["at"] - TICK_SECONDS, since),
        doubtful=doubtful and not owns,
        in_background=call["kind"] == "background",
        pulled=_pulled(space, call.get("heads", {})),
    )


def _pulled(space: Workspace, heads: Trees) -> dict[str, Version]:
    now = {label: git.tree_of(space.home(label), "HEAD") for label in heads}
    return {path: new for path, (_, new) in space.differences(heads, now).items()}


def commands(run: Run, space: Workspace, running: Iterable[OpenCall]) -> list[Call]:
    """The running commands. The lead's are doubtful, since one that the user declined stays open until its next."""
    calls = (as_call(run, space, call) for call in running if call["kind"] != "edit")
    return [call._replace(doubtful=call.by == LEAD) for call in calls]
