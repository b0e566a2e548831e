"""Check that the client knows the tools and models that an agent or a skill names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agent_team.engine.parsing.schema import Location
from agent_team.reading.client_names import REMOVED_TOOLS, TEAM_TOOLS, tool_of, unknown_model, unknown_tool
from agent_team.reading.diagnostics import Severity
from agent_team.reading.document import Document

_ENTRY = re.compile(r"[^\s,(]+(?:\([^)]*\)?)?")


def listed_tools(document: Document, key: str) -> Iterator[tuple[int, str]]:
    """Each entry of a frontmatter's list of tools, with its line. Commas or spaces separate them."""
    value = document.data.get(key)
    items: dict[Location, object] = {(key,): value}
    if isinstance(value, list):
        items = {(key, index): item for index, item in enumerate(value)}
    for path, item in items.items():
        if isinstance(item, str):
            yield from ((document.line(*path), entry) for entry in _ENTRY.findall(item))


def check_model(document: Document) -> None:
    model = document.data.get("model")
    if isinstance(model, str) and (fault := unknown_model(model)):
        document.report(document.line("model"), *fault)


def check_tools(document: Document, key: str, severity: Severity = "error") -> None:
    """A removed tool does no harm where it is disallowed, or listed with the one that took over its job."""
    entries = list(listed_tools(document, key))
    listed = {tool_of(entry) for _, entry in entries}
    for line, entry in entries:
        if fault := unknown_tool(entry):
            name = tool_of(entry)
            if listed.intersection(REMOVED_TOOLS.get(name, ())):
                document.report(line, fault[0], "Take it out.", "warning")
            elif key.startswith("disallowed") and name in (*REMOVED_TOOLS, *TEAM_TOOLS):
                document.report(line, *fault, "warning")
            else:
                document.report(line, *fault, severity)


def check_prose(document: Document, text: str) -> None:
    """A model that is told to call a removed tool stalls, or acts out the result."""
    for name in ("TeamCreate", "TeamDelete"):
        if (found := re.search(rf"\b{name}\b", text)) and (fault := unknown_tool(name)):
            document.report(text.count("\n", 0, found.start()) + 1, *fault, "warning")
