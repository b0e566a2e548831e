"""Hooks, in hooks.json, a manifest or frontmatter: their events, matchers and scripts."""

from __future__ import annotations

import codecs
import os
import re
import warnings
from pathlib import Path
from typing import Any

from agent_team.engine.parsing.schema import Location, choose
from agent_team.reading import client_names
from agent_team.reading.client_names import nearest, unknown_tool
from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import Document
from agent_team.resources import CLIENT_VERSION
from agent_team.validate.hook_command import check_scripts
from agent_team.validate.json_file import entries, read_json
from agent_team.validate.links import missing_file_fix
from agent_team.validate.shape import check_shape


def check_hooks_file(path: Path, plugin: Path | None) -> list[Diagnostic]:
    document = read_json(path)
    if document.broken:
        return document.findings
    if path.read_bytes().startswith(codecs.BOM_UTF8):
        cause = "Claude Code loads no hooks from a file that starts with a byte-order mark."
        document.report(1, cause, "Save it as UTF-8 without one.")
    if document.data.keys() & {"hooks", "modules"}:
        check_shape(document, "claude-hooks")
        _check_events(document, plugin)
        _check_modules(document, path.parent)
    else:
        document.report(1, "The file has no `hooks` key, so it fails to load.", 'Wrap it in {"hooks": ...}.')
    return document.findings


def check_inline_hooks(document: Document, plugin: Path | None) -> None:
    """The `hooks` of frontmatter, settings or a manifest."""
    if isinstance(hooks := document.data.get("hooks"), dict):
        part = Document(document.file, {"hooks": hooks}, document.lines, document.findings)
        check_shape(part, "claude-hooks")
        _check_events(part, plugin)


def _check_modules(document: Document, folder: Path) -> None:
    modules = document.data.get("modules")
    for index, name in enumerate(modules if isinstance(modules, list) else []):
        if isinstance(name, str) and not os.path.isfile(folder / name):
            cause = f"The module `{name}` does not exist."
            document.report(document.line("modules", index), cause, missing_file_fix(folder / name))


def _check_events(document: Document, plugin: Path | None) -> None:
    hooks = document.data.get("hooks")
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        if event not in client_names.EVENTS:
            cause = f"Claude Code {CLIENT_VERSION} has no event `{event}`, so these hooks never run."
            fix = choose(event, sorted(client_names.EVENTS), "Use an event such as `PreToolUse` or `Stop`.")
            document.report(document.line("hooks", event), cause, fix)
        for index, group in entries(groups):
            _check_group(document, ("hooks", event, index), group, plugin)


def _check_group(document: Document, at: Location, group: dict[str, Any], plugin: Path | None) -> None:
    matcher, line = group.get("matcher"), document.line(*at, "matcher")
    if isinstance(matcher, str) and re.fullmatch(r"[\w|, -]*", matcher):
        if at[1] in client_names.TOOL_EVENTS:
            _check_tool_names(document, line, re.findall(r"[\w-]+", matcher))
    elif isinstance(matcher, str) and (problem := _regex_problem(matcher)):
        cause = f"The matcher is not a regular expression ({problem}), so it never matches."
        document.report(line, cause, "Mend it, or list names with `|` between.")
    if plugin:
        for index, handler in entries(group.get("hooks")):
            check_scripts(document, document.line(*at, "hooks", index, "command"), handler, plugin)


def _check_tool_names(document: Document, line: int, tools: list[str]) -> None:
    for tool in tools:
        # A matcher may list a removed tool beside its replacement, since older clients still have it.
        if (fault := unknown_tool(tool)) and not set(tools) & set(client_names.REMOVED_TOOLS.get(tool, ())):
            is_misspelt = tool not in client_names.REMOVED_TOOLS and nearest(tool, client_names.TOOLS)
            cause = f"{fault[0]} The hook never runs for it."
            document.report(line, cause, fault[1], "error" if is_misspelt else "warning")


def _regex_problem(matcher: str) -> str | None:
    """Only the faults that JavaScript, whose dialect this is, shares with Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(matcher)
    except (re.error, OverflowError, RecursionError) as error:
        problem = str(error).partition(" at position")[0]
        is_shared = re.search("unterminated|unbalanced|nothing to repeat|multiple repeat", problem)
        return problem if is_shared and matcher != "*" else None
    return None
