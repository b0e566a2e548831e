"""Whether a customization's rendered files still say what its sources say."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_team.engine.config.layers import Layer, hidden_settings, read_overlay
from agent_team.engine.core.text import digest
from agent_team.errors import TeamError
from agent_team.resources import command, plugin_root

_SOURCE_SUFFIXES = (".yaml", ".yml", ".j2", ".md", ".txt")


def sources(folder: Path) -> dict[str, str]:
    """The text of each file that rendering may read, the same however an editor or git saved it."""
    found = {}
    for path in folder.rglob("*"):
        if path.suffix in _SOURCE_SUFFIXES and not path.name.lower().startswith((".", "readme")):
            name, text = path.relative_to(folder).as_posix().replace(".yml", ".yaml"), _text(path)
            lines = [line.strip() for line in text.splitlines()]
            if any(line and not (name.endswith(".yaml") and line.startswith("#")) for line in lines):
                found[name] = text
    return found


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError as error:
        raise TeamError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def plugin_digests(kinds: Iterable[str]) -> dict[str, str]:
    """A digest of the plugin's templates of each kind: `roles` or `patterns`."""
    return {kind: digest(sources(plugin_root() / "templates" / kind)) for kind in kinds}


def notices(layers: list[Layer]) -> list[str]:
    overlays = [read_overlay(layer) for layer in layers]
    found = [notice for layer, overlay in zip(layers, overlays) for notice in _of_layer(layer, overlay)]
    return found + list(_hidden([overlay for overlay in overlays if overlay]))


def _of_layer(layer: Layer, overlay: dict[str, Any] | None) -> Iterator[str]:
    subject, written = f"The {layer.name} customization in {layer.folder}", sources(layer.folder)
    fix = f"Run /agent-team:customize, or `{command()} render`."
    if overlay is None:
        if written:
            yield f"{subject} was never rendered, so this run does not use it. {fix}"
    elif overlay["sources"] != digest(written):
        yield f"{subject} is stale: it changed after it was rendered, and this run uses the old one. {fix}"
    elif overlay["plugin"] != plugin_digests(overlay["plugin"]):
        yield f"{subject} is stale: it was rendered from another version of the plugin's templates. {fix}"
    elif missing := [str(path) for path in map(layer.agent_file, overlay["agents"]) if not path.is_file()]:
        yield f"{subject} is stale: it lacks {', '.join(missing)}. {fix}"


def _hidden(overlays: list[dict[str, Any]]) -> Iterator[str]:
    for name, keys in hidden_settings(overlays).items():
        # A prompt reaches the worker through its brief, and a model's short name through the spawn.
        model = overlays[0]["roles"][name].get("model", "")
        arrives = ("description", "prompt", "" if "-" in model else "model")
        lost = [key for key in keys if key not in arrives]
        if lost:
            yield (
                f"The project has its own agent for the {name}, which the client loads in place of yours, so "
                f"your {' and '.join(lost)} for it may not apply. To be sure, set that in the project."
            )
