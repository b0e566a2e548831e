"""The digest of a run that the guards read, so that a tool call never has to replay the ledger."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from agent_team.engine.run import Run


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
        "keys": [worker.key for worker in state.workers() if worker.key],
    }
