"""The workflow tier: a wide stage goes to the client's Workflow tool, or to subagents where that fails."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run

NAME = "agent-team:stage"
ADVICE = "Make this call as given. If you have no such tool, end your turn, and subagents will stand in."


def is_due(run: Run, step: Step) -> bool:
    return run.state.tier == "workflow" and len(step.start) > 1


def shortened(run: Run) -> dict[str, Any]:
    """The call as the lead is given it. The hook puts the agents in, so that no model has to copy hundreds."""
    return {"name": NAME, "args": {"run": run.id}}


def fall_back(run: Run, call: str, why: str) -> None:
    """For a call that is over. If none of its agents took a task, the tool has failed, and they have not."""
    with run.locked() as state:
        started = [worker for worker in state.workers() if worker.call == call and worker.tier == "workflow"]
        live = [worker for worker in state.live() if worker.call == call]
        if not (started and live) or any(worker.key for worker in started):
            return
        run.record("tier_failed", why=why)
        for worker in live:
            run.record("lost", task=worker.task, why=why, blameless=True)


def give_up(run: Run, call: str) -> None:
    """A silent agent cannot be stopped alone. It holds up the queue, and the notice that wakes the lead."""
    with run.locked() as state:
        for worker in state.live():
            if worker.call == call:
                why = "another agent of its workflow fell silent"
                run.record("lost", task=worker.task, why=why, stray=True, blameless=True)


def note_missing(run: Run, running: list[dict[str, Any]] | None) -> None:
    """A refused permission fires no hook, and a script that throws still launches, so both show only here."""
    jobs = {job["id"] for job in running or []}
    for call, address in {w.call: w.address for w in run.state.live() if w.tier == "workflow"}.items():
        if not address:
            fall_back(run, call, "the Workflow tool was refused")
        elif running is not None and address not in jobs:
            note_end(run, address)


def note_end(run: Run, address: str) -> None:
    for call in {worker.call for worker in run.state.live() if worker.address == address}:
        fall_back(run, call, "the workflow ended before any of its agents took a task")
