"""What rendering would change in a checkout of the plugin, in a customization, or in a new folder."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from agent_team.render.compiler import compile_team
from agent_team.render.findings import Finding
from agent_team.render.output import Change, plan_changes
from agent_team.render.plugin import RENDERED, plugin_files
from agent_team.render.specs import load_specs


class Outcome(NamedTuple):
    changes: list[Change]
    findings: list[Finding]


def for_checkout(root: Path) -> Outcome:
    specs = load_specs([root / "templates"])
    files = plugin_files(specs, compile_team(specs))
    wanted = {root / name: text.encode() for name, text in files.items()}
    # Here the rendered folders hold nothing else, and git keeps what they held.
    ours = [path for pattern in RENDERED for path in root.glob(pattern)]
    return Outcome(plan_changes(wanted, ours, specs.findings), specs.findings)
