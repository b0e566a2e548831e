"""StopFailure: a worker's model has failed."""

from __future__ import annotations

from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.protocol import Payload, Reply

LIMITS = ("rate_limit", "billing_error")


def stop_failure(run: Run, payload: Payload) -> Reply:
    key = protocol.key(payload)
    has_claimed = any(worker.key == key for worker in run.state.workers())
    for worker in run.state.live():
        tier = tiers.of(worker)
        # In a pane this may be another of the same type, whose claim then sets it running again.
        unclaimed = not (tier.announces_ends or worker.key or has_claimed)
        if key in (worker.key, worker.address) or (unclaimed and tier.may_claim(run, worker, payload)):
            if (error := payload.get("error")) in LIMITS:
                lifecycle.hit_limit(run, worker, payload.get("last_assistant_message") or error)
            else:
                tier.interrupt(run, worker, f"its model failed ({error})")
    return None
