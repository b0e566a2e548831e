"""Loading the team that a run gets."""

from __future__ import annotations

from pathlib import Path
from typing import cast

from agent_team.engine.config import layers, staleness
from agent_team.engine.core import globs
from agent_team.engine.core.team import Team
from agent_team.resources import plugin_root


def shipped() -> Team:
    """The plugin's own team, with no customization."""
    return cast(Team, layers.read_compiled(plugin_root() / layers.COMPILED, "Install the plugin again."))


def load(project: Path) -> Team:
    """The team that a run in this project gets: the project's settings over the user's over the plugin's."""
    overlays = [overlay for layer in layers.layers(project) if (overlay := layers.read_overlay(layer))]
    merged = layers.merge(dict(shipped()), overlays)
    for key in ("protected", "tests"):
        merged[key] = globs.setting(merged[key], str(project))
    for role in merged["roles"].values():
        if "paths" in role:
            role["paths"] = globs.setting(role["paths"], str(project))
    return cast(Team, merged)


def notices(project: Path) -> list[str]:
    """What the user should know about their customization, such as that its rendered files are stale."""
    return staleness.notices(layers.layers(project))
