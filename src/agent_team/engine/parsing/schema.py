"""Loading schemas/, and checking a plan or a report against one.

A run has no packages, so this knows only the keywords of those two schemas. reading/schema.py checks the rest.
"""

from __future__ import annotations

import difflib
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Union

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
# The type of value that each bound applies to.
BOUNDS = {
    "minimum": "number",
    "maximum": "number",
    "minItems": "array",
    "maxItems": "array",
    "maxLength": "string",
}


class Fault(NamedTuple):
    path: Location
    cause: str
    fix: str
    code: str  # a stable name for the kind of fault, for programs and tests
    line: int | None = None

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.line else dotted(self.path) or "top level"

    def __str__(self) -> str:
        return f"{self.place}: {self.cause} {self.fix} [{self.code}]"


@functools.cache
def load(name: str) -> Schema:
    """schemas/<name>.schema.json, with every `$ref` replaced by what it points at."""
    return dict(_inline(_read(name), name))


@functools.cache
def _read(name: str) -> Any:
    return json.loads((plugin_root() / "schemas" / f"{name}.schema.json").read_bytes())


def _inline(node: Any, file: str) -> Any:
    if isinstance(node, list):
        return [_inline(item, file) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: _inline(value, file) for key, value in node.items() if key != "$ref"}
    if "$ref" not in node:
        return own
    other, _, pointer = node["$ref"].partition("#")
    file = other.removesuffix(".schema.json") or file
    target = _read(file)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return {**_inline(target, file), **own}


def choose(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The fix for an unknown name: the nearest known one, or else the choices."""
    by_case = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(word.lower(), by_case, n=1):
        return f"Did you mean `{by_case[near[0]]}`?"
    return otherwise or f"Use one of: {', '.join(list(by_case.values())[:30])}."


def kinds(schema: Schema) -> list[str]:
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else list(named)


def property_of(schema: Schema, key: str) -> Schema:
    found = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return found if isinstance(found, dict) else {}


def faults(value: Any, schema: Schema, path: Location = ()) -> Iterator[Fault]:
    """What is wrong with a plan or a report, in words for the model that wrote it."""
    if not schema:
        return
    if keyword := next((keyword for keyword in schema if _breaks(value, keyword, schema)), None):
        yield _explain(path, keyword, value, schema)
    elif isinstance(value, dict):
        yield from _faults_of_keys(value, schema, path)
    if isinstance(value, list):
        for index, item in enumerate(value[: schema.get("maxItems")]):
            yield from faults(item, schema.get("items", {}), (*path, index))


def _breaks(value: Any, keyword: str, schema: Schema) -> bool:
    rule = schema[keyword]
    if keyword == "type":
        return not any(_is(value, kind) for kind in kinds(schema))
    if keyword == "enum":
        # To Python, true is 1.
        return not any(value == one and _is(value, "boolean") == _is(one, "boolean") for one in rule)
    if keyword == "pattern":
        return isinstance(value, str) and not re.search(rule, value)
    if keyword in BOUNDS and _is(value, BOUNDS[keyword]):
        return bool(_size(value) < rule if keyword.startswith("min") else _size(value) > rule)
    return False


def _faults_of_keys(value: dict[str, Any], schema: Schema, path: Location) -> Iterator[Fault]:
    for key in schema.get("required", []):
        if key not in value:
            yield Fault(path, f"`{key}` is missing.", add_it(schema, key), "missing-field")
    for key, item in value.items():
        if schema.get("additionalProperties") is False and key not in schema["properties"]:
            fix = choose(key, schema["properties"])
            yield Fault((*path, key), "There is no such field.", fix, "unknown-field")
        yield from faults(item, property_of(schema, key), (*path, key))


def add_it(schema: Schema, key: str) -> str:
    """The fix for a missing key."""
    return f"Add it. {property_of(schema, key).get('description', '')}".strip()


def _is(value: Any, kind: str) -> bool:
    if kind == "integer" and isinstance(value, float):
        return value.is_integer()
    return type(value) in TYPES[kind][1]


def _size(value: Any) -> Any:
    return value if _is(value, "number") else len(value)


def _explain(path: Location, keyword: str, value: Any, schema: Schema) -> Fault:
    if keyword == "type":
        wanted = " or ".join(TYPES[kind][0] for kind in kinds(schema))
        return Fault(path, f"{show(value)} has the wrong type.", f"Give {wanted}.", "wrong-type")
    if keyword == "enum":
        # Where the meaning of a word matters, the nearest spelling can be its opposite.
        typed = "" if "x-means" in schema else str(value)
        fix = choose(typed, map(str, schema["enum"]))
        return Fault(path, f"{show(value)} is not allowed.", fix, "unknown-value")
    if keyword == "pattern":
        cause = f"{show(value)} has the wrong form." if value.strip() else "It is empty."
        return Fault(path, cause, schema.get("description", "Fill it in."), "wrong-form")
    unit = {"array": " items", "string": " characters", "number": ""}[BOUNDS[keyword]]
    if keyword.startswith("min"):
        cause = f"{_size(value)}{unit} is too few."
        return Fault(path, cause, f"Give at least {schema[keyword]}.", "too-few")
    return Fault(path, f"{_size(value)}{unit} is too many.", f"Give at most {schema[keyword]}.", "too-many")


def dotted(path: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:59] + "…"
