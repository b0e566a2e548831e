"""`agent-team config`: change a setting and render it, or show the value that a run gets."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from agent_team.cli.init import chosen_layer
from agent_team.cli.render import finish
from agent_team.engine.config import team
from agent_team.engine.config.layers import find_project
from agent_team.engine.parsing.schema import choose
from agent_team.errors import TeamError
from agent_team.reading.diagnostics import Diagnostic, has_errors
from agent_team.reading.document import parse_yaml, read_text
from agent_team.render import output, settings, targets
from agent_team.render.folder import team_file


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    change = actions.add_parser("set", help="change a value in team.yaml, keeping its comments, and render")
    show = actions.add_parser("get", help="print the value that a run in this project gets")
    for action in (change, show):
        action.add_argument("key", help="such as max_rounds or roles.reviewer.model")
        action.add_argument("--json", action="store_true", help="print JSON")
    change.add_argument("value", help="text, a number, or a YAML list such as '[Read, Grep]'")
    change.add_argument("--user", action="store_true", help="for all your projects, instead of this one")


def run(args: argparse.Namespace) -> int:
    return _set(args) if args.action == "set" else _get(args)


def _get(args: argparse.Namespace) -> int:
    value: Any = team.load(find_project(Path.cwd()))
    for key in args.key.split("."):
        known = value if isinstance(value, dict) else {}
        if key not in known:
            fix = choose(key, known) if known else "Leave out the last part."
            raise TeamError(f"The compiled team has no `{args.key}`. {fix}")
        value = known[key]
    is_text = isinstance(value, str) and not args.json
    print(value if is_text else json.dumps(value, indent=2, ensure_ascii=False))
    return 0


def _set(args: argparse.Namespace) -> int:
    layer, keys = chosen_layer(args), args.key.split(".")
    value = settings.parse_value(args.value, settings.schema_at(keys))
    path = team_file(layer.folder)
    findings: list[Diagnostic] = []
    text = (read_text(path, findings) if path.exists() else None) or ""
    before = parse_yaml(text, str(path))
    findings += before.findings
    if not isinstance(before.data, (dict, type(None))):
        findings.append(
            Diagnostic(str(path), 1, "error", "The file holds no settings.", "Write `key: value`.")
        )
    if not findings:
        text = settings.with_value(text, keys, value)
        findings = targets.check_layer(layer, {path: parse_yaml(text, str(path))})[0].findings
    if has_errors(findings):
        if not args.json:
            print(f"{args.key} was not set, because the result would have errors:")
        return finish([targets.Rendering([], findings)], check=False, as_json=args.json)
    _save(path, text)
    if not args.json:
        print(f"Set {args.key} in {path}.")
    return finish([targets.for_layer(layer)], check=False, as_json=args.json)


def _save(path: Path, text: str) -> None:
    uses_crlf = path.exists() and b"\r\n" in path.read_bytes()
    content = (text.replace("\n", "\r\n") if uses_crlf else text).encode()
    # Through a link, as dotfile managers make them, and not over it.
    output.apply([output.FileChange(path.resolve(), "write", content)])
