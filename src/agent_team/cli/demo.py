"""`agent-team demo`: a scripted run on a scratch repository, and its report."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from agent_team.demo import script
from agent_team.errors import TeamError
from agent_team.views import lookup, report

READING_SECONDS = 0.6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="a new folder for the scratch repository")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    def say(words: str) -> None:
        if not args.json:
            print(words, flush=True)
            time.sleep(READING_SECONDS if sys.stdout.isatty() else 0)

    folder = _new_folder(args.out)
    say(f"{textwrap.fill(lookup.SCRIPTED_NOTE, 78)}\n")
    played = script.play(folder, say)
    page = report.write(played)
    if args.json:
        facts = {"run": played.id, "outcome": played.state.outcome, "rounds": played.state.round}
        print(json.dumps({"scripted": True, **facts, "project": str(folder), "report": str(page)}))
    else:
        print(f"\nThe scratch repository, yours to delete: {folder}\nThe report: {page}")
    return 0


def _new_folder(given: Path | None) -> Path:
    if not given:
        return Path(tempfile.mkdtemp(prefix="agent-team-demo-")).resolve()
    try:
        given.mkdir(parents=True, exist_ok=True)
        if not any(given.iterdir()):
            return given.resolve()
    except OSError as error:
        raise TeamError(f"{given} cannot be used ({error.strerror}). Give --out a new folder.") from None
    raise TeamError(f"{given} is not empty. Give --out a new folder.")
