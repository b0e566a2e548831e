"""The `agent-team` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import sys
from collections.abc import Sequence

from agent_team.errors import TeamError

COMMANDS = {
    "next": "print the newest run's next step",
    "status": "show where the newest run stands",
    "report": "write a run's report as HTML or Markdown",
    "runs": "list past runs",
    "undo": "take back a run's file changes",
    "cleanup": "remove what finished runs left behind",
    "doctor": "tell which guards and tiers work on this machine",
    "link": "put this command on PATH, in a way that outlasts updates",
    "demo": "play a scripted run, with no model and no key",
    "init": "start a customization",
    "config": "change a setting",
    "render": "turn templates into agents, skills, hooks and the compiled team",
    "validate": "check a plugin, customization, agent, skill or plan",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 is fine, 1 is findings, 2 is wrong usage."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="agent-team")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen module is imported: some need packages that a run must do without.
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words)
    code = 1
    try:
        code = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has gone, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
    except TeamError as error:
        print(f"agent-team: {error}", file=sys.stderr)
        if getattr(args, "json", False):
            print(json.dumps({"error": str(error)}))
    return code
