"""Putting other people's text into Markdown, so that it stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from agent_team.engine.core import text
from agent_team.views.layout import Section

# The characters to escape. Those that are harmless where they stand are left, since people read the raw text too.
MARKUP = re.compile(
    r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#(?=#*(?: |$))|^[-+=]|(?<=\d)[.)](?= |$)"
)
# What is written as code: a plain code span, and a mention or an issue's number, which on a forge would notify a
# person or close an issue.
CODE = re.compile(r"((?<![^ (])`[^`|]+`(?![`@#])|(?:(?<!\w)@[a-zA-Z0-9][\w/-]*|#\d+)+)")


def plain(words: str, width: int | None = None) -> str:
    parts = CODE.split(text.line(words, width))
    return "".join(f"`{p.strip('`')}`" if n % 2 else MARKUP.sub(_escaped, p) for n, p in enumerate(parts))


def _escaped(found: re.Match[str]) -> str:
    is_prose = found[0] in ".)" and not found.string[: found.start()].isdigit()
    return found[0] if is_prose else "\\" + found[0]


def code(words: str) -> str:
    words = text.command(words)
    ticks = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"


def bullets(items: Iterable[str], width: int | None = None) -> str:
    return "\n".join(f"- {plain(item, width)}" for item in items if item.strip())


def listed(section: Section, most: int | None = None) -> str:
    """A section's items, without their code: a check's output can hold secrets."""
    items = section.entries[:most]
    lines = [
        f"- {f'**{item.tag}** ' if item.tag else ''}{plain(item.words, 2000)}"
        + "".join(f"\n  - {plain(said, 2000)}" for said in item.more if said)
        for item in items
    ]
    missing = section.left_out + len(section.entries) - len(items)
    return "\n".join([*lines, *([f"- and {missing} more"] if missing else [])])


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = [[plain(cell, 400) for cell in row] for row in rows]
    lines = [headings, ["---"] * len(headings), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def section(heading: str, body: str) -> str:
    return f"## {heading}\n\n{body}" if body else ""


def document(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
