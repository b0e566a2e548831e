"""`agent-team render`: turn templates into agents, skills, hooks and the compiled team."""

from __future__ import annotations

import argparse
from pathlib import Path

from agent_team.render import output, targets
from agent_team.render.findings import has_errors
from agent_team.render.plugin import find_checkout
from agent_team.resources import plugin_root


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if a file is stale")


def run(args: argparse.Namespace) -> int:
    changes, findings = targets.for_checkout(find_checkout(Path.cwd()) or plugin_root())
    for finding in findings:
        print(finding)
    if has_errors(findings):
        return 1
    if not args.check:
        output.apply(changes)
    for change in changes:
        print("stale" if args.check else change.action, change.path)
    return int(args.check and bool(changes))
