"""`agent-team validate`: check a plugin, customization, agent, skill or plan."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path

from agent_team.cli.render import from_here
from agent_team.engine.config.layers import user_layer
from agent_team.engine.core.text import count, printable
from agent_team.reading.diagnostics import Diagnostic, has_errors
from agent_team.render.plugin import find_checkout
from agent_team.resources import plugin_root
from agent_team.validate.targets import validate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without PATH this checks the plugin or project that you are in and your own customization; "
        "where there is none of these, agent-team itself."
    )
    parser.add_argument("path", metavar="PATH", nargs="?", type=Path, help="a folder or a file")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--strict", action="store_true", help="exit 1 on warnings too")
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    checked = _check_given(args) if args.path else _check_here()
    findings = sorted({finding for found in checked.values() for finding in found})
    failed = has_errors(findings) or (args.strict and bool(findings))
    paths = [str(path) for path in checked]
    if args.json:
        listed = [finding._asdict() for finding in findings]
        print(json.dumps({"ok": not failed, "checked": paths, "findings": listed}, indent=2))
    else:
        errors = sum(finding.severity == "error" for finding in findings)
        counts = f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}"
        print(*map(from_here, findings), printable(f"Checked {' and '.join(paths)}: {counts}."), sep="\n")
    return int(failed)


def _check_given(args: argparse.Namespace) -> dict[Path, list[Diagnostic]]:
    path = Path(os.path.abspath(args.path))
    if not os.path.exists(path):
        args.refuse(f"{args.path} does not exist.")
    findings = validate(path)
    if findings is None:
        args.refuse(f"{args.path} is not a plugin, project, customization, agent, skill or plan.")
    return {path: findings or []}


def _check_here() -> dict[Path, list[Diagnostic]]:
    checkout = find_checkout(Path.cwd())
    paths = [checkout] if checkout else [Path.cwd(), _project(Path.cwd()), user_layer().folder]
    checked = {p: found for p in dict.fromkeys(paths) if p.is_dir() and (found := validate(p)) is not None}
    return checked or {plugin_root(): validate(plugin_root()) or []}


def _project(start: Path) -> Path:
    """The nearest folder with a .claude, up to the repository's top. The home folder is no project."""
    for folder in (start, *start.parents):
        if folder != Path.home() and ((folder / ".claude").is_dir() or (folder / ".git").exists()):
            return folder
    return start
