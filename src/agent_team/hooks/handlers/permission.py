"""PermissionRequest on an edit: plan mode asks before every write, and the plan file is part of planning."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply


def permission(run: Run, payload: Payload) -> Reply:
    path = Path(protocol.file(payload))
    if payload.get("permission_mode") != "plan" or path != run.folder.resolve() / run.plan_file.name:
        return None
    return protocol.specific("PermissionRequest", decision={"behavior": "allow"})
