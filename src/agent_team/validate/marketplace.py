"""A marketplace's manifest, and the plugins that it keeps beside it."""

from __future__ import annotations

from pathlib import Path

from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import Document
from agent_team.validate.json_file import entries, read_json
from agent_team.validate.plugin import path_inside
from agent_team.validate.shape import check_shape

MARKETPLACE = ".claude-plugin/marketplace.json"


def check_marketplace(root: Path) -> tuple[list[Diagnostic], list[Path]]:
    """The findings, and the folders of the plugins."""
    manifest = read_json(root / MARKETPLACE)
    check_shape(manifest, "marketplace")
    folders, taken = [], set()
    for index, entry in entries(manifest.data.get("plugins")):
        name, source = entry.get("name"), entry.get("source")
        if isinstance(name, str):
            if name in taken:
                line = manifest.line("plugins", index, "name")
                manifest.report(line, f"Two plugins are named `{name}`.", "Rename or remove one.")
            taken.add(name)
        if isinstance(source, str):
            folders.append(_folder(root, source, manifest, manifest.line("plugins", index, "source")))
    return manifest.findings, [folder for folder in folders if folder]


def _folder(root: Path, source: str, manifest: Document, line: int) -> Path | None:
    if source == "." or source.startswith("./"):
        return path_inside(root, source, manifest, line)
    metadata = manifest.data.get("metadata")
    if isinstance(metadata, dict) and "pluginRoot" in metadata:
        return path_inside(root, f"{metadata['pluginRoot']}/{source}", manifest, line)
    fix = "Start a path with `./`, and give a repository as an object with a `source` of its own."
    manifest.report(line, f"`{source}` is not a source that Claude Code can install from.", fix)
    return None
