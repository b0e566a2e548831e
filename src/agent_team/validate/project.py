"""A .claude folder: its agents, skills, commands, workflows, hooks and team."""

from __future__ import annotations

from pathlib import Path

from agent_team.reading.findings import Diagnostic
from agent_team.validate.hooks import check_inline_hooks
from agent_team.validate.json_file import read_json
from agent_team.validate.own import check_customization
from agent_team.validate.plugin import FOLDERS, check_components, files_in

SETTINGS = ("settings.json", "settings.local.json")


def check_claude_folder(folder: Path) -> list[Diagnostic]:
    findings = [finding for name in FOLDERS for finding in check_components(name, [folder / name], None)]
    for path in files_in([folder / name for name in SETTINGS], "*.json"):
        findings += check_settings(path)
    team = folder / "agent-team"
    return findings + (check_customization(team) if team.is_dir() else [])


def check_settings(path: Path) -> list[Diagnostic]:
    """Only its hooks are checked."""
    document = read_json(path)
    check_inline_hooks(document, None)
    return document.findings
