"""A plan file: the engine's own faults, each with its line."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.config import team
from agent_team.engine.config.layers import find_project, project_layer
from agent_team.engine.plans import plan_file
from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import read_text
from agent_team.validate.json_file import locate


def check_plan(path: Path) -> list[Diagnostic]:
    findings: list[Diagnostic] = []
    text = read_text(path, findings, plan_file.MAX_BYTES)
    if text is None:
        return findings
    # Only a plan in a run's folder is known to be about a project's files.
    project = next((folder.parent for folder in path.parents if folder.name == ".agent-team"), None)
    _, faults = plan_file.read(text.encode(), team.load(project or _project_of(path)), project)
    if not faults:
        return []
    document = locate(plan_file.plain(text), str(path))
    # The engine stops at a duplicate key and cannot say where it is.
    if document.findings and faults[0].line is None:
        return document.findings
    for fault in faults:
        cause = f"{fault.place}: {fault.cause}" if fault.path else fault.cause
        document.report(fault.line or document.line(*fault.path), cause, fault.fix)
    return document.findings


def _project_of(path: Path) -> Path:
    around = find_project(path.parent)
    return around if project_layer(around).folder.is_dir() else find_project(Path.cwd())
