"""The sandbox and the deny rules of the client's settings, in the engine's terms."""

from __future__ import annotations

import os
import re
from pathlib import Path

from agent_team.client import settings
from agent_team.engine.runtime.user_rules import Rules


def of_session() -> Rules:
    own = settings.Settings.of_session()
    has_sandbox = bool(own.switched_on("sandbox", "enabled"))
    deny = own.listed("permissions", "deny") or []
    unreadable = [_absolute(pattern, own.project) for pattern in _patterns(deny, "Read")]
    if has_sandbox:
        hidden = own.listed("sandbox", "filesystem", "denyRead") or []
        inside = (own.project / os.path.expanduser(path) for path in hidden)
        unreadable += [str(path) for path in inside if own.project in path.parents]
    return Rules(
        sandbox=has_sandbox,
        inbox=settings.module_inbox(),
        excluded=own.listed("sandbox", "excludedCommands") or [],
        denied=_patterns(deny, "Bash") + (["*"] if "Bash" in deny else []),
        unreadable=unreadable,
    )


def _patterns(rules: list[str], tool: str) -> list[str]:
    return [found[1] for rule in rules if (found := re.fullmatch(rf"{tool}\((.+)\)", rule, re.S))]


def _absolute(pattern: str, project: Path) -> str:
    """A Read rule's path starts at the root with `//`, at home with `~/`, and otherwise in the project."""
    if pattern.startswith("//"):
        return pattern[1:]
    start = Path.home().resolve() if pattern.startswith("~/") else project
    at_any_depth = "" if "/" in pattern.removeprefix("./").rstrip("/") else "**/"
    escaped = re.sub(r"[][]", r"\\\g<0>", str(start))
    return f"{escaped}/{at_any_depth}{re.sub(r'^[.~]?/', '', pattern)}"
