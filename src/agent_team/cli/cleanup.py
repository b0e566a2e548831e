"""`agent-team cleanup`: list what finished runs left behind, and with --yes remove it."""

from __future__ import annotations

import argparse
import json
import math
from pathlib import Path

from agent_team.engine.runtime.run import find_project
from agent_team.housekeeping import cleanup
from agent_team.housekeeping.removable import Removable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="remove what is listed")
    age = f"remove a run's folder and snapshots this long after its end (default {cleanup.DAYS})"
    parser.add_argument("--older-than", metavar="DAYS", type=_days, default=cleanup.DAYS, help=age)
    parser.add_argument("--json", action="store_true", help="print JSON")


def _days(given: str) -> float:
    try:
        if 0 <= float(given) < math.inf:
            return float(given)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{given!r} is no number of days. Give 0 or more, such as 30.")


def run(args: argparse.Namespace) -> int:
    found = cleanup.survey(find_project(Path.cwd()), args.older_than)
    failures = cleanup.carry_out(found) if args.yes else []
    failed = {item for item, _ in failures}
    going = [(item, "") for item in found if item.remove and item not in failed]
    if args.json:
        kept = [(item, item.why_kept) for item in found if not item.remove]
        lists = {"remove": going, "keep": kept, "failed": failures}
        print(json.dumps({"done": args.yes, **{name: _as_json(items) for name, items in lists.items()}}))
    elif args.yes and (going or failures):
        done = [*cleanup.listing("Removed:", going), *cleanup.listing("Not removed:", failures)]
        print("\n".join([*cleanup.kept(found), *done]))
    else:
        print(cleanup.preview(found, "the same command with --yes"))
    return 1 if failures else 0


def _as_json(items: list[tuple[Removable, str]]) -> list[dict[str, str]]:
    return [{"run": item.run, "kind": item.kind, "what": item.what, "why": why} for item, why in items]
