"""Anybody's plugin: its manifest, and every component that the client would load."""

from __future__ import annotations

import os
from pathlib import Path

from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import Document
from agent_team.validate.agent import check_agents
from agent_team.validate.hooks import check_hooks_file, check_inline_hooks
from agent_team.validate.json_file import read_json
from agent_team.validate.links import missing_file_fix
from agent_team.validate.shape import check_shape
from agent_team.validate.skill import NEVER_LOADED, SKILL, check_command, check_skills
from agent_team.validate.workflow import check_workflows

MANIFEST = ".claude-plugin/plugin.json"
FOLDERS = ("agents", "commands", "skills", "workflows")
COMPONENTS = (*FOLDERS, "hooks")


def check_plugin(root: Path) -> list[Diagnostic]:
    manifest = _read_manifest(root)
    places = _places(root, manifest)
    findings = manifest.findings + _misplaced(root, manifest)
    for kind in FOLDERS:
        findings += check_components(kind, places[kind], root)
    for path in files_in(places["hooks"], "hooks.json"):
        findings += check_hooks_file(path, root)
    for path in files_in([root / ".mcp.json", root / ".lsp.json"], "*.json"):
        findings += read_json(path).findings
    return findings


def check_components(kind: str, places: list[Path], plugin: Path | None) -> list[Diagnostic]:
    """One of `FOLDERS`, in a plugin or in a .claude folder."""
    if kind == "agents":
        return check_agents(files_in(places, "*.md"), plugin)
    if kind == "commands":
        return [finding for path in files_in(places, "*.md") for finding in check_command(path, plugin)]
    return check_workflows(files_in(places, "*.js")) if kind == "workflows" else _check_skills(plugin, places)


def loaded_paths(root: Path) -> list[Path]:
    return [path for paths in _places(root, _read_manifest(root)).values() for path in paths]


def _places(root: Path, manifest: Document) -> dict[str, list[Path]]:
    """Where each kind of component is. Listed skills and hooks add to the usual place; others replace it."""
    listed = {key: _listed_paths(manifest, key, root) for key in (*COMPONENTS, "outputStyles")}
    skills = root if (root / SKILL).exists() and not (root / "skills").is_dir() else root / "skills"
    return {
        **{key: paths if key in manifest.data else [root / key] for key, paths in listed.items()},
        "hooks": [root / "hooks/hooks.json", *listed["hooks"]],
        "skills": list(dict.fromkeys([skills, *listed["skills"]])),
    }


def files_in(places: list[Path], pattern: str) -> list[Path]:
    found: list[Path] = []
    for place in filter(Path.exists, places):
        found += sorted(place.rglob(pattern)) if place.is_dir() else [place]
    return list(dict.fromkeys(found))


def _read_manifest(root: Path) -> Document:
    if not (root / MANIFEST).exists():
        return Document(str(root / MANIFEST), {})
    manifest = read_json(root / MANIFEST)
    check_shape(manifest, "plugin")
    check_inline_hooks(manifest, root)
    return manifest


def _listed_paths(manifest: Document, key: str, root: Path) -> list[Path]:
    value = manifest.data.get(key)
    items = value if isinstance(value, list) else [value]
    paths = (
        path_inside(root, item, manifest, manifest.line(key, index))
        for index, item in enumerate(items)
        if isinstance(item, str)
    )
    return [path for path in paths if path]


def path_inside(root: Path, written: str, manifest: Document, line: int) -> Path | None:
    """The path that a manifest names, or None and a finding."""
    if os.path.isabs(written) or os.path.normpath(written).split(os.sep)[0] == "..":
        manifest.report(line, f"`{written}` is outside this folder, so it is refused.", "Move it inside.")
    elif not os.path.exists(root / written):
        manifest.report(line, f"`{written}` does not exist.", missing_file_fix(root / written))
    else:
        return root / written
    return None


def _check_skills(plugin: Path | None, folders: list[Path]) -> list[Diagnostic]:
    findings = [finding for folder in folders for finding in check_skills(folder, plugin)]
    # A skill that lies too deep for one folder may be reached through another.
    reached = {str(path) for folder in folders for path in (folder / SKILL, *folder.glob(f"*/{SKILL}"))}
    return [finding for finding in findings if finding.cause != NEVER_LOADED or finding.file not in reached]


def _misplaced(root: Path, manifest: Document) -> list[Diagnostic]:
    cause = "Components inside .claude-plugin/ are not loaded."
    fix = "Move the folder up to the plugin's root."
    inside = (root / ".claude-plugin" / name for name in COMPONENTS if name not in manifest.data)
    return [Diagnostic(str(path), 1, "error", cause, fix) for path in inside if path.is_dir()]
