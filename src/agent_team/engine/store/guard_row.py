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
    strays: list[
        str
    ]  # files that it does not own, but that changed under its commands, so it may put them back
    document: str  # the one file that a drafting role writes, or the lead's report
    worktrees: dict[str, str]


class Rights(TypedDict):
    lead: str
    lead_strays: list[str]
    seal: str
    paused: bool
    ended: bool
    planning: bool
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
            claims[worker.key] = {
                "task": task.id,
                "role": task.role_name,
                "tools": task.role["tools"] + task.tools,
                "owns": state.owns(task) if task.role["writes"] and has_tree else [],
                "strays": authorship.may_put_back(
                    state.tree.places.get(worker.name) or state.tree.files, task.id
                ),
                "document": str(document) if task.role["drafts"] else own_report if task.by_lead else "",
                "worktrees": worker.worktree.places,
            }
    return {
        "lead": state.lead.session,
        "lead_strays": authorship.may_put_back(state.tree.files, LEAD),
        "seal": state.lead.seal,
        "paused": state.user.paused,
        "ended": bool(state.outcome),
        "planning": not state.plan.approved,
        "protected": state.team["protected"],
        "caches": state.team["caches"],
        "build_output": state.team["build_output"],
        "repositories": list(state.tree.base or state.tree.opening),
        "claims": claims,
        "keys": keys(state, tasks),
    }


def keys(state: State, tasks: Mapping[str, Task]) -> list[str]:
    """A teammate in a pane is a session of its own. Until it claims, only its agent's type sets it apart."""
    found = [worker.key for worker in state.workers() if worker.key and worker.traits.is_agent]
    for worker in state.workers():
        if worker.traits.has_names and not (worker.key or worker.teammate.dismissed):
            task = tasks.get(worker.task)
            found += (
                [f"type:{(task.agent or 'general-purpose').lower()}"]
                if task and (task.agent or task.tools)
                else []
            )
    return found
