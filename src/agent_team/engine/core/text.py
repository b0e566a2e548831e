"""Formatting text from users, models and commands, so that it cannot act as markup or control a terminal."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

# Control characters, and the marks that reorder or hide what a terminal shows.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# JSON can spell these, but neither a command line nor UTF-8 can hold them.
UNUSABLE = re.compile("[\x00\ud800-\udfff]")


def printable(text: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def line(text: str, width: int | None = None) -> str:
    """`text` as one line, cut to `width`."""
    flat = printable(" ".join(text.split()))
    return flat if width is None or len(flat) <= width else flat[: width - 1] + "…"


def command(text: str) -> str:
    """A command on one line, with nothing left out."""
    return printable(text.strip()).replace("\n", " ⏎ ")


def some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(line(name, 120) for name in names[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{max(0, seconds):.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24} days"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {rest} s" if minutes else f"{rest} s"


def bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + item.strip().replace("\n", "\n  ") for item in items)


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def ending(output: str, lines: int) -> str:
    """The last lines of a command's output, where its verdict is."""
    return tail("\n".join(output.strip().splitlines()[-lines:]), 120 * lines)


def tail(text: str, most: int) -> str:
    return text if len(text) <= most else "…" + text[-most:]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
