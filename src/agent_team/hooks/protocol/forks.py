"""A lead that was forked, or sent to the background, goes on under a new session id."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply, sessions

BUSY = (
    "another session with this conversation leads the run, and its workers are at work there. "
    "Go on there, or type `/agent-team resume` to lead from here with new workers."
)


def follow(run: Run, payload: Payload) -> None:
    """Make the calling fork the run's lead, unless live workers would stay behind in the old session."""
    session, conversation = payload["session_id"], payload.get(protocol.CONVERSATION)
    if session == run.state.lead.session or conversation not in (protocol.LEADS, protocol.FORK):
        return
    with run.locked() as state:
        mentioned = str([payload.get(field) for field in ("agent_id", "prompt", "background_tasks")])
        brought_workers = any(name and name in mentioned for w in state.live() for name in (w.key, w.address))
        # A verb may be a fork's first prompt, before its transcript shows whose fork it is.
        is_lead = conversation == protocol.LEADS or "command_name" in payload
        has_agents = any(worker.traits.is_agent for worker in state.live())
        if session != state.lead.session and (brought_workers or (is_lead and not has_agents)):
            sessions.note(str(run.folder), session, protocol.LEADS)
            run.record(events.LeadMoved(lead=session, transcript=payload.get("transcript_path", "")))


def stand_by(run: Run, payload: Payload) -> Reply:
    """Answers a fork of the lead that could not take over, since the workers stayed in the old session."""
    if run.state.outcome or run.state.user.paused:
        return None
    if payload["hook_event_name"] == "PreToolUse":
        return protocol.deny(f"Refused by agent-team: {BUSY} [other-lead]")
    return {"systemMessage": f"agent-team: {BUSY}"}
