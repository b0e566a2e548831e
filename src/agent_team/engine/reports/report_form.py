"""A report's JSON in the schema's form, with nothing that it says left out."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from agent_team.engine.core.state import Report
from agent_team.engine.parsing import normalize, schema
from agent_team.engine.parsing.schema import Fault

VERDICT = re.compile(r"block|critical|major|fail|reject|changes?request|requestchange|needs(work|change)")
SEVERE = re.compile(r"(?<!non-)(?<!no )(?<!not )\b(blocking|blocker|critical)\b", re.I)
SENTENCE = re.compile(r"\w,? \w+,? \w")


def read(raw: Any, fields: Collection[str]) -> tuple[Any, list[Fault]]:
    """`fields` are those that its writer has a say in. What else it holds becomes findings or notes."""
    whole = schema.load("report")
    own = {name: rule for name, rule in whole["properties"].items() if name in fields}
    rules = {**whole, "properties": own}
    if "findings" in fields and isinstance(raw, dict):
        raw = _with_findings_gathered(normalize.unwrapped(raw, rules), rules)
    report, faults, unplaced = normalize.read(raw, rules)
    if not isinstance(report, dict):
        return report, list(schema.faults(report, rules))
    others = {key: report.pop(key) for key in list(report) if key not in fields}
    faults += schema.faults(report, rules)
    unplaced += [((key,), value) for key, value in others.items() if not normalize.field(key, whole)]
    for path, value in unplaced:
        if "findings" in fields and _may_object(path, value, report):
            fix = "Put each flaw in `findings`, with a `severity`, and anything else in `notes`."
            faults.append(Fault(path, "There is no such field, and it may hold a flaw.", fix))
    for key, value in others.items():
        items = value if isinstance(value, list) and normalize.field(key, whole) == "findings" else [value]
        notes = [
            f"{key.strip()}: {normalize.in_words(item)}" for item in items if not normalize.is_empty(item)
        ]
        if notes:
            report["notes"] = [*report.get("notes", []), *notes]
    return report, faults


def objections(report: Report) -> int:
    """How much it holds against the work. It need not be valid, and whatever is unclear counts."""
    findings, criteria = (
        [item for item in report.get(key, []) if isinstance(item, dict)] for key in ("findings", "criteria")
    )
    blocking = sum(item.get("severity") != "minor" for item in findings)
    return blocking + sum(not item.get("pass") for item in criteria) + (report.get("status") == "blocked")


def _with_findings_gathered(raw: dict[str, Any], rules: schema.Schema) -> dict[str, Any]:
    """Findings from under any key and from inside any criterion, moved to `findings`."""
    finding = rules["properties"]["findings"]["items"]
    severity = finding["properties"]["severity"]
    gathered: list[Any] = []

    def is_finding(value: Any) -> bool:
        keys = set(map(normalize.fold, value)) if isinstance(value, dict) else set()
        return "severity" in keys and "pass" not in keys  # with `pass`, it is a verdict on a criterion

    def without(value: Any, depth: int) -> Any:
        if depth > 5 or not isinstance(value, (dict, list)):
            return value
        if isinstance(value, list):
            gathered.extend(filter(is_finding, value))
            return [without(item, depth + 1) for item in value if not is_finding(item)]
        kept = {}
        for key, item in value.items():
            name = normalize.field(key, rules)
            # As in `blocking_issues` or `nits`.
            level = normalize.choice(re.sub(r"(finding|issue)?s?$", "", normalize.fold(key)), severity)
            if name == "findings" and not depth:
                kept[key] = item
            elif name == "findings" and not isinstance(item, int):
                gathered.extend(normalize.read({"findings": item}, rules).value["findings"])
            elif level and not name and isinstance(item, list):
                ones = (one if isinstance(one, dict) else {"text": one} for one in item)
                gathered.extend({"severity": level, **one} for one in ones)
            elif is_finding(item):
                gathered.append(item)
            else:
                kept[key] = without(item, depth + 1)
        return kept

    kept: dict[str, Any] = without(raw, 0)
    # Under a name of its own, which the reader joins to `findings`.
    return {**kept, "\tfindings": gathered} if gathered else kept


def _may_object(path: schema.Location, value: Any, report: Report) -> bool:
    """Whether an unknown field of a review holds a list of remarks, or a verdict that nothing else bears out."""
    key, said = normalize.fold(path[-1]), normalize.in_words(value)
    if isinstance(value, (list, dict)) and path[0] != "findings" and SENTENCE.search(said):
        return True
    word = normalize.fold(said)
    refuses = word in ("false", "no") and re.search("approve|pass|ready|lgtm", key)
    alarms = VERDICT.match(word) or SEVERE.search(said) or (value is True and VERDICT.search(key))
    # A word on a finding is borne out by that finding, and a word on the whole by anything in it.
    around = {"findings": [report["findings"][path[1]]]} if path[:-1] and path[0] == "findings" else report
    return bool(refuses or alarms) and not objections(around)
