"""JSON Schema on the standard library, as far as schemas/ uses it, with messages that say what to do."""

from __future__ import annotations

import difflib
import functools
import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator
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
# The type that each applies to, and the comparison that a size beyond it passes.
BOUNDS: dict[str, tuple[str, Callable[[float, float], bool]]] = {
    "minimum": ("number", operator.lt),
    "exclusiveMinimum": ("number", operator.le),
    "maximum": ("number", operator.gt),
    "minItems": ("array", operator.lt),
    "maxItems": ("array", operator.gt),
    "maxLength": ("string", operator.gt),
}


class Violation(NamedTuple):
    """`value` breaks a `keyword` of `schema`. A key that is missing or unknown ends the `path`."""

    path: Location
    keyword: str
    value: Any
    schema: Schema


class Fault(NamedTuple):
    path: Location
    cause: str
    fix: str
    line: int | None = None

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.line else dotted(self.path) or "top level"

    def __str__(self) -> str:
        return f"{self.place}: {self.cause} {self.fix}"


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


def violations(value: Any, schema: Schema, path: Location = ()) -> Iterator[Violation]:
    if not schema:
        return
    broken = [
        Violation(path, keyword, value, schema) for keyword in schema if _breaks(value, keyword, schema)
    ]
    yield from broken[:1]
    if isinstance(value, dict) and not broken:
        yield from _of_keys(value, schema, path)
    if isinstance(value, list):
        for index, item in enumerate(value[: schema.get("maxItems")]):
            yield from violations(item, schema.get("items", {}), (*path, index))
    for case in schema.get("allOf", []):
        if not any(violations(value, case["if"])):
            yield from violations(value, case["then"], path)


def _breaks(value: Any, keyword: str, schema: Schema) -> bool:
    rule = schema[keyword]
    if keyword == "type":
        return not any(_is(value, kind) for kind in kinds(schema))
    if keyword == "enum":
        # To Python, true is 1.
        return not any(value == one and _is(value, "boolean") == _is(one, "boolean") for one in rule)
    if keyword == "anyOf":
        return all(any(violations(value, option)) for option in rule)
    if keyword == "pattern":
        return isinstance(value, str) and not re.search(rule, value)
    if keyword in BOUNDS:
        kind, is_beyond = BOUNDS[keyword]
        return _is(value, kind) and is_beyond(_size(value), rule)
    return False


def _of_keys(value: dict[str, Any], schema: Schema, path: Location) -> Iterator[Violation]:
    for key in schema.get("required", []):
        if key not in value:
            yield Violation((*path, key), "required", value, schema)
    for key, item in value.items():
        if schema.get("additionalProperties") is False and key not in schema["properties"]:
            yield Violation((*path, key), "additionalProperties", value, schema)
        yield from violations(key, schema.get("propertyNames", {}), path)
        yield from violations(item, property_of(schema, key), (*path, key))


def _is(value: Any, kind: str) -> bool:
    if kind == "integer" and isinstance(value, float):
        return value.is_integer()
    return type(value) in TYPES[kind][1]


def _size(value: Any) -> Any:
    return value if _is(value, "number") else len(value)


def faults(value: Any, schema: Schema) -> Iterator[Fault]:
    """The violations of a plan or a report, in words for the model that wrote it."""
    return (_explain(*violation) for violation in violations(value, schema))


def _explain(path: Location, keyword: str, value: Any, schema: Schema) -> Fault:
    if keyword == "required":
        hint = property_of(schema, str(path[-1])).get("description", "")
        return Fault(path[:-1], f"`{path[-1]}` is missing.", f"Add it. {hint}".strip())
    if keyword == "additionalProperties":
        return Fault(path, "There is no such field.", choose(str(path[-1]), schema["properties"]))
    if keyword == "type":
        wanted = " or ".join(TYPES[kind][0] for kind in kinds(schema))
        return Fault(path, f"{show(value)} has the wrong type.", f"Give {wanted}.")
    if keyword == "enum":
        # Where the meaning of a word matters, the nearest spelling can be its opposite.
        typed = "" if "x-means" in schema else str(value)
        return Fault(path, f"{show(value)} is not allowed.", choose(typed, map(str, schema["enum"])))
    if keyword == "pattern":
        cause = f"{show(value)} has the wrong form." if value.strip() else "It is empty."
        return Fault(path, cause, schema.get("description", "Fill it in."))
    unit = {"array": " items", "string": " characters", "number": ""}[BOUNDS[keyword][0]]
    if keyword.startswith("min"):
        return Fault(path, f"{_size(value)}{unit} is too few.", f"Give at least {schema[keyword]}.")
    return Fault(path, f"{_size(value)}{unit} is too many.", f"Give at most {schema[keyword]}.")


def dotted(path: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:59] + "…"
