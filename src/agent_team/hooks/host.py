"""What this client and its settings mean for a plan."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from agent_team.engine.config import team
from agent_team.engine.runtime import planning
from agent_team.engine.runtime.run import Run

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload

TEAMS_FLAG = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"
TASKS_FLAG = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
MODE_NOTES = {
    "default": "Workers will stop to ask before edits and commands. Shift+Tab and /permissions change that.",
    "acceptEdits": "Workers will stop to ask before commands that you have not allowed in /permissions.",
    "dontAsk": "Workers are refused whatever you have not allowed in /permissions.",
    "plan": "Workers cannot edit in plan mode. Leave it with Shift+Tab before you approve.",
}


def is_on(flag: str) -> bool:
    return means_on(os.environ.get(flag, ""))


def means_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def is_headless() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli").startswith("sdk")


def closed_tiers() -> dict[str, str]:
    if is_on(TEAMS_FLAG) and not is_headless():
        return {}
    return {
        "teammates": (
            f"Teammates need the interactive client (not -p), started with {TEAMS_FLAG}=1. "
            'Tell the user so, and offer "tier": "subagents", which keeps the same promises.'
        )
    }


def planning_notes(payload: Payload) -> list[str]:
    note = (
        "Plan mode refuses the plan file. Ask the user to leave it with Shift+Tab; gate A does the same job."
    )
    return [note] if payload.get("permission_mode") == "plan" else []


def sync_plan(run: Run, payload: Payload, written: bool = False) -> None:
    def notes() -> list[str]:
        mode = MODE_NOTES.get(payload.get("permission_mode", ""))
        return team.notices(run.project) + ([mode] if mode else [])

    planning.sync(run, closed_tiers(), notes, written)
