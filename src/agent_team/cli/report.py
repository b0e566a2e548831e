"""`agent-team report`: a run's report, as an HTML page or as a pull request's description."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.runtime.run import find_project
from agent_team.views import lookup, report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="RUN", nargs="?", help="a run's id; the newest by default")
    parser.add_argument("--markdown", action="store_true", help="print a pull request's description instead")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write to this file")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    found = lookup.require(find_project(Path.cwd()), args.name)
    description = report.markdown(found) if args.markdown else None
    if description and not args.out:
        print(json.dumps({"run": found.id, "markdown": description}) if args.json else description.rstrip())
    else:
        path = str(report.write(found, args.out, description))
        print(json.dumps({"run": found.id, "report": path}) if args.json else text.command(path))
    return 0
