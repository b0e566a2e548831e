"""A run's state in one line."""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine.core import events, text
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run

GATES = {
    "plan": "gate A: the plan waits for the user",
    "stage": "a step's result waits for the user",
    "ship": "gate B: the result waits for the user",
    "escalation": "the user has to decide",
}
JOBS = {
    "prove": "the checks on the old code",
    "baseline": "the checks' first run",
    "merge": "merging",
    "collect_evidence": "the checks",
}


def line(run: Run, step: Step, name: Callable[[str], str] = str) -> str:
    """`name` words a task's id."""
    state = run.state
    if step.action == "done":
        return f"run {run.id} is {events.OUTCOMES[state.outcome]}"
    counted = state.round and run.graph.writers
    return (
        f"{f'round {state.round} of {state.max_rounds}, ' if counted else ''}{waiting_for(run, step, name)}"
    )


def waiting_for(run: Run, step: Step, name: Callable[[str], str] = str) -> str:
    if step.gate:
        return GATES[step.gate.kind]
    if step.action == "plan":
        return (
            f"the plan has {text.count(len(run.state.plan.faults), 'fault')}"
            if run.state.plan.faults
            else "planning"
        )
    if step.work:
        return f"the lead builds {step.work.id}"
    if step.action == "spawn":
        due = [task.id for task in step.start] + [worker.task for worker in step.resume]
        return f"starting {text.some([*map(name, due)])}"
    if step.action == "wait":
        at_work = text.some([name(worker.task) for worker in run.state.live()])
        return f"waiting for {at_work or JOBS.get(step.job or '', 'the engine')}"
    return step.action
