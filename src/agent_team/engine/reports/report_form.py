"""Loading one `json` block of a worker's message, and checking it against the report schema."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any

from agent_team.engine.core.state import Report
from agent_team.engine.parsing import json_blocks, normalize, schema
from agent_team.engine.parsing.schema import Fault


def load(block: str) -> Any:
    # Quoted code has backslashes that JSON does not know, such as a regular expression's.
    return json_blocks.load(
        re.sub(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\', lambda found: found[1] or r"\\", block)
    )


def read(raw: Any, fields: Collection[str]) -> tuple[Any, list[Fault]]:
    """The report with only `fields`, those that its author's role may fill in. The others become notes.

    In a review a field that the schema does not know is a fault, since it may hold a flaw that would be lost.
    """
    whole = schema.load("report")
    rules = {**whole, "properties": {name: whole["properties"][name] for name in fields}}
    report, faults = normalize.read(raw, rules)
    if not isinstance(report, dict):
        return report, list(schema.faults(report, rules))
    others = {key: report.pop(key) for key in list(report) if key not in fields}
    faults += schema.faults(report, rules)
    for key, value in others.items():
        if "findings" in fields and not normalize.field(key, whole):
            fix = "Put each flaw in `findings`, with a `severity`, and anything else in `notes`."
            faults.append(Fault((key,), "There is no such field.", fix, "unknown-field"))
        report.setdefault("notes", []).append(f"{key}: {as_text(value)}")
    return report, faults


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def holds_more(block: str, report: Report, fields: Collection[str]) -> bool:
    """Whether an earlier block of the message holds more against the work than `report` does."""
    try:
        raw = load(block)
    except (ValueError, RecursionError):
        # A broken block cannot be weighed, so it counts if it has a finding or a verdict at all.
        return "findings" in fields and bool(re.search(r"""["'](severity|pass)["']\s*:""", block, re.I))
    listed = raw if isinstance(raw, list) else [raw]
    findings = [item for item in listed if isinstance(item, dict) and "severity" in item]
    earlier, _ = read({"findings": findings} if findings else raw, fields)
    return isinstance(earlier, dict) and any(a > b for a, b in zip(_objections(earlier), _objections(report)))


def _objections(report: Report) -> tuple[int, ...]:
    """How many objections of each kind a report has. It may be invalid, and an unclear item counts as one."""
    findings, criteria, earlier = (
        [item if isinstance(item, dict) else {} for item in report.get(key, [])]
        for key in ("findings", "criteria", "earlier")
    )
    return (
        len(findings),
        sum(item.get("severity") != "minor" and item.get("preexisting") is not True for item in findings),
        sum(item.get("pass") is not True for item in criteria),
        sum(item.get("status") not in ("fixed", "withdrawn") for item in earlier),
        report.get("status") == "blocked",
    )
