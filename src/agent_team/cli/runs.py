"""`agent-team runs`: the project's runs with their summaries, the newest first."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.runtime.run import find_project
from agent_team.views import run_list


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    rows = run_list.gather(find_project(Path.cwd()))
    print(json.dumps({"runs": rows}) if args.json else run_list.render(rows))
    return 0
