"""Who may message whom. The lead and the workers may write to each other, but nobody to a reviewer."""

from __future__ import annotations

from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.runtime.run import Run
from agent_team.hooks import tiers
from agent_team.hooks.lead import refusals, worker_calls
from agent_team.hooks.protocol import Payload, Reply

INDEPENDENT = (
    "A review is independent, so reviewers get no messages. What they should judge belongs in the plan."
)


def _reviews(run: Run, worker: Worker) -> bool:
    return run.state.role(worker)["finds"] or run.state.role(worker)["judges"]


def _objection(run: Run, payload: Payload) -> str | None:
    given, is_task = payload["tool_input"], payload["tool_name"] == "TaskUpdate"
    to = given.get("owner" if is_task else "to")
    recipient = worker_calls.addressee(run, to)
    if recipient and _reviews(run, recipient):
        # A shutdown request can carry free text, so even that has to wait for the verdict.
        may_leave = given.get("type") == "shutdown_request" and recipient.status not in LIVE
        return None if may_leave else INDEPENDENT
    if is_task:
        return None
    if not (recipient or worker_calls.is_the_lead(to)) and any(_reviews(run, w) for w in run.state.live()):
        # An unknown address could be a reviewer's: hooks do not see every name that the client accepts.
        return f"{INDEPENDENT} While one is at work, messages go only to the lead and to the other workers."
    return next(filter(None, (tier.send(run, payload) for tier in tiers.ALL)), None)


def deliver(run: Run, payload: Payload) -> Reply:
    """For a SendMessage call, or a TaskUpdate, which mails the task to its new owner."""
    why = _objection(run, payload)
    return refusals.refuse(run, payload, why) if why else None
