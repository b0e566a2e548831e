"""Which teammates the client still holds, and which of them need something from the lead."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from agent_team.engine.core.state import LIVE, State, Worker
from agent_team.engine.runtime import briefs, workers
from agent_team.engine.runtime.run import Run

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload


def description(role: str, name: str) -> str:
    """All that tells teammates apart in a Stop hook's `background_tasks`."""
    return f"{role}: {name}"


def _asked_name(worker: Worker) -> str:
    """The client adds a suffix to a name that is taken, so the address may be longer."""
    return briefs.attempt_name(worker.task, worker.attempt)


def name(worker: Worker) -> str:
    """A teammate's first hooks can run before the one that records its address."""
    return worker.address or _asked_name(worker)


def present(state: State) -> list[Worker]:
    return [w for w in state.workers() if w.tier == "teammates" and w.address and not w.dismissed]


def spent(state: State) -> list[Worker]:
    """Those to stop. One that has reported but is not yet idle may be running the checks in its stop hook."""
    ended = [worker for worker in present(state) if worker.status not in LIVE]
    return [worker for worker in ended if worker.idle or worker.status in ("lost", "dropped")]


def may_claim(run: Run, worker: Worker, payload: Payload) -> bool:
    """In the lead's process a teammate's `agent_type` is its name. In a pane it is its type."""
    given = str(payload.get("agent_type"))
    if payload.get("agent_id"):
        return given == worker.address if worker.address else given.startswith(_asked_name(worker))
    task = run.graph.tasks[worker.task]
    return given.lower() == (task.agent or task.role["agent"]).lower()


def dismiss(run: Run, worker: Worker, why: str) -> None:
    workers.interrupt(run, worker, why, reachable=False)
    run.record("dismissed", task=worker.task, attempt=worker.attempt)


def note_missing(run: Run, running: list[dict[str, Any]] | None) -> None:
    """The user may have stopped a teammate, or it may have agreed to shut down."""
    if running is None:
        return
    listed = {job.get("description") for job in running if job.get("type") == "teammate"}
    for worker in present(run.state):
        if description(worker.role, _asked_name(worker)) not in listed:
            dismiss(run, worker, "it was shut down")


def stalled(state: State) -> list[Worker]:
    """The live workers, if each is idle until a message comes: none of them will send it."""
    live = state.live()
    if any(not worker.idle for worker in present(state) if worker.status in ("done", "held")):
        return []  # it reads its mail after its report, and may yet answer
    return live if all(worker.idle and worker.awaits == "message" for worker in live) else []
