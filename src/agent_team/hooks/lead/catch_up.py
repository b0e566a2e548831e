"""Taking in what changed while the lead was away: the plan file, token use and silent workers."""

from __future__ import annotations

import time

from agent_team.client import transcripts
from agent_team.engine.config import team
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import jobs, planning
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lead_as_builder
from agent_team.hooks import tiers
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.protocol import Payload, permission_modes
from agent_team.housekeeping import closing


def catch_up(run: Run, payload: Payload) -> Step:
    """Take in what changed while the lead was away. Quick enough for a hook that the user waits on."""
    sync_plan(run, payload)
    transcripts.measure(run)
    lost = [] if run.state.user.paused else silent(run)
    for worker in lost:
        tiers.of(worker).interrupt(run, worker, "it was silent for too long", abandoned=True)
    for worker in lost:
        tiers.of(worker).fell_silent(run, worker)
    return jobs.advance(run)


def take_leads_report(run: Run) -> tuple[Step, str]:
    """The step after the lead's report as a builder, and why it is sent back, if it is."""
    unfinished = lead_as_builder.take_report(run)
    transcripts.measure(run)
    return run.step(), unfinished or ""


def silent(run: Run) -> list[Worker]:
    watched = (worker for worker in run.state.live() if tiers.of(worker).can_fall_silent)
    return [worker for worker in watched if transcripts.is_silent(run.state, worker, time.time())]


def close(run: Run) -> None:
    """Close an ended run, after its last jobs, such as removing its worktrees."""
    if run.is_native:
        jobs.advance(run)
    closing.close(run)


def close_if_idle(run: Run) -> bool:
    """Close an ended run from another session, unless a worker may still be running: the guard must stay on."""
    unfinished = worker_calls.running_at_the_end(run)
    if run.is_native and not all(transcripts.is_silent(run.state, w, time.time()) for w in unfinished):
        return False
    close(run)
    return True


def sync_plan(run: Run, payload: Payload, written: bool = False) -> None:
    """Read the plan file if it has changed, and check it against this client and its settings."""

    def notes() -> list[str]:
        return team.notices(run.project) + permission_modes.warnings(run, payload)

    planning.sync(
        run, {tier.name: why for tier in tiers.ALL if (why := tier.why_unavailable())}, notes, written
    )
