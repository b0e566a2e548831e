"""Writes the tiers' names into the plan's schema, and reference.md from the specs and schemas. Tests hold both."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from agent_team.engine.parsing.schema import load
from agent_team.hooks import tiers
from agent_team.render.specs import FLAGS

ROOT = Path(__file__).resolve().parents[1]
PLAN_SCHEMA = ROOT / "schemas/plan.schema.json"
GATES = {"plan": "**gate A**", "stage": "**gate**", "ship": "**gate B**"}


def plan_schema() -> str:
    names = json.dumps([tier.name for tier in tiers.OFFERED])
    return re.sub(r'(?<="tier": \{"enum": )\[.*?]', names, PLAN_SCHEMA.read_text(encoding="utf-8"))


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    joined = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in lines)
    return f"{title}\n\n" + "\n".join(f"| {row} |" for row in joined)


def fields(title: str, schema: dict[str, Any], defaults: dict[str, Any] | None = None) -> str:
    rows = []
    for name, field in schema["properties"].items():
        choices = f" ({', '.join(f'`{value}`' for value in field['enum'])})" if "enum" in field else ""
        required = " (required)" if name in schema.get("required", []) else ""
        row = [f"`{name}`{required}", field["description"] + choices]
        default = (defaults or {}).get(name)
        shown = f"`{str(default).lower()}`" if default and isinstance(default, (str, int)) else ""
        rows.append([*row, shown] if defaults else row)
    return table(title, ["Field", "Meaning", *["Default"] * bool(defaults)], rows)


def stage(spec: dict[str, Any]) -> str:
    if "gate" in spec:
        return GATES[spec["gate"]]
    name = spec.get("role") or spec.get("use") or spec["id"]
    return (f"({name})" if spec.get("optional") else name) + " ↻" * ("back_to" in spec)


def page() -> str:
    team = json.loads((ROOT / "team.json").read_bytes())
    plan, report, settings = (load(name) for name in ("plan", "report", "team"))
    patterns = [
        [f"`{name}`", spec["description"], " → ".join(map(stage, spec["stages"]))]
        for name, spec in team["patterns"].items()
    ]
    roles = [
        [f"`{name}`", role["model"], ", ".join(role["tools"]), ", ".join(filter(role.get, FLAGS))]
        for name, role in team["roles"].items()
    ]
    parts = [
        "# Reference\n\nMade by `docs/make_reference.py` from the specs and schemas.",
        table(
            "## Patterns\n\nA stage in brackets runs only if needed; ↻ can start another round.",
            ["Pattern", "For", "Stages"],
            patterns,
        ),
        table("## Roles", ["Role", "Model", "Tools", "It"], roles),
        fields("## Plan", plan, {**team, "version": None, "isolation": "shared"}),
        fields("### A criterion", plan["$defs"]["criterion"]),
        fields("### A task", plan["$defs"]["task"]),
        fields("### A reply", plan["$defs"]["reply"]),
        fields("## Report\n\nThe fenced `json` block that ends a worker's last message.", report),
        fields("## Settings\n\nThe keys of `team.yaml`; see [Customizing](customizing.md).", settings, team),
        fields("### Limits", settings["properties"]["limits"], team["limits"]),
        fields("### A role\n\nIn `roles/<name>.yaml`, or under `roles` in `team.yaml`.", load("role")),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PLAN_SCHEMA.write_text(plan_schema(), encoding="utf-8")
    (ROOT / "docs/reference.md").write_text(page(), encoding="utf-8")
