"""A gate's text, before it is laid out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from agent_team.views.layout import Section


class Page(NamedTuple):
    question: str
    goal: str
    sections: list[Section]
    # What the question repeats, the most important last. Each is whole if there is room, and else its `short`.
    recap: list[Section]


def line(words: str) -> Section:
    """For a recap: something that has only a short form."""
    return Section("", [], short=words)


def above(sections: Iterable[Section]) -> Section:
    """Counts what is only in the whole text, so that the user knows whether to scroll."""
    counts = ", ".join(section.short for section in sections if section.entries and section.short)
    return line(f"Above (PgUp): {counts}." if counts else "")
