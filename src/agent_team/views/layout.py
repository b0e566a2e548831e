"""Headed lists as plain text. What does not fit is left out whole, and said to be: no sentence is ever cut."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from agent_team.engine.core import text

# How much room a section may claim when not everything fits.
BACKGROUND, NEWS, ALARM = 1, 4, 40
TAG_COLUMN = 12


class Item(NamedTuple):
    words: str
    tag: str = ""  # in place of a dash
    more: Sequence[str] = ()  # sentences under it
    code: Sequence[str] = ()  # lines under those, exactly as they are
    is_code: bool = False


class Section(NamedTuple):
    heading: str
    items: Sequence[Item | str]
    weight: int = NEWS
    short: str = ""  # stands for all of it where there is room for one line

    @property
    def entries(self) -> list[Item]:
        items = (Item(item) if isinstance(item, str) else item for item in self.items)
        return [item for item in items if item.words.strip()]


NOTHING = Section("", [])


def counted(heading: str, items: Sequence[Item | str], noun: str, weight: int = NEWS) -> Section:
    return Section(heading, items, weight, text.count(len(items), noun))


def files_alarm(heading: str, names: list[str]) -> Section:
    return Section(heading, [", ".join(names)], ALARM, f"{heading}: {text.some(names, 3)}")


def size(words: str) -> int:
    """As the client counts."""
    return len(words.encode("utf-16-le")) // 2


def wrap(words: str, width: int | None, first: str = "", rest: str = "  ") -> list[str]:
    """Other people's text starts no line of its own, so it cannot pose as a heading. Paths stay in one piece."""
    flat = text.line(words)
    if not width:
        return [first + flat]
    return textwrap.TextWrapper(width, first, rest, break_long_words=False, break_on_hyphens=False).wrap(flat)


def wrap_between(words: str, joint: str, width: int | None) -> list[str]:
    """Breaks only at `joint`."""
    first, *parts = words.split(joint)
    wrapped = [first]
    for part in parts:
        if width and len(wrapped[-1] + joint + part) > width:
            wrapped.append(f"  {joint}{part}")
        else:
            wrapped[-1] += joint + part
    return wrapped


def rows(lines: Sequence[str], width: int) -> int:
    """How many a terminal needs for them."""
    return sum(len(textwrap.wrap(line, width, break_on_hyphens=False)) or 1 for line in lines)


def lines(section: Section, width: int | None = None, left_out: str = "") -> list[str]:
    items = section.entries
    if not items:
        return wrap(left_out, width, f"{section.heading}: ") if left_out else []
    if not section.heading:
        return [line for item in items for line in bare(item, width)]
    if items == [Item(items[0].words)] and not left_out:
        return wrap(items[0].words, width, f"{section.heading}: ")
    column = max(len(item.tag or "-") for item in items)
    listed = [line for item in items for line in _item(item, column, width)]
    return [*wrap(f"{section.heading}:", width), *listed, *(wrap(left_out, width, "  ") if left_out else [])]


def bare(item: Item, width: int | None) -> list[str]:
    """Under no heading."""
    first = item.tag and item.tag.ljust(TAG_COLUMN)
    return wrap(item.words, width, first, " " * (len(first) or 2)) if item.words else []


def _item(item: Item, column: int, width: int | None) -> list[str]:
    first = f"  {(item.tag or '-').ljust(column)}{' ' if item.is_code or column == 1 else '  '}"
    under = " " * len(first)
    return [
        *([first + text.command(item.words)] if item.is_code else wrap(item.words, width, first, under)),
        *(line for words in item.more if words.strip() for line in wrap(words, width, under, under)),
        *(f"{under}  {text.command('|' + line.expandtabs(4))[1:]}" for line in item.code),
    ]


def render(sections: Sequence[Section], width: int | None = None, most: int = 0, rest: str = "") -> str:
    """In at most `most` characters, if that is given. `rest` is where to read what is left out."""
    kept = [section.entries for section in sections]
    sizes = [[size("\n".join(_item(item, 1, width))) for item in items] for items in kept] if most else []
    while True:
        blocks = [_block(section, items, width, rest) for section, items in zip(sections, kept)]
        whole = _spaced([block for block in blocks if block])
        over = size(whole) - most if most else 0
        if over <= 0 or not any(kept):
            return whole
        while over > 0 and any(kept):
            # Every list has its worst first, so it gives way from its end.
            longest = max(range(len(kept)), key=lambda n: sum(sizes[n]) / sections[n].weight)
            kept[longest].pop()
            over -= sizes[longest].pop() * 2


def _block(section: Section, kept: list[Item], width: int | None, rest: str) -> list[str]:
    missing = len(section.entries) - len(kept)
    said = f"… and {missing} more in {rest}" if kept else f"{f'all {missing} ' * (missing > 1)}in {rest}"
    return lines(section._replace(items=kept), width, said if missing else "")


def _spaced(blocks: list[list[str]]) -> str:
    """Short facts stand together, and anything longer has air around it."""
    spaced: list[str] = []
    for before, block in zip([None, *blocks], blocks):
        spaced += ["", *block] if before and len(before) + len(block) > 2 else block
    return "\n".join(spaced)


def columns(table: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines, without the columns that are empty."""
    widths = [max(map(len, column)) for column in zip(*table)]
    padded = ([cell.ljust(width) for cell, width in zip(row, widths) if width] for row in table)
    return [f"  {'  '.join(cells)}".rstrip() for cells in padded]


def capped(items: list[str], most: int | None, prefix: str = "") -> list[str]:
    """The first `most`, and a line that counts the rest."""
    if most is None or len(items) <= most:
        return items
    return [*items[:most], f"{prefix}and {len(items) - most} more"]


def flat(item: Item) -> str:
    """On one line, for where there is no layout."""
    return " ".join([*([f"{item.tag}:"] if item.tag else []), item.words, *item.more])
