"""Agents, in a plugin or in .claude/agents/."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from agent_team.engine.parsing import schema as schemas
from agent_team.reading import client_names
from agent_team.reading.diagnostics import Diagnostic, Severity
from agent_team.reading.document import Document
from agent_team.validate import names
from agent_team.validate.frontmatter import read_markdown
from agent_team.validate.hooks import check_inline_hooks
from agent_team.validate.shape import check_shape


def check_agents(paths: Iterable[Path], plugin: Path | None) -> list[Diagnostic]:
    findings: list[Diagnostic] = []
    taken: dict[tuple[Path | None, str], Path] = {}
    for path in paths:
        document = _check_agent(path, plugin)
        name = str(document.data.get("name", path.stem))
        # In a plugin, a subfolder is part of the name.
        first = taken.setdefault((path.parent if plugin else None, name), path)
        if first != path and not document.broken:
            cause = f"{os.path.relpath(first, path.parent)} is named `{name}` too, and only one is loaded."
            document.report(document.line("name"), cause, "Rename one.")
        findings += document.findings
    return findings


def _check_agent(path: Path, plugin: Path | None) -> Document:
    document, body = read_markdown(path, _if_no_frontmatter(path, plugin))
    names.check_prose(document, body)
    if document.broken:
        return document
    if plugin:
        _check_in_plugin(document)
    else:
        _check_in_project(document, body)
    check_shape(document, "agent")
    names.check_model(document)
    _check_tools(document)
    return document


def _if_no_frontmatter(path: Path, plugin: Path | None) -> Severity | None:
    """A plugin loads such a file as an agent with every tool. A project skips it, which suits a README."""
    if path.stem.lower() == "readme":
        return "warning" if plugin else None
    return "error"


def _check_tools(document: Document) -> None:
    names.check_tools(document, "tools")
    names.check_tools(document, "disallowedTools")
    entries = list(names.listed_tools(document, "tools"))
    tools = {client_names.tool_of(entry) for _, entry in entries}
    for line, entry in entries:
        if fault := client_names.misleading_tool(entry):
            document.report(line, *fault)
    has_memory = document.data.get("memory") in schemas.load("agent")["properties"]["memory"]["enum"]
    denied = {entry for _, entry in names.listed_tools(document, "disallowedTools")}
    gained = " and ".join(tool for tool in ("Write", "Edit") if tool not in denied)
    if has_memory and gained and tools and not tools & {*client_names.EDITING_TOOLS, "*"}:
        cause = f"`memory` turns on {gained}, which `tools` leaves out."
        fix = f"Remove `memory`, or list {gained} in `tools` or in `disallowedTools`."
        document.report(document.line("memory"), cause, fix)


def _check_in_plugin(document: Document) -> None:
    if not document.data.get("description"):
        cause = "The agent has no `description`, so the model cannot tell when to use it."
        document.report(1, cause, "Add one.", "warning")
    for key in client_names.IGNORED_IN_PLUGIN_AGENTS:
        if document.data.pop(key, None) is not None:
            fix = "Remove it, or move the agent to .claude/agents/."
            document.report(document.line(key), f"`{key}` is ignored in a plugin's agent.", fix, "warning")


def _check_in_project(document: Document, body: str) -> None:
    for key in ("name", "description"):
        if not document.data.get(key):
            document.report(1, f"The agent has no `{key}`, so it is not loaded.", "Add one.")
    if ":" in str(document.data.get("name")):
        cause = "An agent with a colon in its name is not loaded."
        document.report(document.line("name"), cause, "Use `-` instead.")
    if (at := body.find("${CLAUDE_PLUGIN_ROOT}")) >= 0:
        cause = "`${CLAUDE_PLUGIN_ROOT}` is filled in only in a plugin's agent."
        document.report(body.count("\n", 0, at) + 1, cause, "Give a path from the project.", "warning")
    check_inline_hooks(document, None)
