"""`agent-team next`: the newest run's next step. It changes nothing."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.runtime.run import Run, find_project, folders
from agent_team.engine.store.ledger import Damaged
from agent_team.hooks.lead import step_calls
from agent_team.views import headline

NONE: dict[str, object] = {"run": None, "action": "none", "round": 0, "plan_file": None, "calls": []}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the step as JSON")


def run(args: argparse.Namespace) -> int:
    project = find_project(Path.cwd())
    newest = Run.current(project)
    for folder in [] if newest else folders(project)[:1]:
        try:
            newest = Run(folder)
        except Damaged:  # It is not open, and only `abort` closes a damaged run.
            closed = {**NONE, "run": folder.name, "action": "done", "outcome": "aborted"}
            print(json.dumps(closed) if args.json else f"Run {folder.name} is damaged, and was aborted.")
            return 0
    if not newest:
        print(json.dumps(NONE) if args.json else "No run here.")
    elif args.json:
        print(json.dumps(step_calls.as_json(newest)))
    else:
        print(headline.line(newest, newest.step()))
        for call in step_calls.as_json(newest)["calls"]:
            print(call["tool"], json.dumps(call["input"], ensure_ascii=False))
    return 0
