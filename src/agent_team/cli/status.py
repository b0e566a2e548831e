"""`agent-team status`: where a run stands. It changes nothing."""

from __future__ import annotations

import argparse
import contextlib
import json
import sys
import time
from pathlib import Path

from agent_team.engine.core import candidate, text
from agent_team.engine.core.trees import PROJECT
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run, find_project
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.views import lookup, overview, status
from agent_team.views.overview import Overview

CLEAR_SCREEN = "\x1b[H\x1b[2J"
WATCH_SECONDS = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="RUN", nargs="?", help="a run's id; the newest by default")
    parser.add_argument("--watch", action="store_true", help="follow the run until it ends")
    passed = "the run is at gate B or approved, with every criterion met and nothing waived"
    parser.add_argument("--exit-code", action="store_true", help=f"exit 1 unless {passed}")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--line", action="store_true", help="one short line, or none if no run is open")
    form.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    project = find_project(Path.cwd())
    if args.line and not args.name and not paths.open_run(str(project)) and not args.exit_code:
        return 0
    try:
        found = lookup.find(project, args.name)
    except TeamError:
        if args.line:  # a status line shows no stderr
            print("agent-team: the run cannot be read; see /agent-team status")
        raise
    if not found:
        print(json.dumps({"run": None, "action": "none"}) if args.json else lookup.NO_RUN)
        return int(args.exit_code)
    with lookup.reading(found):
        if args.watch:
            _watch(found, args)
        now = overview.gather(found)
        if not args.watch:
            print(_render(found, now, args))
    return int(args.exit_code and (not now["passed"] or _changed_since_checks(found)))


def _changed_since_checks(found: Run) -> bool:
    """Whether the work that waits at gate B has changed on disk, which only the next hook will record."""
    if found.state.outcome or not (checked := candidate.on_disk(found.state.tree.files)):
        return False
    now = tracking.on_disk(found, PROJECT, checked)
    if moved := [path for path, version in now.items() if checked[path] not in (version, None)]:
        print(f"agent-team: {text.some(moved)} changed since the checks ran.", file=sys.stderr)
    return bool(moved)


def _render(found: Run, now: Overview, args: argparse.Namespace) -> str:
    return json.dumps(now) if args.json else status.line(found, now) if args.line else status.full(found, now)


def _watch(found: Run, args: argparse.Namespace) -> None:
    """A terminal is redrawn. Anything else gets a new entry only when there is news."""
    redraws, told = sys.stdout.isatty() and not args.json, None
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        while True:
            found.refresh()
            now = overview.gather(found)
            news = {**now, "checks": [(row["command"], row["last_line"]) for row in now["checks"]]}
            if redraws or news != told:
                gap = "" if args.json or args.line or not told else "\n"
                print((CLEAR_SCREEN if redraws else gap) + _render(found, now, args), flush=True)
            if now["outcome"]:
                return
            told = news
            time.sleep(WATCH_SECONDS)
