"""`agent-team next`: the newest run's next step. It changes nothing."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.run import Run, find_project, folders
from agent_team.hooks import calls
from agent_team.views import headline


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the step as JSON")


def run(args: argparse.Namespace) -> int:
    project = find_project(Path.cwd())
    newest = Run.current(project) or next((Run(folder) for folder in folders(project)), None)
    if not newest:
        none: dict[str, object] = {"run": None, "action": "none", "round": 0, "plan_file": None, "calls": []}
        print(json.dumps(none) if args.json else "No run here.")
    elif args.json:
        print(json.dumps(calls.as_json(newest)))
    else:
        print(headline.line(newest, newest.step()))
        for call in calls.as_json(newest)["calls"]:
            print(call["tool"], json.dumps(call["input"], ensure_ascii=False))
    return 0
