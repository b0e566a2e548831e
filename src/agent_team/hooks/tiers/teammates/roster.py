"""The run's teammates: their names, and which of them are still running in the client."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core import events, tiers
from agent_team.engine.core.state import State, Worker
from agent_team.engine.runtime import briefs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle


def description(role: str, name: str) -> str:
    """A teammate's description. In a Stop hook's `background_tasks`, nothing else identifies it."""
    return f"{role}: {name}"


def asked_name(worker: Worker) -> str:
    """The name given in the Agent call. The client adds a suffix if that name is taken."""
    return briefs.attempt_name(worker.task, worker.attempt)


def name(worker: Worker) -> str:
    """A teammate's first hooks can run before the one that records its address."""
    return worker.address or asked_name(worker)


def everyone(state: State) -> list[Worker]:
    return [worker for worker in state.workers() if worker.tier == tiers.TEAMMATES.name]


def present(state: State) -> list[Worker]:
    return [worker for worker in everyone(state) if worker.address and not worker.teammate.dismissed]


def dismiss(run: Run, worker: Worker, why: str) -> None:
    lifecycle.interrupt(run, worker, why, reachable=False)
    run.record(events.Dismissed(task=worker.task, attempt=worker.attempt))


def note_missing(run: Run, running: list[dict[str, Any]] | None) -> None:
    """Dismiss teammates that the client no longer lists: the user stopped them, or they shut down."""
    if running is None:
        return
    listed = {job.get("description") for job in running if job.get("type") == "teammate"}
    for worker in present(run.state):
        if description(worker.role, asked_name(worker)) not in listed:
            dismiss(run, worker, "it was shut down")
