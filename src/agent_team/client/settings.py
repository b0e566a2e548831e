"""Claude Code's flags, and its settings files."""

from __future__ import annotations

import os

TEAMS_FLAG = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"
TASKS_FLAG = "CLAUDE_CODE_ENABLE_TODO_TOOLS"


def is_on(flag: str) -> bool:
    return means_on(os.environ.get(flag, ""))


def means_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def is_headless() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli").startswith("sdk")
