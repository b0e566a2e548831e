"""PostToolUseFailure: a worker could not be started."""

from __future__ import annotations

from agent_team.engine.runtime import jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import tiers
from agent_team.hooks.lead import instructions
from agent_team.hooks.protocol import Payload, Reply


def failed(run: Run, payload: Payload) -> Reply:
    why = f"it could not be started ({str(payload.get('error'))[:200]})"
    unlaunched = [worker for worker in run.state.live() if worker.call == payload["tool_use_id"]]
    tiers.current(run).call_failed(run, payload["tool_use_id"], why)
    for worker in unlaunched:
        lifecycle.interrupt(run, worker, why, reachable=False)
    return instructions.reply(run, payload, jobs.advance(run)) if unlaunched else None
