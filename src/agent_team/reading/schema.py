"""Hold a document to a JSON Schema, forgiving the spellings that can mean only one thing."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from agent_team.engine.plans.schema import Schema, choose, load
from agent_team.reading.document import Document, Key

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = ("no", "off", "false", "none")
_KINDS = {
    "string": "text",
    "array": "a list",
    "object": "keys with values",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}
_BOUNDS = {
    "minimum": "Use {} or more.",
    "maximum": "Use {} or less.",
    "minItems": "List at least {}.",
    "maxItems": "List at most {}.",
    "maxLength": "Shorten it to {} characters.",
}


@cache
def load_schema(name: str) -> Schema:
    """schemas/<name>.schema.json, with every `$ref` replaced by what it points at."""
    return dict(_inline(load(name), name))


def _inline(node: Any, file: str) -> Any:
    if isinstance(node, list):
        return [_inline(item, file) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: _inline(value, file) for key, value in node.items() if key not in ("$ref", "$defs")}
    if "$ref" not in node:
        return own
    other, _, pointer = node["$ref"].partition("#")
    file = other.removesuffix(".schema.json") or file
    target = load(file)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return {**_inline(target, file), **own}


def types_of(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else list(kinds)


def property_of(schema: Schema, key: str) -> Schema:
    found = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return found if isinstance(found, dict) else {}


def tidy(value: Any, schema: Schema) -> Any:
    """The value in its one clean form. A known key with nothing after it counts as left out."""
    if isinstance(value, dict):
        known = {key: property_of(schema, key) for key in value}
        return {k: tidy(v, known[k]) for k, v in value.items() if v is not None or not known[k]}
    if isinstance(value, list):
        return [tidy(item, schema.get("items", {})) for item in value]
    if str(value).strip().lower() in _NOTHING and (nothing := _nothing(schema)) is not None:
        return nothing
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return _tidy_text(value, schema) if isinstance(value, str) else value


def _nothing(schema: Schema) -> Any:
    """What `no` means for a value that may be empty. Taken as text, it would be run as a program."""
    kinds = types_of(schema)
    if "array" in kinds:
        return None if "minItems" in schema else []
    if kinds == ["string"]:
        return None if "pattern" in schema else ""
    return 0 if schema.get("minimum") == 0 else None


def _tidy_text(text: str, schema: Schema) -> Any:
    word, kinds = text.strip().lower(), types_of(schema)
    if word in schema.get("x-words", ()) or word in schema.get("enum", ()):
        return word
    if "array" in kinds:
        if word in ("yes", "on"):
            return True  # a switch, where items are wanted: the schema refuses it
        parts = re.split(r",(?![^({]*[)}])", text) if schema.get("x-commas") else [text]
        return tidy([part.strip() for part in parts if part.strip()], schema)
    if "boolean" in kinds:
        return _TRUTHS.get(word, text)
    if {"integer", "number"} & set(kinds) or 1 in schema.get("enum", ()):
        return int(word) if re.fullmatch(r"[0-9]{1,12}", word) else text
    return text.strip()


def check(document: Document, schema: Schema) -> list[tuple[Key, ...]]:
    """Add a finding for each fault to the document, and return the paths of the values at fault."""
    found = faults(document.data, schema)
    for path, cause, fix in found:
        document.report(document.line(*path), cause, fix)
    return [path for path, _, _ in found]


def faults(data: Any, schema: Schema) -> list[tuple[tuple[Key, ...], str, str]]:
    """The path, cause and fix of each."""
    errors = Draft202012Validator(schema).iter_errors(data)
    return list(dict.fromkeys(fault for error in errors for fault in _explain(error)))


def _explain(error: ValidationError) -> Iterator[tuple[tuple[Key, ...], str, str]]:
    path: tuple[Key, ...] = tuple(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    known = schema.get("properties", {})
    if error.validator == "additionalProperties":
        for key in (key for key in value if key not in known):
            yield (*path, key), f"`{_dotted((*path, key))}` is not a known key.", choose(key, known)
    elif error.validator == "required":
        for key in (key for key in schema["required"] if key not in value):
            hint = known.get(key, {}).get("description", "")
            yield path, f"`{_dotted((*path, key))}` is missing.", f"Add it. {hint}".strip()
    else:
        shown = json.dumps(value, ensure_ascii=False)
        shown = shown if len(shown) <= 60 else shown[:57] + "..."
        subject = f"`{_dotted(path)}`" if path else "The file"
        yield path, f"{subject} cannot be {shown}.", _fix(error, path, schema)


def _fix(error: ValidationError, path: tuple[Key, ...], schema: Schema) -> str:
    keyword = str(error.validator)
    if keyword == "enum" and path == ("version",):
        return "This agent-team reads version 1. Update the plugin if the file is for a newer one."
    if keyword == "enum":
        return choose(str(error.instance), map(str, schema["enum"]))
    if keyword == "type":
        kinds = types_of(schema)
        quote = ", in quotes" if kinds == ["string"] else ""
        return f"Give {' or '.join(_KINDS[kind] for kind in kinds)}{quote}."
    if keyword in _BOUNDS:
        return _BOUNDS[keyword].format(schema[keyword])
    if keyword == "pattern":
        return "Give some text." if schema["pattern"] == r"\S" else f"It must match {schema['pattern']}."
    return f"{error.message}."


def _dotted(path: tuple[Key, ...]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
