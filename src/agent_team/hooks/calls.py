"""A step as the tool calls that carry it out."""

from __future__ import annotations

from typing import Any

from agent_team.engine import git
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Gate, Step
from agent_team.engine.plans import plan_rules
from agent_team.engine.runtime import answers, workers
from agent_team.engine.runtime.briefs import teammate_name
from agent_team.engine.runtime.run import Run
from agent_team.hooks import workflow
from agent_team.hooks.teammates import roster
from agent_team.views import gate_text

Call = dict[str, Any]


def for_step(run: Run, step: Step) -> list[Call]:
    if step.gate:
        return [{"tool": "AskUserQuestion", "input": question(run, step.gate)}]
    if step.action == "done":
        return _stops(run, _cut_short(run)) + requests_to_leave(run)
    replaced = (run.state.last(task.id) for task in step.start)
    calls = _stops(run, [worker for worker in replaced if worker and worker.stray])
    if step.start:
        calls += [call for call in _stops(run, roster.spent(run.state)) if call not in calls]
    calls += [
        {"tool": "SendMessage", "task": worker.task, "input": reminder(run, worker)} for worker in step.resume
    ]
    if workflow.is_due(run, step):
        return [
            *calls,
            {"tool": "Workflow", "tasks": [task.id for task in step.start], "input": stage(run, step)},
        ]
    return calls + [
        {
            "tool": "Agent",
            "task": task.id,
            "role": task.role_name,
            "brief": str(run.next_brief(task.id)),
            "input": agent(run, task),
        }
        for task in step.start
    ]


def as_json(run: Run) -> dict[str, Any]:
    """What `agent-team next --json` prints."""
    step = run.step()
    result = {"run": run.id, "action": step.action, "round": run.state.round, "plan_file": str(run.plan_file)}
    result["calls"] = [] if run.state.closed_at else for_step(run, step)
    if step.gate:
        result["gate"] = step.gate.kind
    if step.action == "done":
        result["outcome"] = run.state.outcome
    if step.action == "plan" and run.state.faults:
        result["faults"] = run.state.faults
    return result


def agent(run: Run, task: Task) -> dict[str, Any]:
    given = {
        "description": f"{task.role_name}: {task.id}",
        "prompt": f"Open {run.next_brief(task.id)} with the Read tool, and do as it says.",
        "subagent_type": task.agent or task.role["agent"],
    }
    # The Agent tool takes only aliases. Any other model comes from the agent's own file.
    if workers.model(task) in plan_rules.MODELS:
        given["model"] = workers.model(task)
    if run.state.tier == "teammates":
        given["name"] = teammate_name(run.state, task.id)
        given["description"] = roster.description(task.role_name, given["name"])
    elif task.isolated and git.commit_id(run.project, "HEAD"):
        # Teammates cannot have the client's worktree, nor can a repository with no commit: the engine makes theirs.
        given["isolation"] = "worktree"
    return given


def stage(run: Run, step: Step) -> dict[str, Any]:
    return {"name": workflow.NAME, "args": {"agents": [agent(run, task) for task in step.start]}}


def reminder(run: Run, worker: Worker) -> dict[str, Any]:
    brief = run.brief_file(worker.task, worker.attempt)
    message = f"No report has come from you. Go on with the task in {brief}, and end with the report that it asks for."
    return {"to": worker.address, "summary": f"Continue {worker.task}", "message": message}


def _cut_short(run: Run) -> list[Worker]:
    return [w for w in run.state.workers() if w.status == "dropped" and w.ended_at == run.state.ended_at]


def requests_to_leave(run: Run) -> list[Call]:
    """For the teammates that are at rest. One at work would read the request only when its turn is over."""
    request, busy = {"type": "shutdown_request"}, _cut_short(run)
    return [
        {"tool": "SendMessage", "task": worker.task, "input": {"to": worker.address, "message": request}}
        for worker in roster.present(run.state)
        if not worker.asked_at and worker not in busy
    ]


def _stops(run: Run, unwanted: list[Worker]) -> list[Call]:
    """A workflow's agents share its address, so it is stopped once, and only when none of them is wanted."""
    wanted = {worker.address for worker in run.state.live()}
    found = {w.address: w for w in unwanted if w.address and not w.dismissed and w.address not in wanted}
    return [stop(worker) for worker in found.values()]


def stop(worker: Worker) -> Call:
    return {"tool": "TaskStop", "task": worker.task, "input": {"task_id": worker.address}}


def question(run: Run, gate: Gate) -> dict[str, Any]:
    options = [
        {"label": label, "description": gate_text.meaning(gate, label)}
        for label in answers.options(run, gate)
    ]
    asked = {"question": gate_text.question(run, gate), "header": gate_text.HEADERS[gate.kind]}
    return {"questions": [{**asked, "options": options, "multiSelect": False}]}
