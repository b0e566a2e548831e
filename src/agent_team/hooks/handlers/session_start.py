"""SessionStart: the lead is back after a resume or a compaction, or another session has begun."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.runtime import jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol
from agent_team.hooks.lead import instructions
from agent_team.hooks.protocol import Payload, Reply, sessions


def session_start(run: Run, payload: Payload) -> Reply:
    if run.state.outcome:
        return None
    if payload.get("source") == "resume":
        lifecycle.lose_all(run, "the client was closed")
        # The prompt that follows brings the step, and may change it.
        return protocol.context(
            "SessionStart", f"You lead the open run {run.id}; its state is in {run.folder}/progress.md."
        )
    request = text.line(run.state.request, 1500)
    task = f"You lead a team on this task: {request}\nThe plan is {run.plan_file}"
    return protocol.context("SessionStart", instructions.tell(run, jobs.advance(run), task))


def mention_open_run(run: Run, payload: Payload) -> Reply:
    """For the user alone: another session's model is told nothing."""
    if payload.get("agent_type") or payload.get("source") == "compact":
        return None
    if payload.get("source") == "fork" and run.is_native:
        sessions.note(str(run.folder), payload["session_id"], protocol.FORK)
        return None  # it may be the lead's, which its first turn will show
    name = text.line(run.id, 80)
    return {
        "systemMessage": f"agent-team: run {name} is open. Type `/agent-team resume` or `/agent-team abort`."
    }
