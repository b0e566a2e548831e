"""PostToolUse and PostToolUseFailure on an edit or a command: see what it did."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import commands
from agent_team.engine.store import open_calls
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply


def notice(project: str, payload: Payload) -> Reply:
    name = open_calls.name(payload.get("tool_use_id")), protocol.key(payload)
    calls = (call for call in open_calls.listed(project) if call["kind"] != "background")
    call = next((call for call in calls if (call["id"], call["key"]) == name), None)
    run = Run.current(Path(project)) if call else None
    if not (call and run and run.is_native):
        return None
    response, took = payload.get("tool_response"), payload.get("duration_ms")
    in_background = isinstance(response, dict) and bool(response.get("backgroundTaskId"))
    said = commands.after(run, call, took / 1000 if took is not None else None, in_background)
    return protocol.context(payload["hook_event_name"], said) if said else None
