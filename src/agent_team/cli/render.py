"""`agent-team render`: turn templates into agents, skills, hooks and the compiled team."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from agent_team.engine.config.layers import find_project, layers
from agent_team.reading.diagnostics import Diagnostic, has_errors
from agent_team.render import output, targets
from agent_team.render.plugin import find_checkout
from agent_team.resources import command, plugin_root

_LISTED = 40


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "In the plugin's source this renders the plugin. Anywhere else it renders your customizations: "
        "the user's and the project's."
    )
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if a file is stale")
    parser.add_argument("--json", action="store_true", help="print JSON")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--out", metavar="DIR", type=Path, help="make a complete plugin in this folder")
    for name in ("user", "project"):
        text = f"render only the {name}'s customization"
        target.add_argument(f"--{name}", dest="layer", action="store_const", const=name, help=text)


def run(args: argparse.Namespace) -> int:
    return finish(_renderings(args), check=args.check, as_json=args.json)


def _renderings(args: argparse.Namespace) -> list[targets.Rendering]:
    checkout = find_checkout(Path.cwd())
    if args.out:
        return [targets.for_folder(checkout or plugin_root(), args.out.expanduser().resolve())]
    if checkout and not args.layer:
        return [targets.for_checkout(checkout)]
    chosen = [layer for layer in layers(find_project(Path.cwd())) if args.layer in (None, layer.name)]
    renderings = [targets.for_layer(layer) for layer in chosen]
    if not any(layer.folder.is_dir() for layer in chosen):
        print(f"Nothing is customized here. `{command()} init` starts a customization.", file=sys.stderr)
        if args.check and not args.layer:
            # There is no customization to check, so check the plugin's own rendered files.
            renderings.append(targets.for_checkout(plugin_root()))
    return renderings


def finish(renderings: Sequence[targets.Rendering], *, check: bool, as_json: bool) -> int:
    """Make the changes, unless this is a check; print them; give the exit code."""
    changes = [change for rendering in renderings for change in rendering.changes]
    findings = sorted({finding for rendering in renderings for finding in rendering.findings})
    if not check:
        output.apply(changes)
    failed = has_errors(findings) or (check and bool(changes))
    if as_json:
        listed = [{"file": str(change.path), "action": change.action} for change in changes]
        found = [finding._asdict() for finding in findings]
        print(json.dumps({"ok": not failed, "changes": listed, "findings": found}, indent=2))
    else:
        print(*map(from_here, findings), *_summary(changes, check, has_errors(findings)), sep="\n")
    return int(failed)


def _summary(changes: list[output.FileChange], check: bool, refused: bool) -> list[str]:
    verbs = {"write": "stale", "remove": "left over"} if check else {"write": "wrote", "remove": "removed"}
    lines = [f"{verbs[change.action]} {from_here(change.path)}" for change in changes]
    if len(lines) > _LISTED and not check:
        lines = [f"Rendered {len(lines)} files in {os.path.commonpath([c.path for c in changes])}."]
    if check and changes:
        lines.append(f"Run `{command()} render` to bring these up to date.")
    if refused:
        lines.append("What has errors was not rendered.")
    return lines or ["Everything is up to date."]


def from_here(place: Path | Diagnostic) -> str:
    """As text, with its path from the current folder if it is inside it."""
    return str(place).removeprefix(f"{Path.cwd()}/")
