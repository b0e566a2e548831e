"""`agent-team undo`: take back a run's file changes."""

from __future__ import annotations

import argparse
import json
import shlex
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run, find_project
from agent_team.housekeeping import undo
from agent_team.views import lookup

FILES_ONLY = (
    "Undo covers files only, and none that git ignores. Commits, the index, installed packages "
    "and whatever else a command did stay as they are."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = FILES_ONLY
    parser.add_argument("name", metavar="RUN", nargs="?", help="a run's id; the newest by default")
    parser.add_argument("--dry-run", action="store_true", help="only list what would be taken back")
    parser.add_argument(
        "--skip-edited", action="store_true", help="leave files edited since, and undo the rest"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    found = lookup.require(find_project(Path.cwd()), args.name)
    plan = undo.plan(found)
    is_refused = bool(plan.edited) and not args.skip_edited
    refs = {} if is_refused or args.dry_run else undo.carry_out(found, plan)
    if args.json:
        files = {
            "restore": plan.restored,
            "remove": plan.removed,
            "edited": plan.edited,
            "unowned": plan.others,
        }
        print(json.dumps({"run": found.id, "done": bool(refs), **files, "refs": refs, "note": FILES_ONLY}))
    else:
        print("\n".join([*_files(plan, bool(refs)), *_ending(found, plan, refs, is_refused), FILES_ONLY]))
    return 1 if is_refused else 0


def _files(plan: undo.Undo, is_done: bool) -> list[str]:
    groups = {
        "Restored" if is_done else "To restore": plan.restored,
        "Removed" if is_done else "To remove": plan.removed,
        "Left, since they are not the team's work": plan.others,
        "Left, since they were edited outside the team's work": plan.edited,
    }
    return [
        line
        for heading, paths in groups.items()
        if paths
        for line in (f"{heading}:", *(f"  {text.command(path)}" for path in paths))
    ]


def _ending(found: Run, plan: undo.Undo, refs: dict[str, str], is_refused: bool) -> list[str]:
    if is_refused:
        fix = "Add --skip-edited to take back the rest." if plan.back else "Take the team's part out by hand."
        return [f"Nothing was undone, because your own edits would be lost. {fix}"]
    if not refs:
        return ["Nothing was undone yet." if plan.back else f"Run {found.id} has left nothing to undo."]
    lines = [
        f"To get a file back: git{'' if label == '.' else ' -C ' + shlex.quote(label)} restore --source={ref} -- FILE"
        for label, ref in refs.items()
    ]
    is_committed = "Committed " in found.state.commit
    return lines + (
        ["The run's commit stays, so git now shows its reverse as a change."] if is_committed else []
    )
