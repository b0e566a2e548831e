"""What rendering would change in a checkout of the plugin, in a customization, or in a new folder."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from agent_team.engine.config.layers import Layer
from agent_team.engine.config.team import shipped
from agent_team.engine.core.team import Team
from agent_team.reading.diagnostics import Diagnostic, has_errors
from agent_team.reading.document import Document
from agent_team.render import bundle, overlay
from agent_team.render.compiler import compile_team
from agent_team.render.folder import local_paths
from agent_team.render.output import FileChange, plan_changes
from agent_team.render.plugin import RENDERED, plugin_files
from agent_team.render.specs import Specs, load_specs
from agent_team.render.team_rules import check_team
from agent_team.resources import plugin_root


class Rendering(NamedTuple):
    """The files that a render would write or remove. There are none if a finding is an error."""

    changes: list[FileChange]
    findings: list[Diagnostic]


def _checked(specs: Specs) -> Team:
    check_team(specs)
    return compile_team(specs)


def _plugin(root: Path) -> tuple[dict[str, bytes], list[Diagnostic]]:
    specs = load_specs([root / "templates"])
    files = plugin_files(specs, _checked(specs))
    return {name: text.encode() for name, text in files.items()}, specs.findings


def _rendering(wanted: dict[Path, bytes], ours: list[Path], findings: list[Diagnostic]) -> Rendering:
    changes = [] if has_errors(findings) else plan_changes(wanted, ours, findings)
    # `plan_changes` adds an error for each file that was edited by hand.
    return Rendering([] if has_errors(findings) else changes, findings)


def for_checkout(root: Path) -> Rendering:
    if (root / bundle.MANIFEST).exists():
        return for_folder(root, root)
    files, findings = _plugin(root)
    # In the plugin's source any rendered file may be replaced, even an edited one: git has its history.
    ours = [path for pattern in RENDERED for path in root.glob(pattern)]
    return _rendering({root / name: content for name, content in files.items()}, ours, findings)


def for_folder(root: Path, folder: Path) -> Rendering:
    rendered, findings = _plugin(root)
    files = {**bundle.copied_files(root), **rendered}
    files[bundle.MANIFEST] = bundle.manifest(files)
    wanted = {folder / name: content for name, content in files.items()}
    return _rendering(wanted, bundle.untouched_files(folder), findings)


def check_layer(layer: Layer, drafts: dict[Path, Document] | None = None) -> tuple[Specs, Team]:
    specs = load_specs([plugin_root() / "templates", layer.folder], drafts)
    if layer.name == "project":
        specs.findings += local_paths(layer.folder)
    return specs, _checked(specs)


def for_layer(layer: Layer) -> Rendering:
    files: dict[Path, str] = {}
    findings: list[Diagnostic] = []
    if layer.folder.is_dir():
        specs, team = check_layer(layer)
        findings = specs.findings
        if has_errors(findings):
            return Rendering([], findings)
        files = overlay.layer_files(layer, specs, team, shipped())
    ours = overlay.untouched_files(layer)
    for path in overlay.edited_orphans(layer, {*files, *ours}):
        cause = "This agent is no longer rendered, but was edited by hand, so it is kept."
        findings.append(Diagnostic(str(path), 1, "warning", cause, "Delete it if you do not need it."))
    if layer.compiled.exists() and layer.compiled not in (*files, *ours):
        cause = "This file was edited by hand or is not agent-team's, and every run would try to read it."
        fix = "Put settings in team.yaml; delete it."
        findings.append(Diagnostic(str(layer.compiled), 1, "error", cause, fix))
    return _rendering({path: text.encode() for path, text in files.items()}, ours, findings)
