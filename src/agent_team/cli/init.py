"""`agent-team init`: start a customization."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from agent_team.engine.config.layers import Layer, find_project, project_layer, user_layer
from agent_team.render import output
from agent_team.render.folder import team_file
from agent_team.resources import command, package_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--user", action="store_true", help="for all your projects, instead of this one")
    parser.add_argument("--json", action="store_true", help="print JSON")


def chosen_layer(args: argparse.Namespace) -> Layer:
    return user_layer() if args.user else project_layer(find_project(Path.cwd()))


def run(args: argparse.Namespace) -> int:
    path = team_file(chosen_layer(args).folder)
    is_new = not path.exists()
    if is_new:
        output.apply(
            [output.FileChange(path, "write", (package_folder() / "render/starter.yaml").read_bytes())]
        )
    if args.json:
        print(json.dumps({"file": str(path), "created": is_new}))
    else:
        state = f"Wrote {path}." if is_new else f"{path} is there already."
        print(f"{state} Edit it, then run `{command()} render`.")
    return 0
