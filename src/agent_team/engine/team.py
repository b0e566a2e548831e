"""The compiled team: what `render` writes and a run reads."""

from __future__ import annotations

import posixpath
from pathlib import Path
from typing import Any, TypedDict, Union, cast

from agent_team.engine import layers, staleness
from agent_team.resources import plugin_root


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


def shipped() -> Team:
    """The plugin's own team, with no customization."""
    return cast(Team, layers.read_compiled(plugin_root() / layers.COMPILED, "Install the plugin again."))


def load(project: Path) -> Team:
    """The team that a run in this project gets: the project's settings over the user's over the plugin's."""
    overlays = [overlay for layer in layers.layers(project) if (overlay := layers.read_overlay(layer))]
    merged = layers.merge(dict(shipped()), overlays)
    for key in ("protected", "tests"):  # people write these as in .gitignore: `/db`, `./db`, `db/`
        merged[key] = [posixpath.normpath(path.strip().lstrip("/")) for path in merged[key] if path.strip()]
    return cast(Team, merged)


def notices(project: Path) -> list[str]:
    """What the user should know about their customization, such as that its rendered files are stale."""
    return staleness.notices(layers.layers(project))
