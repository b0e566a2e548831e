"""A plan, as the ledger stores it."""

from __future__ import annotations

from typing import TypedDict


class Criterion(TypedDict):
    id: str
    text: str
    check: str
    regression: bool
    timeout: float
    standing: bool


class TaskSpec(TypedDict):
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


class Plan(TypedDict):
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
