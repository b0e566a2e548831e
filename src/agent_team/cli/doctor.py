"""`agent-team doctor`: which guards and tiers work on this machine. It changes nothing."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.config import layers
from agent_team.engine.runtime.run import find_project
from agent_team.housekeeping import doctor


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    found = doctor.examine(layers.find_project(find_project(Path.cwd())))
    is_ready = all(item.status != doctor.FAIL for item in found)
    as_json = {"ready": is_ready, "checks": [item._asdict() for item in found]}
    print(json.dumps(as_json) if args.json else doctor.render(found))
    return 0 if is_ready else 1
