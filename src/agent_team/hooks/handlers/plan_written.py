"""PostToolUse on an edit: the lead may have written the plan, or its report of a task that it builds."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.runtime import background, light_path
from agent_team.engine.runtime.run import Run
from agent_team.hooks import client_fit, lead_messages, protocol, waking
from agent_team.hooks.protocol import Payload, Reply


def plan_written(run: Run, payload: Payload) -> Reply:
    path = Path(protocol.file(payload))
    if light_path.at_work(run) and path.parent == run.folder / "reports":
        return lead_messages.reply(run, payload, *waking.judge_own_report(run))
    if run.state.outcome or path != run.plan_file.resolve():
        return None
    client_fit.sync_plan(run, payload, written=True)
    return lead_messages.reply(run, payload, background.run_due(run))
