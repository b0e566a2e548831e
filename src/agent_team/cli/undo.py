"""`agent-team undo`: take back a run's file changes."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.runtime.run import find_project
from agent_team.housekeeping import undo, undo_text
from agent_team.views import lookup


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = undo_text.FILES_ONLY
    parser.add_argument("name", metavar="RUN", nargs="?", help="a run's id; the newest by default")
    parser.add_argument("--dry-run", action="store_true", help="only list what would be taken back")
    parser.add_argument("--skip-edited", action="store_true", help="undo all but the files edited since")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    found = lookup.require(find_project(Path.cwd()), args.name)
    plan = undo.plan(found)
    is_refused = bool(plan.edited) and not args.skip_edited
    refs = {} if is_refused or args.dry_run else undo.carry_out(found, plan)
    if args.json:
        files = {"restore": plan.restored, "remove": plan.removed}
        left = {"edited": plan.edited, "unowned": plan.others}
        note = undo_text.FILES_ONLY
        print(
            json.dumps({"run": found.id, "done": plan.is_done, **files, **left, "refs": refs, "note": note})
        )
    else:
        print(undo_text.render(found, plan, refs, is_refused))
    return 1 if is_refused else 0
