"""A customization's rendered files: its agents, and the overlay that a run merges over the plugin's team.

A layer is compiled over the plugin alone. So a project's files hold nothing of the user's, and an overlay
holds only what its layer changes: a plugin update still arrives for the rest.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from agent_team.engine.config import staleness
from agent_team.engine.config.layers import AGENT_PREFIX, VERSION, Layer, read_overlay
from agent_team.engine.core.team import Team
from agent_team.engine.core.text import digest
from agent_team.errors import TeamError
from agent_team.render import formats
from agent_team.render.folder import KINDS
from agent_team.render.specs import Specs

_IN_AGENT_FILE = ("description", "model", "tools", "extra_tools", "max_turns", "prompt")
_STAMP = "# Rendered by agent-team ({}). Edit the files in ../agent-team instead.\n"


def layer_files(layer: Layer, specs: Specs, team: Team, base: Team) -> dict[Path, str]:
    written = staleness.sources(layer.folder)
    if not written:
        return {}
    overlay = _overlay(specs, team, base)
    overlay["sources"] = digest(written)
    overlay["plugin"] = staleness.plugin_digests(kind for kind in KINDS if overlay[kind])
    files = {layer.compiled: formats.json_text({**overlay, "digest": digest(overlay)})}
    for name in overlay["agents"]:
        is_chosen = "model" in specs.top.roles.get(name, {})
        text = formats.agent(AGENT_PREFIX + name, {**team["roles"][name], "model_chosen": is_chosen})
        files[layer.agent_file(name)] = _stamped(layer.agent_file(name), text)
    return files


def _overlay(specs: Specs, team: Team, base: Team) -> dict[str, Any]:
    roles, agents, patterns = {}, {}, {}
    for name, role in team["roles"].items():
        said = specs.top.roles.get(name, {})
        change = _change(dict(role), base["roles"].get(name), said)
        if name not in base["roles"]:
            change["model_chosen"] = "model" in said
        elif said.get("extra_tools") and "tools" not in said:
            # Only the addition is kept, so that the rest of the list follows the plugin's updates.
            change.pop("tools", None)
            change["extra_tools"] = said["extra_tools"]
        if keys := [key for key in _IN_AGENT_FILE if key in change]:
            agents[name], change["agent"] = keys, AGENT_PREFIX + name
        if change:
            roles[name] = change
    for name, pattern in team["patterns"].items():
        if change := _change(dict(pattern), base["patterns"].get(name), specs.top.patterns.get(name, {})):
            patterns[name] = change
    return {
        "version": VERSION,
        "settings": specs.top.settings,
        "roles": roles,
        "patterns": patterns,
        "added": {
            "roles": [name for name in roles if name not in base["roles"]],
            "patterns": [name for name in patterns if name not in base["patterns"]],
        },
        "agents": agents,
    }


def _change(new: dict[str, Any], old: Any, said: dict[str, Any]) -> dict[str, Any]:
    # A value that the layer sets is kept even if it equals the default, since it may override the user's layer.
    return {key: value for key, value in new.items() if not old or key in said or value != old.get(key)}


def _stamped(path: Path, text: str) -> str:
    """Add the file's own digest as a comment, so that a later render can tell whether it was edited."""
    return text.replace("---\n", "---\n" + _STAMP.format(digest([path.name, text])), 1)


def untouched_files(layer: Layer) -> list[Path]:
    """The files that rendering this layer wrote, and that nobody has edited since."""
    found = [path for path in layer.agents.glob(f"{AGENT_PREFIX}*.md") if _is_untouched(path)]
    try:
        return [*found, layer.compiled] if read_overlay(layer) else found
    except TeamError:
        return found


def _is_untouched(path: Path) -> bool:
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    lines = text.splitlines(keepends=True)
    return text.startswith("---\n") and text == _stamped(path, "".join(lines[:1] + lines[2:]))


def edited_orphans(layer: Layer, known: set[Path]) -> list[Path]:
    """Agents that were rendered once and are no longer, but hold somebody's edit."""
    paths = (path for path in sorted(layer.agents.glob(f"{AGENT_PREFIX}*.md")) if path not in known)
    return [path for path in paths if path.is_file() and _STAMP.split("{")[0].encode() in path.read_bytes()]
