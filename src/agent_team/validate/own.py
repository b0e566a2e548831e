"""This plugin and its customizations: their sources, the team as a whole, and what is rendered."""

from __future__ import annotations

import re
from pathlib import Path

from agent_team.engine.config.layers import COMPILED, Layer, user_layer
from agent_team.engine.config.team import shipped
from agent_team.engine.core import globs
from agent_team.engine.parsing import schema as schemas
from agent_team.engine.plans import plan_project
from agent_team.reading.diagnostics import Diagnostic, Severity
from agent_team.reading.schema import check
from agent_team.render import targets
from agent_team.render.folder import team_file
from agent_team.render.specs import Specs, load_specs
from agent_team.resources import command, plugin_root
from agent_team.validate.json_file import read_json
from agent_team.validate.plugin import check_plugin
from agent_team.validate.workflow import NOT_PARSED


def is_own_plugin(folder: Path) -> bool:
    return team_file(folder / "templates").is_file() and (folder / "templates/roles/_role.md.j2").is_file()


def is_customization(folder: Path) -> bool:
    if folder.name == "agent-team" and (folder.parent.name == ".claude" or folder == user_layer().folder):
        return True
    specs = (path for kind in ("roles", "patterns") for path in folder.glob(f"{kind}/*"))
    return team_file(folder).is_file() or any(path.suffix in (".yaml", ".yml", ".j2") for path in specs)


def check_own_plugin(root: Path) -> list[Diagnostic]:
    """What would be a warning in another plugin is an error here, unless it is about this machine."""
    rendered = [f if f.cause == NOT_PARSED else f._replace(severity="error") for f in check_plugin(root)]
    return _with_stale(targets.for_checkout(root), "error") + rendered + _check_compiled(root / COMPILED)


def check_customization(folder: Path) -> list[Diagnostic]:
    layer = Layer("user" if folder.resolve() == user_layer().folder.resolve() else "project", folder)
    # People validate before they render, so a stale rendered file is only a warning here.
    findings = _with_stale(targets.for_layer(layer), "warning")
    # The user's own patterns are for all projects, so one that matches nothing here is no fault.
    is_in_project = layer.name == "project" and folder.parent.name == ".claude"
    return findings + (_check_globs(folder, folder.parents[1]) if is_in_project else [])


def _check_globs(folder: Path, project: Path) -> list[Diagnostic]:
    specs = load_specs([plugin_root() / "templates", folder])
    written = specs.top.settings
    own = {key: globs.setting(written.get(key, []), str(project)) for key in ("protected", "tests")}
    team = shipped()
    team["protected"], team["tests"] = own["protected"], team["tests"] + own["tests"]
    findings = []
    for key, entry, warning in plan_project.setting_warnings(team, project):
        cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", warning)
        fix = " ".join(advice) or "Check its spelling."
        findings.append(Diagnostic(*specs.where(key, own[key].index(entry)), "warning", cause, fix))
    return findings + _check_role_paths(specs, project)


def _check_role_paths(specs: Specs, project: Path) -> list[Diagnostic]:
    """A misspelt pattern would leave its files without their reviewer, and nobody would notice."""
    findings, files = [], plan_project.files_of(project, [])
    for name, role in specs.top.roles.items():
        for index, pattern in enumerate(globs.setting(role.get("paths", []), str(project))):
            if not any(globs.is_listed(file, [pattern.removeprefix("!")]) for file in files):
                place = specs.where("roles", name, "paths", index)
                cause = f"`{pattern}` in `paths` matches no file."
                findings.append(Diagnostic(*place, "warning", cause, "Check its spelling."))
    return findings


def _with_stale(rendering: targets.Rendering, severity: Severity) -> list[Diagnostic]:
    causes = {"write": "This is not what its source renders.", "remove": "Nothing renders this any more."}
    findings, fix = list(rendering.findings), f"Run `{command()} render`."
    for change in rendering.changes:
        cause = causes[change.action] if change.path.exists() else "This has not been rendered yet."
        findings.append(Diagnostic(str(change.path), 1, severity, cause, fix))
    return findings


def _check_compiled(path: Path) -> list[Diagnostic]:
    if not path.exists():
        return []
    document = read_json(path, with_lines=False)
    if not document.broken:
        check(document, schemas.load("compiled-team"))
    return document.findings
