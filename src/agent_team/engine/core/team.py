"""The compiled team: what `render` writes and a run reads."""

from __future__ import annotations

from typing import Any, TypedDict, Union


class Slot(TypedDict):
    """A gap in a brief. `before` and `after` are written only if there is something to fill it with."""

    slot: str
    before: str
    after: str


Segment = Union[str, Slot]


class _RoleLimits(TypedDict, total=False):
    max_turns: int


class Role(_RoleLimits):
    description: str
    agent: str
    model: str
    tools: list[str]
    prompt: str
    brief: list[Segment]
    writes: bool
    joins: bool
    drafts: bool
    finds: bool
    judges: bool
    weighs: bool


class Pattern(TypedDict):
    description: str
    diff: bool
    stages: list[dict[str, Any]]
    playbook: str


class Team(TypedDict):
    version: int
    pattern: str
    review: str
    tier: str
    max_rounds: int
    reviews: dict[str, list[str]]
    limits: dict[str, int]
    checks: list[dict[str, Any]]
    setup: list[str]
    check_wrapper: str
    protected: list[str]
    caches: list[str]
    tests: list[str]
    roles: dict[str, Role]
    patterns: dict[str, Pattern]
