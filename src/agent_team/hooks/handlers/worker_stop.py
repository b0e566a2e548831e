"""A worker's turn ends: SubagentStop, Stop in a pane, SubagentHandback in auto mode, or StopFailure."""

from __future__ import annotations

from pathlib import Path

from agent_team.client import transcripts
from agent_team.engine import reports
from agent_team.engine.core import events, text
from agent_team.engine.core.state import Worker
from agent_team.engine.runtime import jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import accept_report, lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.protocol import Payload, Reply

LIMITS = ("rate_limit", "billing_error")


def stop(run: Run, payload: Payload) -> Reply:
    key, message = protocol.key(payload), payload.get("last_assistant_message") or ""
    worker = lifecycle.holder(run, key)
    if worker and not reports.is_attempted(message):
        waits = _waits_for_a_command(run, worker, payload)
        if tiers.of(worker).may_pause(run, worker, payload, waits):
            return None
    why = _take_report(run, key, message)
    return protocol.block(why) if why else None


def hand_back(run: Run, payload: Payload) -> Reply:
    """The report is taken at PreToolUse, since some clients then leave it out of SubagentStop."""
    key = protocol.key(payload)
    if why := _take_report(run, key, str(payload["tool_input"].get("message", ""))):
        return protocol.deny(why)
    worker = next((w for w in run.state.workers() if w.key == key and w.report), None)
    if not worker or not worker.report:
        return None
    short = f"{text.line(worker.report['summary'], 300)} ({run.report_file(worker.name)})"
    return protocol.specific("PreToolUse", updatedInput={"message": short})


def _take_report(run: Run, key: str, message: str) -> str | None:
    """Returns why the worker is sent back, if it is."""
    worker = lifecycle.holder(run, key)
    if not worker:
        return _unclaimed(run, key)
    unfinished = accept_report.finish(run, worker, message)
    transcripts.measure(run)
    if worker.status == "done":
        jobs.advance(run, slow=True)
    return None if run.state.user.paused else unfinished


def _unclaimed(run: Run, key: str) -> str | None:
    worker = next((worker for worker in run.state.live() if worker.address == key), None)
    if not worker or worker.sent_back >= run.state.team["limits"]["send_backs"]:
        return None  # the lead's notification will show that it ended without a report
    why = f"You have not taken your task. Open {run.brief_file(worker.task, worker.attempt)} with the Read tool."
    run.record(events.SentBack(task=worker.task, why=why))
    return why


def _waits_for_a_command(run: Run, worker: Worker, payload: Payload) -> bool:
    """The client lists background commands without their owner, but the owner's transcript has their id."""
    shells = [job["id"] for job in payload.get("background_tasks") or [] if job.get("type") == "shell"]
    transcript = Path(payload.get("agent_transcript_path") or worker.transcript)
    said = transcript.read_bytes() if shells and transcript.is_file() else b""
    return any(shell.encode() in said for shell in shells)


def model_failed(run: Run, payload: Payload) -> Reply:
    """StopFailure: the API gave the worker an error."""
    key = protocol.key(payload)
    has_claimed = any(worker.key == key for worker in run.state.workers())
    for worker in run.state.live():
        tier = tiers.of(worker)
        # Until it claims, a teammate in a pane is known only by its type. One picked wrongly resumes at its claim.
        unclaimed = not (tier.announces_ends or worker.key or has_claimed)
        if key in (worker.key, worker.address) or (unclaimed and tier.may_claim(run, worker, payload)):
            if (error := payload.get("error")) in LIMITS:
                lifecycle.hit_limit(run, worker, payload.get("last_assistant_message") or error)
            else:
                tier.interrupt(run, worker, f"its model failed ({error})")
    return None
