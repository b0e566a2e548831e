"""Where "Approve and commit" commits, and with what message."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.plan import TaskSpec
from agent_team.engine.core.state import State


def branch(state: State) -> str:
    """The branch to commit on. Empty for the one that the user is on."""
    if state.shipping.branch is not None:
        return state.shipping.branch
    return state.plan.current.get("branch", "") if state.plan.current else ""


def message(state: State) -> str:
    """The user's own, else that of the writer who reported last, else the plan's."""
    plan = state.plan.current
    assert plan
    kept = (worker for worker in state.workers() if worker.task not in state.evidence.contest.losers)
    writers = sorted((w for w in kept if state.writes(w) and w.status == "done"), key=lambda w: w.ended_at)
    if writers and (step := _step(state, writers[-1].task)):
        writers = [worker for worker in writers if worker.task == step["id"]]
        planned, subject = step.get("commit_message"), step["objective"]
    else:
        planned, subject = plan.get("commit_message"), plan["goal"]
    # One of several builders knows only its own part.
    knows_all = [w for w in writers if len({w.task for w in writers}) == 1 or state.role(w)["joins"]]
    offered = [said for worker in knows_all if (said := (worker.report or {}).get("commit_message"))]
    given = state.shipping.message or (offered[-1] if offered else planned)
    return text.printable(given.strip()) if given else text.line(subject)


def _step(state: State, task: str) -> TaskSpec | None:
    """The task as the plan has it, if it is a pipeline's step with a commit of its own."""
    plan = state.plan.approved
    stages = state.team["patterns"][plan["pattern"]]["stages"] if plan else []
    if not plan or not any(stage.get("review_each") for stage in stages):
        return None
    steps = [spec for spec in plan["tasks"] if state.team["roles"][spec["role"]]["writes"]]
    with_own_commit = (spec for spec in steps if len(steps) > 1 or "commit_message" in spec)
    return next((spec for spec in with_own_commit if spec["id"] == task), None)
