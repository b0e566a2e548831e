"""The rules that the user gave the client. They hold for the engine's commands as for the Bash tool's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypedDict

from agent_team.engine.runtime import sandbox
from agent_team.engine.shell import syntax

# Programs that only start another one, with their own options and numbers. The client's rules see through them.
STARTERS = r"((timeout|time|nice|nohup|stdbuf|env|exec|xargs)( (-\S+|\d\S*|\w+=\S*))* )*"


class Rules(TypedDict):
    sandbox: bool  # whether commands run in the client's sandbox
    inbox: str  # see `sandbox`
    excluded: list[str]  # patterns of commands that the user lets out of the sandbox
    denied: list[str]  # patterns of commands that must not run
    unreadable: list[str]  # absolute paths, in .gitignore's syntax


NONE = Rules(sandbox=False, inbox="", excluded=[], denied=[], unreadable=[])


def denied(rules: Rules, commands: Iterable[str]) -> dict[str, str]:
    """The commands that a deny rule forbids, each with its rule. Only the client knows of `--disallowedTools`."""
    wanted = list(dict.fromkeys(filter(None, commands)))
    found = {
        command: f"Bash({pattern})"
        for command in wanted
        for pattern in rules["denied"]
        if any(_matches(pattern, part) for part in _parts(command))
    }
    asked = zip(wanted, sandbox.denying_rules(rules["inbox"], wanted))
    return found | {command: rule for command, rule in asked if rule}


def is_excluded(rules: Rules, command: str) -> bool:
    """Whether the user lets every part of it out of the sandbox."""
    parts = _parts(command)
    return bool(parts) and all(any(_matches(one, part) for one in rules["excluded"]) for part in parts)


def _parts(command: str) -> list[str]:
    simple = (part for part in syntax.commands(syntax.parse_leniently(command)) if part.kind == "simple")
    return [" ".join(part.arguments) for part in simple if part.arguments]


def _matches(pattern: str, part: str) -> bool:
    """`*` is any text. A final ` *` or `:*` stands for any arguments, or none."""
    start, with_arguments = re.subn(r"[ :]\*$", "", pattern)
    regex = ".*".join(map(re.escape, start.split("*"))) + ("( .*)?" if with_arguments else "")
    return bool(re.fullmatch(STARTERS + regex, part, re.S))
