"""The digest of a run that the guards read, so that a tool call never has to replay the ledger."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from agent_team.engine.core import authorship
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import State
from agent_team.engine.core.trees import LEAD
from agent_team.engine.store import paths


class Claim(TypedDict):
    task: str
    role: str
    tools: list[str]
    owns: list[str]
    strays: list[str]  # files that it does not own, but may write to put back what its commands changed
    document: str  # the one file that a drafting role writes, or the lead's report
    worktrees: dict[str, str]


class Rights(TypedDict):
    lead: str
    lead_strays: list[str]
    seal: str
    paused: bool
    ended: bool
    protected: list[str]
    caches: list[str]
    build_output: list[str]
    repositories: list[str]
    claims: dict[str, Claim]  # by the key of the live worker
    keys: list[str]  # of every worker, past ones too


def compute(state: State, tasks: Mapping[str, Task], document: Path) -> Rights:
    claims: dict[str, Claim] = {}
    for worker in state.live():
        task = tasks.get(worker.task)
        if task and worker.key:
            has_tree = bool(worker.worktree.places) or not task.isolated
            own_report = paths.lead_report(str(document.parent), task.id, worker.attempt)
            files = state.tree.places.get(worker.name) or state.tree.files
            claims[worker.key] = {
                "task": task.id,
                "role": task.role_name,
                "tools": task.role["tools"] + task.tools,
                "owns": state.owns(task) if task.role["writes"] and has_tree else [],
                "strays": authorship.may_put_back(files, task.id),
                "document": str(document) if task.role["drafts"] else own_report if task.by_lead else "",
                "worktrees": worker.worktree.places,
            }
    return {
        "lead": state.lead.session,
        "lead_strays": authorship.may_put_back(state.tree.files, LEAD),
        "seal": state.lead.seal,
        "paused": state.user.paused,
        "ended": bool(state.outcome),
        "protected": state.team["protected"],
        "caches": state.team["caches"],
        "build_output": state.team["build_output"],
        "repositories": list(state.tree.base or state.tree.opening),
        "claims": claims,
        "keys": keys(state, tasks),
    }


def keys(state: State, tasks: Mapping[str, Task]) -> list[str]:
    """The keys of all agents of the run. A teammate in a pane that has no key yet is known by its agent type."""
    found = [worker.key for worker in state.workers() if worker.key and worker.traits.is_agent]
    for worker in state.workers():
        is_unclaimed = worker.traits.has_names and not (worker.key or worker.teammate.dismissed)
        if is_unclaimed and (task := tasks.get(worker.task)) and (task.agent or task.tools):
            found.append(f"type:{(task.agent or 'general-purpose').lower()}")
    return found
