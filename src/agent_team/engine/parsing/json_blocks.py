"""Finding the JSON in a model's text."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_BLOCKS = 500
OPENING = re.compile(
    r"(?:```|~~~)[ \t]*(?P<json>json[c5]?)(?:[ \t]*\r?\n|[ \t]*(?=\{))"
    r"|(?:```|~~~)\w*[ \t]*\r?\n\s*(?=\{)"
    r"""|^[ \t\ufeff]*(?=\{\s*["'])""",
    re.I | re.M,
)
CLOSING = re.compile(r"(?<![`~])(?:```+|~~~+)[ \t]*\r?$", re.M)
STRING, COMMENT = r'"(?:[^"\\]|\\.)*"?', r"//[^\n]*|/\*.*?(?:\*/|\Z)"
PYTHON = {"True": "true", "False": "false", "None": "null"}


class Block(NamedTuple):
    text: str  # as plain JSON, unless it is broken
    start: int  # of the text
    before: str  # the prose since the block before it
    span: tuple[int, int]  # with its fence
    is_marked: bool  # by a `json` fence, or by beginning the message


def find(message: str) -> list[Block]:
    return list(itertools.islice(_blocks(message), MAX_BLOCKS))


def _blocks(message: str) -> Iterator[Block]:
    at = 0
    while opening := OPENING.search(message, at):
        start, is_fenced = opening.end(), opening[0].startswith(("`", "~"))
        # A string may hold a fence of its own, so the block's fence is the first after its object.
        whole = _end_of_object(message, start)
        closing = CLOSING.search(message, whole or start) if is_fenced or not whole else None
        end, after = closing.span() if closing else (whole or len(message),) * 2
        is_marked = bool(opening["json"]) or not (is_fenced or message[: opening.start()].strip())
        before = message[at : opening.start()].rstrip("`~")
        yield Block(plain(message[start:end]), start, before, (at + len(before), after), is_marked)
        at = after


def _end_of_object(message: str, start: int) -> int | None:
    """None if no valid object starts here. Escapes are not judged."""
    depth = 0
    for token in re.compile(rf"{STRING}|{COMMENT}|[{{}}]|```|~~~", re.S).finditer(message, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0] in ("```", "~~~") or (token[0] == "}" and not depth):
            with contextlib.suppress(ValueError, RecursionError):
                json.loads(re.sub(r"\\.", "", plain(message[start : token.end()])), strict=False)
                return token.end()
            break
    return None


def plain(text: str) -> str:
    """Without comments, trailing commas and Python's constants. All else keeps its line and column."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else PYTHON.get(found[0]) or re.sub(r"[^\n]", " ", found[0])

    text = re.sub(rf"{STRING}|{COMMENT}|\b(?:True|False|None)\b", blank, text, flags=re.S)
    return re.sub(rf"{STRING}|,(?=\s*[\]}}])", blank, text, flags=re.S)
