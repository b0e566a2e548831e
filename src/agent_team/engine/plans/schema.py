"""The few JSON Schema keywords that plans and reports use, with messages that say what to do."""

from __future__ import annotations

import difflib
import functools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Union

from agent_team.resources import plugin_root

Location = tuple[Union[str, int], ...]
Schema = dict[str, Any]

TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "object": ("an object", (dict,)),
    "array": ("a list", (list,)),
    "string": ("a string", (str,)),
    "boolean": ("true or false", (bool,)),
    "integer": ("a whole number", (int,)),
    "number": ("a number", (int, float)),
    "null": ("null", (type(None),)),
}


@dataclass(frozen=True)
class Fault:
    path: Location
    cause: str
    fix: str
    line: int | None = None

    @property
    def place(self) -> str:
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"line {self.line}" if self.line else steps.lstrip(".") or "top level"

    def __str__(self) -> str:
        return f"{self.place}: {self.cause} {self.fix}"


@functools.cache
def load(name: str) -> Schema:
    schema: Schema = json.loads((plugin_root() / "schemas" / f"{name}.schema.json").read_bytes())
    return schema


def choose(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The fix for an unknown name: the nearest known one, or else the choices."""
    by_case = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(word.lower(), by_case, n=1):
        return f"Did you mean `{by_case[near[0]]}`?"
    return otherwise or f"Use one of: {', '.join(list(by_case.values())[:30])}."


def resolve(schema: Schema, root: Schema) -> Schema:
    return {**schema, **root["$defs"][schema["$ref"].rpartition("/")[2]]} if "$ref" in schema else schema


def kinds(schema: Schema) -> list[str]:
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else list(named)


def faults(value: Any, schema: Schema, root: Schema | None = None, path: Location = ()) -> Iterator[Fault]:
    root = root or schema
    schema = resolve(schema, root)
    wanted = kinds(schema)
    if wanted and not any(_is(value, name) for name in wanted):
        fix = " or ".join(TYPES[name][0] for name in wanted)
        yield Fault(path, f"{_show(value)} has the wrong type.", f"Give {fix}.")
    elif "enum" in schema and (isinstance(value, bool) or value not in schema["enum"]):
        # Where the meaning of a word matters, the nearest spelling can be its opposite.
        typed = "" if "x-means" in schema else str(value)
        yield Fault(path, f"{_show(value)} is not allowed.", choose(typed, map(str, schema["enum"])))
    elif isinstance(value, dict):
        yield from _object(value, schema, root, path)
    elif isinstance(value, list):
        yield from _bounds(len(value), schema.get("minItems"), schema.get("maxItems"), " items", path)
        for index, item in enumerate(value[: schema.get("maxItems")]):
            yield from faults(item, schema.get("items", {}), root, (*path, index))
    elif isinstance(value, str):
        yield from _bounds(len(value), None, schema.get("maxLength"), " characters", path)
        if not re.search(schema.get("pattern", ""), value):
            cause = f"{_show(value)} has the wrong form." if value.strip() else "It is empty."
            yield Fault(path, cause, schema.get("description", "Fill it in."))
    elif _is(value, "number"):
        yield from _bounds(value, schema.get("minimum"), schema.get("maximum"), "", path)


def _object(value: dict[str, Any], schema: Schema, root: Schema, path: Location) -> Iterator[Fault]:
    known = schema.get("properties", {})
    for key in schema.get("required", []):
        if key not in value:
            yield Fault(path, f"`{key}` is missing.", f"Add it. {known[key].get('description', '')}".strip())
    for key, item in value.items():
        if key in known:
            yield from faults(item, known[key], root, (*path, key))
        elif schema.get("additionalProperties") is False:
            yield Fault((*path, key), "There is no such field.", choose(key, known))


def _bounds(size: float, low: float | None, high: float | None, unit: str, path: Location) -> Iterator[Fault]:
    if low is not None and size < low:
        yield Fault(path, f"{size}{unit} is too few.", f"Give at least {low}.")
    if high is not None and size > high:
        yield Fault(path, f"{size}{unit} is too many.", f"Give at most {high}.")


def _is(value: Any, name: str) -> bool:
    if name == "integer" and isinstance(value, float):
        return value.is_integer()
    return type(value) in TYPES[name][1]


def _show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:59] + "…"
