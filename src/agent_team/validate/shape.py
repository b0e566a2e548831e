"""Hold one of the client's files to its schema, and tell the faults that do harm from the rest."""

from __future__ import annotations

import re
from functools import reduce
from operator import getitem
from typing import Any

from agent_team.engine.parsing.schema import Location, Schema, load, property_of
from agent_team.reading.client_names import nearest, unknown_model
from agent_team.reading.document import Document
from agent_team.reading.findings import Severity
from agent_team.reading.schema import faults


def check_shape(document: Document, schema_name: str) -> None:
    if document.broken:
        return
    schema = load(schema_name)
    for path, cause, fix in faults(document.data, schema):
        parent, own = _schema_at(schema, path[:-1]), _schema_at(schema, path)
        if path and not own:
            given = reduce(getitem, path[:-1], document.data)
            document.report(document.line(*path), *_unknown_key(str(path[-1]), given, parent["properties"]))
            continue
        if "description" in own and "enum" not in own and own.get("type") != "object":
            fix = f"Give {own['description'][0].lower()}{own['description'][1:]}"
        document.report(document.line(*path), cause, fix, own.get("x-severity", "error"))


def _schema_at(schema: Schema, path: Location) -> Schema:
    for key in path:
        schema = schema.get("items", {}) if isinstance(key, int) else property_of(schema, key)
    return schema


def _unknown_key(key: str, given: dict[str, Any], known: Schema) -> tuple[str, str, Severity]:
    """The client passes over it. That does harm only if a limit was meant, and is now not set."""
    cause = f"Claude Code ignores the key `{key}`."
    meant = _meant(key, given[key], known)
    if meant is None or meant in given:
        return cause, "Remove it.", "warning"
    is_lost = known[meant].get("x-essential") and given[key] != known[meant].get("default")
    return cause, f"Did you mean `{meant}`?", "error" if is_lost else "warning"


def _meant(key: str, value: object, known: Schema) -> str | None:
    # An agent's `tools` and a skill's `allowed-tools` are often taken for each other.
    if re.fullmatch(r"(allowed[-_]?)?tools", key, re.IGNORECASE):
        return next((name for name in ("tools", "allowed-tools") if name in known), None)
    meant = nearest(key, known)
    # Other programs' agents have a `mode`.
    return None if meant == "model" and unknown_model(str(value)) else meant
