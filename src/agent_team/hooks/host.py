"""What this client and its settings mean for a plan."""

from __future__ import annotations

from agent_team.engine.config import team
from agent_team.engine.runtime import planning
from agent_team.engine.runtime.run import Run
from agent_team.hooks import tiers
from agent_team.hooks.protocol import Payload

MODE_NOTES = {
    "default": "Workers will stop to ask before edits and commands. Shift+Tab and /permissions change that.",
    "acceptEdits": "Workers will stop to ask before commands that you have not allowed in /permissions.",
    "dontAsk": "Workers are refused whatever you have not allowed in /permissions.",
    "plan": "Workers cannot edit in plan mode. Leave it with Shift+Tab before you approve.",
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

    planning.sync(run, {tier.name: why for tier in tiers.ALL if (why := tier.why_closed())}, notes, written)
