"""PostToolUse and PermissionRequest on the lead's edits: it writes the plan, and its report as a builder."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.runtime import jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lead_as_builder
from agent_team.hooks import protocol
from agent_team.hooks.lead import catch_up, instructions
from agent_team.hooks.protocol import Payload, Reply


def after(run: Run, payload: Payload) -> Reply:
    path = Path(protocol.file(payload))
    if lead_as_builder.at_work(run) and path.parent == run.folder / "reports":
        return instructions.reply(run, payload, *catch_up.take_leads_report(run))
    if run.state.outcome or path != run.plan_file.resolve():
        return None
    catch_up.sync_plan(run, payload, written=True)
    return instructions.reply(run, payload, jobs.advance(run))


def permission(run: Run, payload: Payload) -> Reply:
    """Plan mode asks before every write. Writing the plan file is part of planning, so it is allowed."""
    path = Path(protocol.file(payload))
    if payload.get("permission_mode") != "plan" or path != run.folder.resolve() / run.plan_file.name:
        return None
    return protocol.specific("PermissionRequest", decision={"behavior": "allow"})
