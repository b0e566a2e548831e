"""SubagentStop, and Stop in a pane: a worker reports by stopping."""

from __future__ import annotations

from pathlib import Path

from agent_team.client import transcripts
from agent_team.engine.core import events
from agent_team.engine.core.state import Worker
from agent_team.engine.plans import reports
from agent_team.engine.runtime import accept_report, background, workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import (
    protocol,
    tiers,
)
from agent_team.hooks.protocol import Payload, Reply


def stop(run: Run, payload: Payload) -> Reply:
    key, message = protocol.key(payload), payload.get("last_assistant_message") or ""
    worker = workers.holder(run, key)
    if not worker:
        return _unclaimed(run, key)
    if reports.last_block(message) is None and tiers.of(worker).may_pause(
        run, worker, payload, _waits_for_a_command(run, worker, payload)
    ):
        return None
    unfinished = accept_report.finish(run, worker, message)
    transcripts.measure(run)
    if worker.status == "done":
        background.run_due(run, slow=True)
    return protocol.block(unfinished) if unfinished and not run.state.user.paused else None


def _unclaimed(run: Run, key: str) -> Reply:
    worker = next((worker for worker in run.state.live() if worker.address == key), None)
    if not worker or worker.sent_back >= run.state.team["limits"]["send_backs"]:
        return None  # the lead's notification will show that it ended without a report
    why = f"You have not taken your task. Open {run.brief_file(worker.task, worker.attempt)} with the Read tool."
    run.record(events.SentBack(task=worker.task, why=why))
    return protocol.block(why)


def _waits_for_a_command(run: Run, worker: Worker, payload: Payload) -> bool:
    """The client lists background commands without their owner, but the owner's transcript has their id."""
    shells = [job["id"] for job in payload.get("background_tasks") or [] if job.get("type") == "shell"]
    transcript = Path(payload.get("agent_transcript_path") or worker.transcript)
    said = transcript.read_bytes() if shells and transcript.is_file() else b""
    return any(shell.encode() in said for shell in shells)
