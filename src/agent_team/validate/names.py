"""Names of tools and models, held to what the client knows."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator
from functools import cache

from agent_team.render.findings import Severity, did_you_mean
from agent_team.render.reader import Document, Key
from agent_team.validate import client

_ENTRY = re.compile(r"[^\s,(]+(?:\([^)]*\)?)?")
_MODEL_ID = re.compile(r"claude-(\d[\d.-]*)?(sonnet|opus|haiku|fable|mythos)|^arn:")


def nearest(word: str, known: Collection[str]) -> str | None:
    """The name that `word` is a slip for. Stricter than a suggestion, since it decides on an error."""
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1, cutoff=0.75)
    return by_case[close[0]] if close else None


def listed_tools(document: Document, key: str) -> Iterator[tuple[int, str]]:
    """Each entry of a frontmatter's list of tools, with its line. Commas and spaces both part them."""
    value = document.data.get(key)
    items: dict[tuple[Key, ...], object] = {(key,): value}
    if isinstance(value, list):
        items = {(key, index): item for index, item in enumerate(value)}
    for path, item in items.items():
        if isinstance(item, str):
            yield from ((document.line(*path), entry) for entry in _ENTRY.findall(item))


def tool_of(entry: str) -> str:
    """`Bash` for `Bash(git *)`, and `Agent` for `Task`."""
    name = entry.partition("(")[0].strip()
    return client.TOOL_ALIASES.get(name, name)


@cache
def unknown_tool(entry: str) -> tuple[str, str] | None:
    """The cause and the fix, if the client has no such tool."""
    name = tool_of(entry)
    if name in client.TOOLS or name == "*" or name.startswith("mcp__"):
        return None
    if name in client.TEAM_TOOLS:
        fix = "Take it out: Agent with a `name` starts a teammate, and the client ends the team itself."
        return f"`{name}` was removed from Claude Code.", fix
    if name in client.REMOVED_TOOLS:
        return f"`{name}` was removed from Claude Code.", f"Use `{client.REMOVED_TOOLS[name][0]}` instead."
    fix = did_you_mean(name, sorted(client.TOOLS), "Remove it, or name an MCP tool as `mcp__server__tool`.")
    return f"Claude Code {client.VERSION} has no tool `{name}`.", fix


def false_scope(entry: str) -> tuple[str, str] | None:
    """The cause and the fix, if an agent's entry looks like a limit and is none."""
    if tool_of(entry) != "Bash" or entry.replace(" ", "") in ("Bash", "Bash(*)"):
        return None
    fix = "Write `Bash`, and limit its commands with permission rules or a hook."
    return f"`{entry}` grants all of Bash: an agent's tools cannot be narrowed.", fix


def unknown_model(model: str) -> tuple[str, str, Severity] | None:
    word = model.strip().lower().removesuffix("[1m]")
    if not word or word in client.MODELS or _MODEL_ID.search(word):
        return None
    fix = did_you_mean(word, client.MODELS, "Use `sonnet`, `opus`, `haiku`, `inherit` or a model's full id.")
    if re.fullmatch(r"\S*[\d/:]\S*", word) and not nearest(word, client.MODELS):
        return f"`{model}` is not a Claude model, so it works only if a gateway serves it.", fix, "warning"
    return f"There is no model `{model}`, so every request for it fails.", fix, "error"


def check_model(document: Document) -> None:
    model = document.data.get("model")
    if isinstance(model, str) and (fault := unknown_model(model)):
        document.report(document.line("model"), *fault)


def check_tools(document: Document, key: str, severity: Severity, removed: Severity | None = None) -> None:
    """A removed tool does no harm where the one that took over its job is listed too."""
    entries = list(listed_tools(document, key))
    listed = {tool_of(entry) for _, entry in entries}
    for line, entry in entries:
        if fault := unknown_tool(entry):
            name = tool_of(entry)
            if listed.intersection(client.REMOVED_TOOLS.get(name, ())):
                document.report(line, fault[0], "Take it out.", "warning")
            elif removed and name in (*client.REMOVED_TOOLS, *client.TEAM_TOOLS):
                document.report(line, *fault, removed)
            else:
                document.report(line, *fault, severity)


def check_prose(document: Document, text: str) -> None:
    """A model that is told to call a removed tool stalls, or acts out the result."""
    for name in ("TeamCreate", "TeamDelete"):
        if (found := re.search(rf"\b{name}\b", text)) and (fault := unknown_tool(name)):
            document.report(text.count("\n", 0, found.start()) + 1, *fault, "warning")
