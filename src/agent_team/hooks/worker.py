"""A worker's hooks: it claims its task by reading its brief, and reports by stopping."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.client import transcripts
from agent_team.engine.core.state import Worker
from agent_team.engine.plans import reports
from agent_team.engine.runtime import accept_report, background, briefs, workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol, tools
from agent_team.hooks.teammates import roster, turns

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply

# Files of the run that hold what builders and the lead said.
HEARSAY = ("progress.md", "history.log", "plan.json", "gate.md", "report.html", "ledger.db")


def read(run: Run, payload: Payload) -> Reply:
    path = Path(payload["cwd"], payload["tool_input"].get("file_path", "")).resolve()
    if run.folder not in path.parents:
        return None
    if path.parent == run.folder / "briefs":
        return _claim(run, payload, path)
    reader = workers.holder(run, protocol.key(payload))
    if reader and not run.state.paused and _is_hidden(run, reader, path):
        return tools.refuse(
            run, payload, "A review is independent of what builders said. Judge the diff and the code."
        )
    # The run's own files lie outside a worktree, and must not cost a permission prompt there.
    return None if run.folder / "trees" in path.parents else protocol.allow()


def _claim(run: Run, payload: Payload, brief: Path) -> Reply:
    agent_id, transcript = payload.get("agent_id"), payload.get("transcript_path", "")
    meant = next((w for w in run.state.live() if run.brief_file(w.task, w.attempt) == brief), None)
    if meant and not _is_meant(run, meant, payload):
        return tools.refuse(
            run, payload, "That is another worker's brief. Read the one that your prompt names."
        )
    own = transcripts.locate(transcript, agent_id) if agent_id else transcript
    try:
        note = workers.claim(run, brief, protocol.key(payload), own, Path(payload["cwd"]).resolve())
    except workers.Refusal as refusal:
        return None if run.state.paused else tools.refuse(run, payload, str(refusal))
    return protocol.specific(
        "PreToolUse", permissionDecision="allow", **({"additionalContext": note} if note else {})
    )


def _is_meant(run: Run, worker: Worker, payload: Payload) -> bool:
    if worker.tier == "teammates":
        return roster.may_claim(run, worker, payload)
    agent_id = payload.get("agent_id")
    return bool(agent_id) and (worker.tier == "workflow" or worker.address in ("", agent_id))


def _is_hidden(run: Run, reader: Worker, path: Path) -> bool:
    task = run.graph.tasks[reader.task]
    author = next((worker for worker in run.state.workers() if run.report_file(worker.name) == path), None)
    if author:
        return briefs.is_hidden(run.state, task, author.role)
    return task.reviews and path.parent == run.folder and path.name in HEARSAY


def before_call(run: Run, payload: Payload) -> Reply:
    if run.state.paused or run.state.outcome:
        return None
    if payload["tool_name"] not in ("SendMessage", "TaskUpdate"):
        return tools.refuse(
            run, payload, "Only the lead spawns and asks. If you need that, report `blocked`."
        )
    return tools.deliver(run, payload)


def stop(run: Run, payload: Payload) -> Reply:
    key, message = protocol.key(payload), payload.get("last_assistant_message") or ""
    worker = workers.holder(run, key)
    if not worker:
        return _unclaimed(run, key)
    if reports.last_block(message) is None:
        if worker.tier == "teammates":
            turns.end_without_report(run, worker, payload, _waits_for_a_command(run, worker, payload))
            return None  # a teammate ends many turns; TeammateIdle decides whether it may
        if _waits_for_a_command(run, worker, payload):
            run.record("waiting", task=worker.task)
            return None
    unfinished = accept_report.finish(run, worker, message)
    transcripts.measure(run)
    if worker.status == "done":
        background.settle(run, slow=True)
    return protocol.block(unfinished) if unfinished and not run.state.paused else None


def _unclaimed(run: Run, key: str) -> Reply:
    worker = next((worker for worker in run.state.live() if worker.address == key), None)
    if not worker or worker.sent_back >= run.state.team["limits"]["send_backs"]:
        return None  # the lead's notification will show that it ended without a report
    why = f"You have not taken your task. Open {run.brief_file(worker.task, worker.attempt)} with the Read tool."
    run.record("sent_back", task=worker.task, why=why)
    return protocol.block(why)


def _waits_for_a_command(run: Run, worker: Worker, payload: Payload) -> bool:
    """The client lists background commands without their owner, but the owner's transcript has their id."""
    shells = [job["id"] for job in payload.get("background_tasks") or [] if job.get("type") == "shell"]
    transcript = Path(payload.get("agent_transcript_path") or worker.transcript)
    said = transcript.read_bytes() if shells and transcript.is_file() else b""
    return any(shell.encode() in said for shell in shells)


def stop_failure(run: Run, payload: Payload) -> Reply:
    key = protocol.key(payload)
    has_claimed = any(worker.key == key for worker in run.state.workers())
    for worker in run.state.live():
        # In a pane this may be another of the same type, whose claim then sets it running again.
        unclaimed = worker.tier == "teammates" and not (worker.key or has_claimed)
        if key in (worker.key, worker.address) or (unclaimed and roster.may_claim(run, worker, payload)):
            workers.interrupt(
                run, worker, f"its model failed ({payload.get('error')})", worker.tier != "workflow"
            )
    return None
