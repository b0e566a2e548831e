"""StopFailure: a worker's model has failed."""

from __future__ import annotations

from agent_team.engine.runtime import workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import (
    protocol,
    tiers,
)
from agent_team.hooks.protocol import Payload, Reply


def stop_failure(run: Run, payload: Payload) -> Reply:
    key = protocol.key(payload)
    has_claimed = any(worker.key == key for worker in run.state.workers())
    for worker in run.state.live():
        # In a pane this may be another of the same type, whose claim then sets it running again.
        unclaimed = not tiers.of(worker).announces_ends and not (worker.key or has_claimed)
        if key in (worker.key, worker.address) or (
            unclaimed and tiers.of(worker).may_claim(run, worker, payload)
        ):
            workers.interrupt(
                run, worker, f"its model failed ({payload.get('error')})", tiers.of(worker).can_continue
            )
    return None
