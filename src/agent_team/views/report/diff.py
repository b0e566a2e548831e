"""A patch, file by file."""

from __future__ import annotations

import re

from agent_team.engine.core import text
from agent_team.views.report.markup import Html, fold, tag

# A browser slows down with an element for each line.
MOST_LINES = 6000
UNFOLDED_LINES = 120
UNFOLDED_FILES = 12
TONES = {"+": "added", "-": "removed", "@": "hunk"}


def render(patch: str, file: str) -> list[Html]:
    parts, room = [], MOST_LINES
    for index, chunk in enumerate(re.split("^diff --git ", patch, flags=re.M)[1:]):
        lines = chunk.removesuffix("\n").split("\n")
        first = next((n for n, line in enumerate(lines) if line.startswith("@@")), len(lines))
        head, body = lines[:first], lines[first:]
        counts = [
            tag("span.count.good", f"+{sum(line.startswith('+') for line in body)}"),
            tag("span.count.bad", f"-{sum(line.startswith('-') for line in body)}"),
        ]
        notes = [line for line in head[1:] if not line.startswith(("index ", "--- ", "+++ "))]
        shown = [tag("span.hunk", line) for line in notes] + [coloured(line) for line in body[:room]]
        if len(body) > room:
            shown.append(tag("span.hunk", f"{text.count(len(body) - room, 'more line')} in {file}"))
        room = max(0, room - len(body))
        unfolded = len(body) <= UNFOLDED_LINES and index < UNFOLDED_FILES
        parts.append(fold([tag("code", _name(head)), counts], tag("pre.diff", shown), unfolded))
    return parts


def _name(head: list[str]) -> str:
    for line in head:
        if line.startswith("rename to "):
            return line.removeprefix("rename to ")
    # Both sides have the same name, which may hold spaces.
    return head[0][len(head[0]) // 2 + 1 :].strip('"').removeprefix("b/")


def coloured(line: str) -> Html:
    cut = line.removesuffix("\r") if len(line) <= 2000 else line[:2000] + "…"
    return tag(f"span.{TONES.get(line[:1], '')}", cut or " ")
