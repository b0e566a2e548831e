"""The calls that start, continue and stop one worker."""

from __future__ import annotations

import json
from typing import Any

from agent_team.client import agents
from agent_team.engine import git
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Worker
from agent_team.engine.git import linked_worktrees
from agent_team.engine.plans import plan_rules
from agent_team.engine.runtime.run import Run

ToolCall = dict[str, Any]


def agent_type(task: Task) -> str:
    return task.agent or (agents.GENERAL if task.tools else task.role["agent"])


def agent(run: Run, task: Task) -> dict[str, Any]:
    given = {
        "description": f"{task.role_name}: {task.id}",
        "prompt": f"Open {run.next_brief(task.id)} with the Read tool, and do as it says.",
        "subagent_type": agent_type(task),
    }
    # The Agent tool takes only aliases. Any other model comes from the agent's file, or the user's variable.
    if (chosen := agents.model(run, task)) in plan_rules.MODELS:
        given["model"] = chosen
    # Ask the client for the worktree, unless it cannot make one here, or an attempt failed to start, perhaps
    # for that reason. The engine then makes it.
    all_started = all(
        worker.key for worker in run.state.progress(task.id).attempts if worker.status == "lost"
    )
    top = git.toplevel(run.project) if task.isolated else None
    if top and all_started and linked_worktrees.are_plain(top):
        given["isolation"] = "worktree"
    return given


def reminder(run: Run, worker: Worker) -> dict[str, Any]:
    brief = run.brief_file(worker.task, worker.attempt)
    message = f"No report has come from you. Go on with the task in {brief}, and end with the report that it asks for."
    return {"to": worker.address, "summary": f"Continue {worker.task}", "message": message}


def running_at_the_end(run: Run) -> list[Worker]:
    """The agents that were still at work when the run ended."""
    agents = (worker for worker in run.state.workers() if worker.traits.is_agent)
    return [w for w in agents if w.status == "dropped" and w.ended_at == run.state.ended_at]


def stops(run: Run, unwanted: list[Worker]) -> list[ToolCall]:
    """A workflow's agents share its address, so it is stopped once, and only when none of them is wanted."""
    wanted = {worker.address for worker in run.state.live()}
    found = {
        w.address: w for w in unwanted if w.address and not w.teammate.dismissed and w.address not in wanted
    }
    return [stop(worker) for worker in found.values()]


def stop(worker: Worker) -> ToolCall:
    return {"tool": "TaskStop", "task": worker.task, "input": {"task_id": worker.address}}


def line(tool: str, given: object) -> str:
    """A call as the lead is told it."""
    return f"\n{tool} {json.dumps(given, ensure_ascii=False)}"


def _plain_name(name: object) -> str:
    """The client ignores case, and takes `name@team` and `name [ref]` too."""
    return str(name or "").partition("@")[0].partition(" [")[0].strip().lower()


def is_the_lead(name: object) -> bool:
    return _plain_name(name) in ("team-lead", "main")


def addressee(run: Run, name: object) -> Worker | None:
    plain = _plain_name(name)
    found = [w for w in run.state.workers() if plain and plain in (w.address.lower(), w.key.lower())]
    return found[-1] if found else None
