"""Where "Approve and commit" commits, and with what message."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.state import State


def branch(state: State) -> str:
    """Empty for wherever the user is."""
    plan = state.plan.approved or state.plan.latest
    return (
        state.shipping.branch if state.shipping.branch is not None else plan.get("branch", "") if plan else ""
    )


def message(state: State) -> str:
    """The user's own, else that of the writer who reported last, else the plan's."""
    plan = state.plan.approved or state.plan.latest
    assert plan
    writers = sorted(
        (w for w in state.workers() if state.writes(w) and w.status == "done"), key=lambda w: w.ended_at
    )
    # One of several builders knows only its own part.
    knows_all = [w for w in writers if len({w.task for w in writers}) == 1 or state.role(w)["joins"]]
    offered = [said for worker in knows_all if (said := (worker.report or {}).get("commit_message"))]
    given = state.shipping.message or (offered[-1] if offered else plan.get("commit_message"))
    return text.printable(given.strip()) if given else text.line(plan["goal"])
