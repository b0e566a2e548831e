"""Headed lists as plain text, and how they are made to fit a limit. Whatever is left out is counted."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from agent_team.engine.core import text

# A section's weight: how much room it may claim when not everything fits.
BACKGROUND, NEWS, MAIN, ALARM = 1, 4, 12, 40
VITAL = 120  # a question shows such items whole if it can, before it lengthens any other


class Item(NamedTuple):
    words: str
    tag: str = ""  # in place of a dash
    more: Sequence[str] = ()  # sentences under it
    code: Sequence[str] = ()  # lines under those, exactly as they are
    is_code: bool = False  # a command, which is never wrapped or shortened
    rows: int = 0  # if given, the words are shortened to this many lines


class Section(NamedTuple):
    heading: str
    items: Sequence[Item | str]
    weight: int = NEWS
    short: str = ""  # the whole section as one line, for where there is little room
    left_out: int = 0  # items that did not fit

    @property
    def entries(self) -> list[Item]:
        items = (Item(item) if isinstance(item, str) else item for item in self.items)
        return [item for item in items if item.words.strip()]

    def in_brief(self, rows: int = 1) -> Section:
        return self._replace(items=[Item(self.short, rows=rows)])


NOTHING = Section("", [])


def present(sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if section.entries]


def size(words: str) -> int:
    """The length as the client counts it, in UTF-16 units."""
    return len(words.encode("utf-16-le")) // 2


def first_sentence(words: str) -> str:
    """A first sentence of under 40 characters is returned with the next."""
    found = re.match(r".{40,}?(?<!e\.g)(?<!i\.e)(?<!\.)[.!?](?= )", text.line(words))
    return found[0] if found else text.line(words)


@lru_cache(maxsize=1024)  # Fitting lays out the same items many times. No caller changes the list.
def wrap(words: str, width: int | None, first: str = "", rest: str = "  ", rows: int = 0) -> list[str]:
    """Later lines are indented, so that other people's text cannot pose as a heading. Paths stay in one piece."""
    flat = text.line(words)
    if not width:
        return [first + flat]
    if not rows:
        wrapper = textwrap.TextWrapper(width, first, rest, break_long_words=False, break_on_hyphens=False)
        return wrapper.wrap(flat)
    if any(unicodedata.east_asian_width(letter) in "WF" for letter in flat[: rows * width]):
        width = (width + len(first)) // 2  # such a letter takes two columns
    wrapped = textwrap.TextWrapper(width, first, rest, break_on_hyphens=False).wrap(
        flat[: (rows + 2) * width]
    )
    if len(wrapped) > rows:
        last = wrapped[rows - 1]
        if len(last) < width - 16:  # A long word such as a path comes next, so show its start.
            last += f" {wrapped[rows].lstrip()}"
        elif len(last) == width and " " in last[-16:]:  # Drop a word, to make room for the ellipsis.
            last = last.rpartition(" ")[0]
        wrapped[rows - 1 :] = [last[: width - 1].rstrip(" ,;:") + "…"]
    return wrapped


def lines(section: Section, width: int | None = None, rest: str = "") -> list[str]:
    """`rest` says where to read the items that are left out."""
    items, heading = section.entries, text.line(section.heading)
    if not items:
        return wrap(f"{section.left_out} {rest}", width, f"{heading}: ") if section.left_out else []
    words, rows = items[0].words, items[0].rows
    if items == [Item(words, rows=rows)] and not section.left_out:
        return wrap(f"{heading}: {words}" if heading else words, width, rows=rows)
    column = max(len(item.tag or "-") for item in items)
    listed = [line for item in items for line in _item(item, column, width)]
    more = [f"  … and {section.left_out} more {rest}".rstrip()] if section.left_out else []
    return [*(wrap(f"{heading}:", width) if heading else []), *listed, *more]


def _item(item: Item, column: int, width: int | None) -> list[str]:
    first = f"  {(item.tag or '-').ljust(column)}{' ' if item.is_code or column == 1 else '  '}"
    under = " " * len(first)
    words = wrap(item.words, width, first, under, item.rows)
    return [
        *([first + text.command(item.words)] if item.is_code else words),
        *(line for said in item.more if said.strip() for line in wrap(said, width, under, under)),
        # The bar keeps the line's own indentation from being stripped.
        *(f"{under}  {text.command('|' + line.expandtabs(4))[1:]}" for line in item.code),
    ]


def render(sections: Sequence[Section], width: int | None = None, rest: str = "") -> str:
    """One-line sections stand together, and longer ones have a blank line around them."""
    blocks = [block for section in sections if (block := lines(section, width, rest))]
    spaced: list[str] = []
    for before, block in zip([None, *blocks], blocks):
        spaced += ["", *block] if before and len(before) + len(block) > 2 else block
    return "\n".join(spaced)


def _length(item: Item) -> int:
    return sum(map(len, [item.words, *item.more, *item.code]))


def fitted(
    sections: Sequence[Section], fits: Callable[[list[Section]], bool], cost: Callable[[Item], int] = _length
) -> list[Section]:
    """Drop items from the sections' ends until they fit. Each section keeps a share in proportion to its weight."""
    shares = [[total / part.weight for total in accumulate(map(cost, part.entries))] for part in sections]

    def up_to(limit: float) -> list[Section]:
        kept = (sum(share <= limit for share in own) for own in shares)
        return [s._replace(items=s.entries[:n], left_out=len(s.entries) - n) for s, n in zip(sections, kept)]

    limits = sorted({0, *(share for own in shares for share in own)})
    while len(limits) > 1 and not fits(up_to(limits[-1])):
        middle = (len(limits) - 1) // 2
        limits = limits[middle:-1] if fits(up_to(limits[middle])) else limits[: max(1, middle)]
    return up_to(limits[-1])


def within(most: int, sections: Sequence[Section], width: int | None, rest: str) -> str:
    """In at most `most` characters."""
    return render(fitted(sections, lambda kept: size(render(kept, width, rest)) <= most), width, rest)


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
