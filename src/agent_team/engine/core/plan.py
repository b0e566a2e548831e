"""A plan, as the ledger stores it."""

from __future__ import annotations

from typing import TypedDict

LEAD = "lead"  # as a task's `agent`
INHERIT = "inherit"  # as a task's `model`


class Criterion(TypedDict):
    id: str
    text: str
    check: str
    regression: bool  # it is meant to pass before the work too
    timeout: float
    standing: bool  # the plan's own criteria are not; those from team.yaml and a step's own check are


class CommentReply(TypedDict):
    """A follow-up's answer to one comment."""

    to: str
    text: str
    criterion: str  # shows that the comment is mended; empty if the plan changes nothing for it


class RivalSpec(TypedDict, total=False):
    approach: str
    model: str


# These fields are present only if the plan gives them. A default would change the hash of a plan that is approved.
class _TaskOptions(TypedDict, total=False):
    tools: list[str]
    rivals: list[RivalSpec]
    commit_message: str


class _PlanOptions(TypedDict, total=False):
    branch: str
    commit_message: str
    replies: list[CommentReply]


class TaskSpec(_TaskOptions):
    id: str
    role: str
    objective: str
    owns: list[str]
    after: list[str]
    check: str
    sources: list[str]
    model: str
    agent: str
    files: str
    batch: int
    batches: list[list[str]]


class Plan(_PlanOptions):
    """A plan with its defaults filled in, its globs listed and its branches pinned."""

    pattern: str
    goal: str
    approach: str
    context: str
    risks: list[str]
    criteria: list[Criterion]
    tasks: list[TaskSpec]
    max_rounds: int
    review: str
    tier: str
    isolation: str
    contract: str
    target: dict[str, str] | None
    repositories: list[str]
    setup: list[str]
    budget_tokens: int
