"""Work out what a path is, and give it the checks of its kind."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.config.layers import COMPILED, user_layer
from agent_team.reading.diagnostics import Diagnostic
from agent_team.validate import collection, own
from agent_team.validate.agent import check_agents
from agent_team.validate.hooks import check_hooks_file, check_inline_hooks
from agent_team.validate.json_file import read_json
from agent_team.validate.marketplace import MARKETPLACE, check_marketplace
from agent_team.validate.plan import check_plan
from agent_team.validate.plugin import FOLDERS, MANIFEST, check_components, check_plugin, loaded_paths
from agent_team.validate.repeats import folded
from agent_team.validate.skill import SKILL, check_command, check_skill, check_skills
from agent_team.validate.workflow import check_workflows

_SETTINGS = ("settings.json", "settings.local.json")
# A plugin needs no manifest, so any of these marks one.
_PLUGIN_SIGNS = (MANIFEST, "agents/*.md", "commands/*.md", "hooks/hooks.json", f"skills/*/{SKILL}")


def validate(path: Path) -> list[Diagnostic] | None:
    """The findings by file and line, or None if `path`, which is absolute, is nothing that can be checked."""
    findings = _folder(path) if path.is_dir() else _file(path)
    return None if findings is None else folded(findings)


def _is_claude_folder(folder: Path) -> bool:
    return folder.name == ".claude" or folder == user_layer().folder.parent


def _plugin_around(path: Path) -> Path | None:
    for folder in path.parents:
        if _is_claude_folder(folder):
            break
        if (folder / MANIFEST).exists():
            return folder
    return None


def _folder(folder: Path) -> list[Diagnostic] | None:
    if folder.name == ".claude-plugin" or (folder.name == "templates" and own.is_own_plugin(folder.parent)):
        return _folder(folder.parent)
    if _is_claude_folder(folder):
        return _claude_folder(folder)
    if (folder / MARKETPLACE).exists() or (folder / MANIFEST).exists():
        findings, plugins = check_marketplace(folder) if (folder / MARKETPLACE).exists() else ([], [])
        plugins += [folder] if (folder / MANIFEST).exists() else []
        findings += [finding for root in dict.fromkeys(plugins) for finding in _plugin(root)]
        read = {path for root in plugins for path in loaded_paths(root)}
    elif (folder / ".claude").is_dir():
        findings, read = _project(folder), {folder / SKILL}
    else:
        return _unmarked_folder(folder)
    return findings + collection.not_read(folder, list(collection.loose_files(folder, read)))


def _plugin(root: Path) -> list[Diagnostic]:
    return own.check_own_plugin(root) if own.is_own_plugin(root) else check_plugin(root)


def _claude_folder(folder: Path) -> list[Diagnostic]:
    findings = [finding for name in FOLDERS for finding in check_components(name, [folder / name], None)]
    for name in _SETTINGS:
        findings += _settings(folder / name) if (folder / name).exists() else []
    team = folder / "agent-team"
    return findings + (own.check_customization(team) if team.is_dir() else [])


def _settings(path: Path) -> list[Diagnostic]:
    """Only its hooks are checked."""
    document = read_json(path)
    check_inline_hooks(document, None)
    return document.findings


def _project(folder: Path) -> list[Diagnostic]:
    findings = _claude_folder(folder / ".claude")
    # A project's own agents/ or commands/ may be anything, but a SKILL.md is a skill.
    return findings + (check_skill(folder / SKILL, None) if (folder / SKILL).exists() else [])


def _unmarked_folder(folder: Path) -> list[Diagnostic] | None:
    """A folder with no manifest to say what it is."""
    if (folder / SKILL).exists():
        return check_skills(folder, _plugin_around(folder))
    if own.is_customization(folder):
        return own.check_customization(folder)
    if any(any(folder.glob(sign)) for sign in _PLUGIN_SIGNS):
        return check_plugin(folder) + (_collection(folder, loaded_paths(folder)) or [])
    if folder.name in FOLDERS:
        return check_components(folder.name, [folder], _plugin_around(folder))
    if any(folder.glob(f"*/{SKILL}")):
        return check_skills(folder, _plugin_around(folder)) + (_collection(folder, []) or [])
    for name in ("hooks.json", "plan.json"):
        if (folder / name).exists():
            return _file(folder / name)
    return _collection(folder, [])


def _collection(folder: Path, read: list[Path]) -> list[Diagnostic] | None:
    files = list(collection.loose_files(folder, read))
    return [finding for path in files for finding in _markdown(path)] if files else None


def _file(path: Path) -> list[Diagnostic] | None:
    if path.suffix == ".md":
        return _markdown(path)
    if path.suffix == ".js":
        return check_workflows([path])
    if path.suffix in (".yaml", ".yml", ".j2") or path.name == COMPILED:
        return _team_file(path)
    if path.parent.name == ".claude-plugin":
        return _folder(path.parent)
    if path.name == "hooks.json":
        return check_hooks_file(path, _plugin_around(path))
    if path.name in _SETTINGS:
        return _settings(path)
    return check_plan(path) if path.suffix == ".json" else None


def _markdown(path: Path) -> list[Diagnostic]:
    plugin = _plugin_around(path)
    if path.name.lower() == SKILL.lower():
        return check_skill(path, plugin)
    for folder in path.parents:
        if (folder / SKILL).exists():
            return check_skill(folder / SKILL, plugin)
        if folder.name == "commands":
            return check_command(path, plugin)
        if folder.name == "agents" or folder == plugin:
            break
    return check_agents([path], plugin)


def _team_file(path: Path) -> list[Diagnostic] | None:
    """A spec or a template is checked with its whole team, since it can cause errors in other files."""
    for folder in list(path.parents)[:3]:
        if own.is_own_plugin(folder):
            return _plugin(folder)
    folder = path.parents[1] if path.parent.name in ("roles", "patterns") else path.parent
    if not own.is_customization(folder):
        return None
    return [f for f in own.check_customization(folder) if f.severity == "error" or f.file == str(path)]
