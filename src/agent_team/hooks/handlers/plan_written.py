"""PostToolUse on an edit: the lead may have written the plan."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.runtime import background
from agent_team.engine.runtime.run import Run
from agent_team.hooks import (
    host,
    lead_messages,
)
from agent_team.hooks.protocol import Payload, Reply


def plan_written(run: Run, payload: Payload) -> Reply:
    path = Path(payload["cwd"], payload["tool_input"].get("file_path", ""))
    if run.state.outcome or path.resolve() != run.plan_file.resolve():
        return None
    host.sync_plan(run, payload, written=True)
    return lead_messages.reply(run, payload, background.run_due(run))
