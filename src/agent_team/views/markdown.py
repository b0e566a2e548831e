"""Putting other people's text into Markdown, so that it stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from agent_team.engine.core import text

# An underscore inside a word means nothing, and these files are read raw too.
MARKUP = re.compile(
    r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#(?=#*(?: |$))|^[-+=]|(?<=\d)[.)](?= |$)"
)
# On a forge these notify a person or close an issue, unless they are code.
REFERENCE = re.compile(r"((?:(?<!\w)@[a-zA-Z0-9][\w/-]*|#\d+)+)")


def plain(words: str, width: int | None = None) -> str:
    parts = REFERENCE.split(text.line(words, width))
    return "".join(f"`{part}`" if n % 2 else MARKUP.sub(_escaped, part) for n, part in enumerate(parts))


def _escaped(found: re.Match[str]) -> str:
    is_prose = found[0] in ".)" and not found.string[: found.start()].isdigit()
    return found[0] if is_prose else "\\" + found[0]


def code(words: str) -> str:
    words = text.command(words)
    ticks = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"


def bullets(items: Iterable[str], width: int | None = None) -> str:
    return "\n".join(f"- {plain(item, width)}" for item in items if item.strip())


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = [[plain(cell, 400) for cell in row] for row in rows]
    lines = [headings, ["---"] * len(headings), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def section(heading: str, body: str) -> str:
    return f"## {heading}\n\n{body}" if body else ""


def document(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
