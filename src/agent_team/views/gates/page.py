"""A gate's text, before it is laid out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from agent_team.views.layout import NOTHING, Item, Section


class Recap(NamedTuple):
    """A part of the question: `whole` if there is room, and else `short`."""

    short: Item
    whole: Section = NOTHING


class Page(NamedTuple):
    question: str
    goal: str
    sections: list[Section]
    recap: list[Recap]  # what the question repeats, the most important last


def line(words: str) -> Recap:
    return Recap(Item(words))


def repeated(*sections: Section) -> list[Recap]:
    return [Recap(Item(section.short), section) for section in sections if section.entries]


def above(sections: Iterable[Section]) -> Recap:
    """Counts what is only in the whole text, so that the user knows whether to scroll."""
    counts = ", ".join(section.short for section in sections if section.entries and section.short)
    return line(f"Above (PgUp): {counts}." if counts else "")
