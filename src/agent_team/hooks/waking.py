"""Taking in what changed while the lead was away."""

from __future__ import annotations

import time

from agent_team.client import transcripts
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import background, workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import (
    host,
    tiers,
)
from agent_team.hooks.protocol import Payload


def catch_up(run: Run, payload: Payload) -> Step:
    """Take in what changed while the lead was away. Quick enough for a hook that the user waits on."""
    host.sync_plan(run, payload)
    transcripts.measure(run)
    watched = [] if run.state.user.paused else run.state.live()
    silent = [worker for worker in watched if transcripts.is_silent(run.state, worker, time.time())]
    for worker in silent:
        workers.interrupt(
            run, worker, "it was silent for too long", tiers.of(worker).can_continue, stray=True
        )
    for worker in silent:
        tiers.of(worker).fell_silent(run, worker)
    return background.run_due(run)
