"""Finding and loading the JSON in a model's text."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

FENCE = r"(?<![`~])(?:```+|~~~+)"
OPENING = re.compile(
    rf"{FENCE}[ \t]*json[c5]?[ \t]*(?:\r?\n|(?=\{{))"  # a `json` fence
    rf"|{FENCE}[ \t]*\r?\n\s*(?=\{{)"  # a fence with no language, around an object
    r"""|^[ \t\ufeff]*(?=\{\s*["'])""",  # an object that begins a line
    re.I | re.M,
)
# A string ends at a line that begins with a fence, so that a stray quote cannot hide the blocks after it.
STRING = r'"(?:(?!\n```|\n~~~)[^"\\]|\\.)*"?'
COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
TOKEN = re.compile(rf"{STRING}|{COMMENT}|[{{}}]|```+|~~~+", re.S)


class Block(NamedTuple):
    text: str  # without comments and trailing commas; it may still be broken JSON
    start: int  # where `text` begins in the message
    span: tuple[int, int]  # the part of the message that it takes up, fences included


def find(message: str) -> list[Block]:
    blocks: list[Block] = []
    while opening := OPENING.search(message, blocks[-1].span[1] if blocks else 0):
        end, after = _end(message, opening.end(), is_fenced=opening[0].startswith(("`", "~")))
        blocks.append(Block(plain(message[opening.end() : end]), opening.end(), (opening.start(), after)))
    return blocks


def _end(message: str, start: int, is_fenced: bool) -> tuple[int, int]:
    """Where a block's text ends, and where the prose goes on. A fence inside a string does not end it."""
    depth = 0
    for token in TOKEN.finditer(message, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0].startswith(("`", "~")):
            return token.start(), token.end() if is_fenced else token.start()
        if token[0] == "}" and not depth and not is_fenced:
            return token.end(), token.end()
    return len(message), len(message)


def plain(text: str) -> str:
    """`text` with spaces in place of comments and trailing commas, so that errors keep their line and column."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0])

    text = re.sub(rf"{STRING}|{COMMENT}", blank, text, flags=re.S)
    return re.sub(rf"{STRING}|,(?=\s*[\]}}])", blank, text, flags=re.S)


def load(text: str) -> Any:
    """Like `json.loads`, but a string may span lines, and a repeated key or a NaN is a ValueError."""
    return json.loads(text, strict=False, object_pairs_hook=_unique_keys, parse_constant=_no_constant)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key `{key}` stands twice in one object")
        result[key] = value
    return result


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")
