"""Check one of the client's files against its schema, which also says which faults are only warnings."""

from __future__ import annotations

import re
from functools import reduce
from operator import getitem
from typing import Any

from agent_team.engine.parsing.schema import Schema, load
from agent_team.reading.client_names import nearest, unknown_model
from agent_team.reading.diagnostics import Severity
from agent_team.reading.document import Document
from agent_team.reading.schema import violations


def check_shape(document: Document, schema_name: str) -> None:
    if document.broken:
        return
    for path, keyword, schema, cause, fix in violations(document.data, load(schema_name)):
        if keyword == "additionalProperties":
            given = reduce(getitem, path[:-1], document.data)
            document.report(document.line(*path), *_unknown_key(str(path[-1]), given, schema["properties"]))
            continue
        # The description of a single value says what to write better than the general fix does.
        is_single_value = keyword != "required" and schema.get("type") != "object"
        if is_single_value and "description" in schema and "enum" not in schema:
            fix = f"Give {schema['description'][0].lower()}{schema['description'][1:]}"
        document.report(document.line(*path), cause, fix, schema.get("x-severity", "error"))


def _unknown_key(key: str, given: dict[str, Any], known: Schema) -> tuple[str, str, Severity]:
    """The client ignores an unknown key. That is an error only if a restriction such as `tools` is lost by it."""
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
    # Other programs' agents have a `mode`, which is no misspelling of `model` unless its value is a model.
    return None if meant == "model" and unknown_model(str(value)) else meant
