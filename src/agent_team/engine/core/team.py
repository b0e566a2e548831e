"""The compiled team: what `render` writes and a run reads."""

from __future__ import annotations

from typing import Any, TypedDict, Union


class Slot(TypedDict):
    """A gap in a brief. `before` and `after` are written only if there is something to fill it with."""

    slot: str
    before: str
    after: str


Segment = Union[str, Slot]


class _RoleOptions(TypedDict, total=False):
    max_turns: int
    paths: list[str]  # it reviews every build that changes one of these
    model_chosen: bool  # by a customization, rather than being the plugin's default


class Role(_RoleOptions):
    description: str
    agent: str
    model: str
    tools: list[str]
    prompt: str
    brief: list[Segment]
    writes: bool  # changes the project's files
    joins: bool  # integrates other builders' work
    drafts: bool  # writes the run's document
    finds: bool  # reports findings
    judges: bool  # gives a verdict on each criterion
    weighs: bool  # decides which of other reviewers' findings stand


class _PatternOptions(TypedDict, total=False):
    leads_to: str


class Pattern(_PatternOptions):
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
    lead_builds: bool
    board: bool
    reviews: dict[str, list[str]]
    limits: dict[str, int]
    checks: list[dict[str, Any]]
    setup: list[str]
    check_wrapper: str
    confine_trials: bool
    trusted_commands: list[str]
    protected: list[str]
    caches: list[str]
    build_output: list[str]
    tests: list[str]
    roles: dict[str, Role]
    patterns: dict[str, Pattern]
