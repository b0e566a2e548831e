"""A run's state in one line."""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine.core import events, text
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.views.result import RunResult

GATES = {
    "plan": "gate A: the plan waits for the user",
    "stage": "a step's result waits for the user",
    "ship": "gate B: the result waits for the user",
    "escalation": "the user has to decide",
}
JOBS = {
    "prove": "the checks on the old code",
    "baseline": "the checks' first run",
    "search": "the search for untested changes",
    "merge": "merging",
    "collect_evidence": "the checks",
}


def line(run: Run, step: Step, name: Callable[[str], str] = str) -> str:
    """`name` turns a task's id into the name to show."""
    state = run.state
    if state.outcome == "approved" and (result := RunResult(run)).is_review:
        return f"run {run.id} has ended. {result.verdict}"  # "approved" would sound like approval of the code
    if step.action == "done":
        return f"run {run.id} is {events.OUTCOMES[state.outcome]}"
    if state.round and run.graph.writers:
        return f"round {state.round} of {state.max_rounds}, {doing(run, step, name)}"
    return doing(run, step, name)


def doing(run: Run, step: Step, name: Callable[[str], str] = str) -> str:
    if step.gate:
        return GATES[step.gate.kind]
    if step.action == "plan":
        faults = run.state.plan.faults
        return f"the plan has {text.count(len(faults), 'fault')}" if faults else "planning"
    if step.work:
        return f"the lead builds {step.work.id}"
    if step.action == "spawn":
        due = [task.id for task in step.start] + [worker.task for worker in step.resume]
        return f"starting {text.some([name(task) for task in due])}"
    return f"waiting for {awaited(run, step, name)}" if step.action == "wait" else step.action


def awaited(run: Run, step: Step, name: Callable[[str], str] = str) -> str:
    at_work = [name(worker.task) for worker in run.state.live()]
    return text.some(at_work) or JOBS.get(step.job or "", "the engine")
