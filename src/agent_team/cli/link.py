"""`agent-team link`: put this command on PATH."""

from __future__ import annotations

import argparse

from agent_team.housekeeping import link


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", metavar="FOLDER", default=link.FOLDER, help="%(default)s by default")


def run(args: argparse.Namespace) -> int:
    print(link.create(args.dir))
    return 0
