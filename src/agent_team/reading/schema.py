"""Checking a document against a JSON Schema, after tidying spellings that can mean only one thing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from agent_team.engine.parsing import schema as schemas
from agent_team.engine.parsing.schema import Location, Schema, choose, dotted, property_of
from agent_team.reading.document import Document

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
    "exclusiveMinimum": "Use more than {}.",
    "maximum": "Use {} or less.",
    "minItems": "List at least {}.",
    "maxItems": "List at most {}.",
    "maxLength": "Shorten it to {} characters.",
}


def tidy(value: Any, schema: Schema) -> Any:
    """Respell a value as its schema does: `"2"` as 2, `a, b` as a list. A known key with no value is dropped."""
    if isinstance(value, dict):
        known = {key: property_of(schema, key) for key in value}
        return {k: tidy(v, known[k]) for k, v in value.items() if v is not None or not known[k]}
    if isinstance(value, list):
        return [tidy(item, schema.get("items", {})) for item in value]
    if str(value).strip().lower() in _NOTHING and (nothing := _empty_value(schema)) is not None:
        return nothing
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return _tidy_text(value, schema) if isinstance(value, str) else value


def _empty_value(schema: Schema) -> Any:
    """What `no` or `off` means under this schema, if anything. Left as text, it might be run as a command."""
    kinds = schemas.kinds(schema)
    if "array" in kinds:
        return None if "minItems" in schema else []
    if kinds == ["string"]:
        return None if "pattern" in schema else ""
    return 0 if schema.get("minimum") == 0 else None


def _tidy_text(text: str, schema: Schema) -> Any:
    word, kinds = text.strip().lower(), schemas.kinds(schema)
    if word in schema.get("x-words", ()) or word in schema.get("enum", ()):
        return word
    if "array" in kinds:
        if word in ("yes", "on"):
            return True  # so that the schema refuses it, and it is not taken for a command named `yes`
        parts = re.split(r",(?![^({]*[)}])", text) if schema.get("x-commas") else [text]
        return tidy([part.strip() for part in parts if part.strip()], schema)
    if "boolean" in kinds:
        return _TRUTHS.get(word, text)
    if {"integer", "number"} & set(kinds) or 1 in schema.get("enum", ()):
        return int(word) if re.fullmatch(r"[0-9]{1,12}", word) else text
    return text.strip()


class Violation(NamedTuple):
    """`schema` is that of the value at fault or, for a key that is unknown or missing, of its mapping."""

    path: Location
    keyword: str
    schema: Schema
    cause: str
    fix: str


def check(document: Document, schema: Schema) -> list[Location]:
    """Add a finding for each violation to the document, and return the paths of the values at fault."""
    found = violations(document.data, schema)
    for violation in found:
        document.report(document.line(*violation.path), violation.cause, violation.fix)
    return [violation.path for violation in found]


def violations(data: Any, schema: Schema) -> list[Violation]:
    """What jsonschema finds, in words for the person who wrote the file."""
    found: dict[tuple[Location, str], Violation] = {}
    for error in Draft202012Validator(schema).iter_errors(data):
        for violation in _explain(tuple(error.path), str(error.validator), error.instance, error.schema):
            # A value that breaks several keywords is reported for the first.
            found.setdefault((violation.path, violation.cause), violation)
    return list(found.values())


def _explain(path: Location, keyword: str, value: Any, schema: Any) -> Iterator[Violation]:
    if keyword == "additionalProperties":
        for key in (key for key in value if key not in schema["properties"]):
            cause = f"`{dotted((*path, key))}` is not a known key."
            yield Violation((*path, key), keyword, schema, cause, choose(key, schema["properties"]))
    elif keyword == "required":
        for key in (key for key in schema["required"] if key not in value):
            cause = f"`{dotted((*path, key))}` is missing."
            yield Violation(path, keyword, schema, cause, schemas.add_it(schema, key))
    else:
        subject = f"`{dotted(path)}`" if path else "The file"
        cause = f"{subject} cannot be {schemas.show(value)}."
        yield Violation(path, keyword, schema, cause, _fix(path, keyword, value, schema))


def _fix(path: Location, keyword: str, value: Any, schema: Schema) -> str:
    if keyword == "enum" and path == ("version",):
        return "This agent-team reads version 1. Update the plugin if the file is for a newer one."
    if keyword == "enum":
        return choose(str(value), map(str, schema["enum"]))
    if keyword == "type":
        kinds = schemas.kinds(schema)
        quote = ", in quotes" if kinds == ["string"] else ""
        return f"Give {' or '.join(_KINDS[kind] for kind in kinds)}{quote}."
    if keyword == "pattern":
        return "Give some text." if schema["pattern"] == r"\S" else f"It must match {schema['pattern']}."
    if keyword == "anyOf":
        return f"Give {schema['description']}"
    return _BOUNDS[keyword].format(schema[keyword])
