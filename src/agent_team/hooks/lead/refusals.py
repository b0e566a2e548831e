"""Refusing a call, and recording that. Each reason ends in a code, such as `[not-due]`."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.lead import instructions, worker_calls
from agent_team.hooks.protocol import Payload, Reply

NO_MESSAGES = "Reviewers get no messages. What they should judge belongs in the plan. [independent]"


def refuse(run: Run, payload: Payload, why: str, step: Step | None = None) -> Reply:
    """With a `step`, the refusal also says what is due instead."""
    worker = lifecycle.holder(run, protocol.key(payload))
    who = worker.task if worker else "worker" if payload.get("agent_id") else "lead"
    given = payload["tool_input"]
    about = given.get("description") or given.get("to") or given.get("file_path") or given.get("args") or ""
    run.record(events.Refused(who=who, what=f"{payload['tool_name']} {str(about)[:200]}".strip(), why=why))
    instead = f"\n{instructions.tell(run, step)}" if step else ""
    return protocol.deny(f"Refused by agent-team. {why}{instead}")


def _reviews(run: Run, worker: Worker) -> bool:
    return run.state.role(worker)["finds"] or run.state.role(worker)["judges"]


def _why_not_send(run: Run, payload: Payload) -> str | None:
    given, is_task = payload["tool_input"], payload["tool_name"] == "TaskUpdate"
    to = given.get("owner" if is_task else "to")
    recipient = worker_calls.addressee(run, to)
    if recipient and _reviews(run, recipient):
        # A shutdown request can carry free text, so it is allowed only once the reviewer has reported.
        may_leave = given.get("type") == "shutdown_request" and recipient.status not in LIVE
        return None if may_leave else NO_MESSAGES
    if is_task:
        return None
    if not (recipient or worker_calls.is_the_lead(to)) and any(_reviews(run, w) for w in run.state.live()):
        # An unknown address could be a reviewer's: hooks do not see every name that the client accepts.
        return f"During a review, messages go only to the lead and to the other workers. {NO_MESSAGES}"
    return next(filter(None, (tier.send(run, payload) for tier in tiers.ALL)), None)


def check_message(run: Run, payload: Payload) -> Reply:
    """Refuse a message to a reviewer. A TaskUpdate is a message too: the task is sent to its new owner."""
    why = _why_not_send(run, payload)
    return refuse(run, payload, why) if why else None
