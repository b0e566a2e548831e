"""Bringing a plan or a report into its schema's form, wherever its meaning is certain.

What is not certain stays as it is, for the schema to refuse. Beside the types, these keywords steer it:

    x-names    other names for a field
    x-means    other words for each value of an enum or a boolean
    x-commas   one string may hold several items of this list
    x-prose    a list of strings may stand for this string's lines
    x-key      the field that the keys stand for, when a list is given as an object
    x-text     the field that a bare string stands for, when it is given in place of an object
    x-from     the field to make this id from, when it is missing
    x-rest     the field of an object that keeps what has no field of its own
    x-first    this number may be given as a range or in words, which then go to `x-rest` too
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from agent_team.engine.parsing import schema as schemas
from agent_team.engine.parsing.schema import Fault, Location, Schema

TRUTHS = {"true": ["yes"], "false": ["no"]}
SEPARATORS = re.compile(r"[\s_/*`.-]")
NOTHING = ("", "none", "na")


class Reading(NamedTuple):
    value: Any
    faults: list[Fault]  # where it says two things at once
    unplaced: list[tuple[Location, Any]]  # what went to an `x-rest`


def read(value: Any, schema: Schema) -> Reading:
    reader = _Reader()
    return Reading(reader.value(unwrapped(value, schema), schema, ()), reader.faults, reader.unplaced)


def unwrapped(value: Any, schema: Schema) -> Any:
    """The plan in `{"plan": {…}}`."""
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if isinstance(inner, dict) and not field(key, schema):
            return inner
    return value


def fold(word: object) -> str:
    """Without the case and the separators that tell `notMine` from `not_mine`."""
    return SEPARATORS.sub("", str(word).lower())


def field(key: str, schema: Schema) -> str | None:
    """The field of an object that a key stands for."""
    known, folded = schema.get("properties", {}), fold(key)
    if key in known:
        return key
    for name, rule in known.items():
        names = [name, *rule.get("x-names", [])]
        if rule.get("type") == "array":
            names += [other.removesuffix("s") for other in names]
        if folded in map(fold, names):
            return str(name)
    return None


def choice(word: object, schema: Schema) -> Any:
    """The value of an enum or a boolean that a word stands for, or else None."""
    means = {**TRUTHS, **schema.get("x-means", {})}
    for option in schema.get("enum", [True, False]):
        if fold(word) in map(fold, [option, *means.get(str(option).lower(), [])]):
            return option
    return None


def in_words(value: Any, depth: int = 6) -> str:
    if isinstance(value, dict) and depth:
        return ", ".join(f"{key}: {in_words(item, depth - 1)}" for key, item in value.items())
    if isinstance(value, list) and depth:
        return "; ".join(in_words(item, depth - 1) for item in value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_empty(value: Any) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


class _Reader:
    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.unplaced: list[tuple[Location, Any]] = []

    def value(self, value: Any, schema: Schema, path: Location) -> Any:
        kinds = schemas.kinds(schema)
        if "enum" in schema or "boolean" in kinds:
            option = choice(value, schema) if isinstance(value, (str, bool)) else None
            return value if option is None else option
        if "array" in kinds and not (isinstance(value, str) and "string" in kinds):
            return self.items(value, schema, path)
        if "object" in kinds:
            return self.object(value, schema, path)
        if "string" in kinds:
            if schema.get("x-prose") and isinstance(value, list):
                return "\n".join(map(in_words, value))
            if schema.get("x-prose") and isinstance(value, dict):
                return in_words(value)
            return str(value) if type(value) is int else value
        if isinstance(value, str) and re.fullmatch(r"\s*(0|[1-9][0-9]{0,14})(\.[0-9]{1,2})?\s*", value):
            return json.loads(value)
        return value

    def items(self, value: Any, schema: Schema, path: Location) -> Any:
        rule = schema.get("items", {})
        if is_empty(value) or ("properties" in rule and fold(value) in NOTHING):
            return []
        if isinstance(value, dict) and "x-key" in schema and not any(field(key, rule) for key in value):
            value = [
                {schema["x-key"] + " ": key, **(item if isinstance(item, dict) else {rule["x-text"]: item})}
                for key, group in value.items()
                for item in (group if isinstance(group, list) else [group])
            ]
        elif isinstance(value, str) and schema.get("x-commas"):
            value = [item.strip() for item in value.split(",") if item.strip()]
        elif not isinstance(value, list):
            value = [value]
        items = [self.value(item, rule, (*path, index)) for index, item in enumerate(value)]
        for name, source in rule.get("x-from", {}).items():
            _name_items([item for item in items if isinstance(item, dict)], name, source)
        return items

    def object(self, value: Any, schema: Schema, path: Location) -> Any:
        if isinstance(value, str) and "x-text" in schema:
            value = {schema["x-text"]: value}
        if not isinstance(value, dict):
            return value
        known, rest = schema["properties"], schema.get("x-rest")
        result: dict[str, Any] = {}
        others: dict[str, Any] = {}
        for key in sorted(value, key=lambda key: key not in known):
            name, given = field(key, schema), value[key]
            rule = known[name] if name else {}
            if is_empty(given) and rule.get("type") != "array":
                if name and name in schema.get("required", []) and given is not None:
                    result.setdefault(name, given)
                elif not name and not rest and given is not None:
                    others[key] = given
                continue
            if not name:
                others[key] = given
                continue
            item = self.value(given, rule, (*path, name))
            if rule.get("x-first") and type(item) is not int:
                others[key], number = given, re.search(r"[0-9]{1,9}", in_words(given))
                item = int(number[0]) if number else None
            if isinstance(result.get(name), list) and isinstance(item, list):
                result[name] += item
            elif is_empty(result.get(name)) or result[name] == item:
                result[name] = item
            elif rest and "string" in schemas.kinds(rule):
                others[key] = given
            else:
                cause = f"`{key.strip()}` says otherwise."
                self.faults.append(Fault((*path, name), cause, "Keep one of the two."))
        if rest and others and isinstance(result.get(rest), str):
            self.unplaced += [((*path, key), item) for key, item in others.items() if not field(key, schema)]
            return {**result, rest: f"{result[rest]} ({in_words(others)})"}
        return {**others, **result}


def _name_items(items: list[dict[str, Any]], name: str, source: str) -> None:
    """From its words and not its position, so that an item keeps its id when the list is amended."""
    taken = {str(item[name]).lower() for item in items if name in item}
    for item in items:
        if name not in item and isinstance(item.get(source), str):
            stem = "-".join(re.findall(r"[a-z0-9]+", item[source].lower())[:4])[:30] or "item"
            names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
            item[name] = next(free for free in names if free not in taken)
            taken.add(item[name])
