"""Respelling a plan or a report the way its schema spells it. Anything else is left for the schema to refuse.

Keys and enum values may be in any case, one item may stand for a list, and "60" for 60.
These keywords of the schema allow more:

    x-names    other names for a field
    x-means    other names for each value of an enum or a boolean
    x-commas   one string may hold several items of this list
    x-prose    a list of strings may stand for this string's lines
    x-range    a range, such as "12-14", stands for its first number
    x-text     the field that a bare string stands for, when it is given in place of this object
    x-from     the field to make an id from, when it is missing
    x-rest     the field to which this object's unknown strings are appended
"""

from __future__ import annotations

import json
import re
from typing import Any

from agent_team.engine.parsing import schema as schemas
from agent_team.engine.parsing.schema import Fault, Location, Schema

NUMBER = re.compile(r"\s*(0|[1-9][0-9]{0,14})(\.[0-9]{1,2})?\s*")


def read(value: Any, schema: Schema) -> tuple[Any, list[Fault]]:
    """The respelled value, and a fault for each field that it gives twice with different values."""
    faults: list[Fault] = []
    return _value(value, schema, (), faults), faults


def field(key: str, schema: Schema) -> str | None:
    """The field of an object that a key names."""
    for name, rule in schema["properties"].items():
        if _fold(key) in map(_fold, [name, *rule.get("x-names", [])]):
            return str(name)
    return None


def is_empty(value: Any) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def _fold(word: object) -> str:
    """Without the case and the separators that tell `notMine` from `not_mine`."""
    return re.sub(r"[\s_-]", "", str(word).lower())


def _value(value: Any, schema: Schema, path: Location, faults: list[Fault]) -> Any:
    kinds = schemas.kinds(schema)
    if "enum" in schema or "boolean" in kinds:
        return _choice(value, schema) if isinstance(value, str) else value
    is_text = isinstance(value, str) and "string" in kinds
    if "array" in kinds and not is_text and (isinstance(value, list) or "integer" not in kinds):
        return _items(value, schema, path, faults)
    if "object" in kinds:
        return _object(value, schema, path, faults)
    if "string" in kinds:
        if schema.get("x-prose") and isinstance(value, list) and all(isinstance(one, str) for one in value):
            return "\n".join(value)
        return str(value) if type(value) is int else value
    if not isinstance(value, str):
        return value
    number = value.partition("-")[0] if schema.get("x-range") else value
    return json.loads(number.strip()) if NUMBER.fullmatch(number) else value


def _choice(word: str, schema: Schema) -> Any:
    for option in schema.get("enum", [True, False]):
        if _fold(word) in map(_fold, [option, *schema.get("x-means", {}).get(str(option).lower(), [])]):
            return option
    return word


def _items(value: Any, schema: Schema, path: Location, faults: list[Fault]) -> list[Any]:
    if is_empty(value):
        return []
    if isinstance(value, str) and schema.get("x-commas"):
        value = [item.strip() for item in value.split(",") if item.strip()]
    rule, listed = schema.get("items", {}), value if isinstance(value, list) else [value]
    items = [_value(item, rule, (*path, index), faults) for index, item in enumerate(listed)]
    for name, source in rule.get("x-from", {}).items():
        _name_items([item for item in items if isinstance(item, dict)], name, source)
    return items


def _object(value: Any, schema: Schema, path: Location, faults: list[Fault]) -> Any:
    if isinstance(value, str) and "x-text" in schema:
        value = {schema["x-text"]: value}
    if not isinstance(value, dict):
        return value
    known, rest = schema["properties"], schema.get("x-rest", "")
    result: dict[str, Any] = {}
    extras = []
    for key in sorted(value, key=lambda key: key not in known):  # A field's own name comes before its others.
        name, given = field(key, schema), value[key]
        if is_empty(given) and not (name and known[name].get("type") == "array"):
            if name and name in schema.get("required", []) and given is not None:
                result.setdefault(name, given)  # so that the fault says "empty", not "missing"
            continue
        item = _value(given, known[name], (*path, name), faults) if name else given
        if rest and isinstance(item, str) and (not name or (name == rest and rest in result)):
            extras.append(f"{key}: {item}")
        elif not name:
            result[key] = item
        elif isinstance(result.get(name), list) and isinstance(item, list):
            result[name] += item
        elif is_empty(result.get(name)) or result[name] == item:
            result[name] = item
        else:
            cause = f"`{key}` says otherwise."
            faults.append(Fault((*path, name), cause, "Keep one of the two.", "given-twice"))
    if extras and isinstance(result.get(rest), str):
        result[rest] += f" ({', '.join(extras)})"
    return result


def _name_items(items: list[dict[str, Any]], name: str, source: str) -> None:
    """Make each missing id from the item's words, not its position, so that it survives an amended list."""
    taken = {str(item[name]).lower() for item in items if name in item}
    for item in items:
        if name not in item and isinstance(item.get(source), str):
            stem = "-".join(re.findall(r"[a-z0-9]+", item[source].lower())[:4])[:30] or "item"
            names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
            item[name] = next(free for free in names if free not in taken)
            taken.add(item[name])
