"""Customization: where its layers are, and how their compiled overlays merge over the plugin's team."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agent_team.engine.core.text import digest
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.resources import command

VERSION = 1
COMPILED = "team.json"
ADDED_UP = ("setup", "trusted_commands", "protected", "caches", "build_output", "tests")
MERGED_BY_KEY = ("limits", "reviews")
AGENT_PREFIX = "agent-team-"
RETIRED_LIMITS = ("long_report_bytes",)


class Layer(NamedTuple):
    name: str
    folder: Path

    @property
    def compiled(self) -> Path:
        return self.folder / COMPILED

    @property
    def agents(self) -> Path:
        return self.folder.parent / "agents"

    def agent_file(self, role: str) -> Path:
        return self.agents / f"{AGENT_PREFIX}{role}.md"


def user_layer() -> Layer:
    return Layer("user", Path(paths.client_folder(), "agent-team"))


def project_layer(project: Path) -> Layer:
    return Layer("project", project / ".claude" / "agent-team")


def layers(project: Path) -> list[Layer]:
    """The layers, the lowest first, whether or not they exist. In the home folder, the two are one."""
    user, local = user_layer(), project_layer(project)
    return [user] if user.folder.resolve() == local.folder.resolve() else [user, local]


def up_to_repository(start: Path) -> Iterator[Path]:
    """`start` and each folder above it, as far as its repository's top."""
    for folder in (start, *start.parents):
        yield folder
        if (folder / ".git").exists():
            return


def find_project(start: Path) -> Path:
    """The nearest customized folder, else `start`."""
    for folder in up_to_repository(start):
        if any(layer.name == "project" and layer.folder.is_dir() for layer in layers(folder)):
            return folder
    return start


def read_compiled(path: Path, fix: str) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise TeamError(f"{path} cannot be read ({error}). {fix}") from None
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise TeamError(
            f"{path} was written by a newer agent-team (format {version}; this one reads {VERSION}). "
            "Update the plugin: `claude plugin update agent-team@agent-team`."
        )
    if version != VERSION:
        raise TeamError(f"{path} is not a compiled team. {fix}")
    return dict(data)


def read_overlay(layer: Layer) -> dict[str, Any] | None:
    """What `render` compiled from a layer, or None if it never has."""
    if not layer.compiled.exists():
        return None
    fix = f"Put any change of yours in the YAML beside it, delete it and run `{command()} render`."
    overlay = read_compiled(layer.compiled, fix)
    if overlay.pop("digest", None) != digest(overlay):
        raise TeamError(f"{layer.compiled} is damaged or was edited by hand. {fix}")
    drop_retired(overlay["settings"])
    return overlay


def drop_retired(settings: object) -> None:
    """Take out the limits of earlier releases, so that a customization which sets one still loads."""
    if isinstance(settings, dict) and isinstance(limits := settings.get("limits"), dict):
        settings["limits"] = {key: value for key, value in limits.items() if key not in RETIRED_LIMITS}


def added_up(below: list[str], above: list[str]) -> list[str]:
    return below + [item for item in above if item not in below]


def merge_settings(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    merged = {**below, **above}
    for key in below.keys() & above.keys():
        if key in ADDED_UP:
            merged[key] = added_up(below[key], above[key])
        elif key in MERGED_BY_KEY:
            merged[key] = {**below[key], **above[key]}
        elif key == "checks":
            merged[key] = list({check["id"]: check for check in below[key] + above[key]}.values())
    return merged


def default_first(patterns: dict[str, Any], default: str) -> dict[str, Any]:
    return dict(sorted(patterns.items(), key=lambda item: (item[0] != default, item[0])))


def merge(team: dict[str, Any], overlays: list[dict[str, Any]]) -> dict[str, Any]:
    for overlay in overlays:
        team = _merge_one(team, overlay)
    for name, hidden in hidden_settings(overlays).items():
        if "prompt" in hidden and name in team["roles"]:
            team["roles"][name] = _with_prompt_in_brief(team["roles"][name])
    return team


def _merge_one(team: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    merged = merge_settings(team, overlay["settings"])
    roles, patterns = dict(team["roles"]), dict(team["patterns"])
    # A change to something that the plugin has since dropped is left out; the run calls the layer stale.
    for name, change in overlay["roles"].items():
        if role := change if name in overlay["added"]["roles"] else roles.get(name):
            roles[name] = _changed_role(role, change)
    for name, change in overlay["patterns"].items():
        if name in overlay["added"]["patterns"] or name in patterns:
            patterns[name] = {**patterns.get(name, {}), **change}
    return {**merged, "roles": roles, "patterns": default_first(patterns, merged["pattern"])}


def _changed_role(role: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    tools = added_up(change.get("tools", role["tools"]), change.get("extra_tools", []))
    chosen = {"model_chosen": True} if "model" in change else {}
    changed = {**role, **chosen, **change, "tools": tools}
    changed.pop("extra_tools", None)
    return changed


def hidden_settings(overlays: list[dict[str, Any]]) -> dict[str, list[str]]:
    """For each role, the user's settings that are lost because the client loads the project's agent file instead."""
    if len(overlays) < 2:
        return {}
    user, project = (overlay["agents"] for overlay in overlays)
    return {
        name: [key for key in keys if key not in project[name] or key == "extra_tools"]
        for name, keys in user.items()
        if name in project
    }


def _with_prompt_in_brief(role: dict[str, Any]) -> dict[str, Any]:
    def filled(part: Any) -> Any:
        if isinstance(part, dict) and part["slot"] == "role":
            return part["before"] + role["prompt"].strip() + part["after"]
        return part

    return {**role, "brief": [filled(part) for part in role["brief"]]}
