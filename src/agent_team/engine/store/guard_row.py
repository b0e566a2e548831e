"""The digest of a run that the guards read, so that a tool call never has to replay the ledger."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from agent_team.engine.runtime.run import Run


class Claim(TypedDict):
    task: str
    role: str
    tools: list[str]
    owns: list[str]
    document: str  # the one file that a drafting role writes
    worktrees: dict[str, str]


class Rights(TypedDict):
    lead: str
    seal: str
    paused: bool
    ended: bool
    planning: bool
    protected: list[str]
    caches: list[str]
    repositories: list[str]
    claims: dict[str, Claim]  # by the key of the live worker
    keys: list[str]  # of every worker, past ones too


def compute(run: Run) -> Rights:
    state = run.state
    claims: dict[str, Claim] = {}
    for worker in state.live():
        task = run.graph.tasks.get(worker.task)
        if task and worker.key:
            has_tree = bool(worker.worktrees) or not task.isolated
            claims[worker.key] = {
                "task": task.id,
                "role": task.role_name,
                "tools": task.role["tools"],
                "owns": state.owns(task) if task.role["writes"] and has_tree else [],
                "document": str(run.document_file) if task.role["drafts"] else "",
                "worktrees": worker.worktrees,
            }
    return {
        "lead": state.lead,
        "seal": state.seal,
        "paused": state.paused,
        "ended": bool(state.outcome),
        "planning": not state.approved,
        "protected": state.team["protected"],
        "caches": state.team["caches"],
        "repositories": list(state.base or state.opening),
        "claims": claims,
        "keys": keys(run),
    }


def keys(run: Run) -> list[str]:
    """A teammate in a pane is a session of its own. Until it claims, only its agent's type sets it apart."""
    found = [worker.key for worker in run.state.workers() if worker.key]
    for worker in run.state.workers():
        if worker.tier == "teammates" and not (worker.key or worker.dismissed):
            task = run.graph.tasks.get(worker.task)
            found += [f"type:{task.agent.lower()}"] if task and task.agent else []
    return found
