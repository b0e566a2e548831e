"""Who may message whom. Facts go between peers, and nothing goes to a reviewer."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core import events
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.plans import reports
from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol, refusals, worker_calls
from agent_team.hooks.protocol import Payload, Reply

LEAD_NAMES = ("team-lead", "main")
# Two teammates could otherwise keep each other awake for ever.
MAX_SENT = 30
INDEPENDENT = (
    "A review is independent, so reviewers get no messages. What they should judge belongs in the plan."
)


def _reviews(run: Run, worker: Worker) -> bool:
    role = run.state.team["roles"][worker.role]
    return role["finds"] or role["judges"]


def objection(run: Run, payload: Payload) -> str | None:
    """Why a SendMessage call is refused, or a TaskUpdate, which mails the task to its new owner."""
    given = payload["tool_input"]
    to = given.get("owner" if payload["tool_name"] == "TaskUpdate" else "to")
    recipient = worker_calls.addressee(run, to)
    if recipient and _reviews(run, recipient):
        # A shutdown request has room for a reason, so even that waits until the verdict is in.
        return (
            None if given.get("type") == "shutdown_request" and recipient.status not in LIVE else INDEPENDENT
        )
    if payload["tool_name"] == "TaskUpdate":
        return None
    if (
        not recipient
        and worker_calls.plain_name(to) not in LEAD_NAMES
        and any(_reviews(run, w) for w in run.state.live())
    ):
        # An agent has more addresses than hooks are shown, and a new one has none on record yet.
        return f"{INDEPENDENT} While one is at work, messages go only to the lead and to the other workers."
    sender = _teammate(run, payload)
    return _to_teammate(run, sender, recipient, given) if sender else None


def _teammate(run: Run, payload: Payload) -> Worker | None:
    """The sender, even after its task has ended: mail still wakes it."""
    key = protocol.key(payload)
    return next((w for w in run.state.workers() if w.key == key and w.tier == "teammates"), None)


def _to_teammate(run: Run, sender: Worker, recipient: Worker | None, given: dict[str, Any]) -> str | None:
    message = given.get("message")
    if not isinstance(message, str):
        return None  # an answer in the client's own protocol
    is_report = sender.status in LIVE and '"status"' in (reports.last_block(message) or "").lower()
    if is_report and worker_calls.plain_name(given.get("to")) in LEAD_NAMES:
        return "A report counts only as your last message. End your turn with it, as text."
    if sender.teammate.sent >= MAX_SENT:
        return f"You have sent {MAX_SENT} messages. Finish with what you know, or report `blocked`."
    if recipient and recipient.status not in LIVE:
        successor = run.state.last(recipient.task)
        if successor and successor.status in LIVE and successor.address:
            return (
                f"{recipient.address} has ended, and {successor.address} has its task now. Write to that one."
            )
        left = f" Its report is {run.report_file(recipient.name)}." if recipient.report else ""
        return f"{recipient.address} has ended and will not answer.{left} Read its files, or ask the lead."
    return None


def note(run: Run, payload: Payload) -> None:
    """Record a message that goes out, since either end may go idle for it."""
    given = payload["tool_input"]
    if payload["tool_name"] != "SendMessage" or not isinstance(given.get("message"), str):
        return
    with run.locked():
        sender = _live_task(_teammate(run, payload))
        recipient = _live_task(worker_calls.addressee(run, given.get("to")))
        if sender or recipient:
            run.record(events.Messaged(sender=sender, recipient=recipient))


def _live_task(worker: Worker | None) -> str:
    return worker.task if worker and worker.tier == "teammates" and worker.status in LIVE else ""


def deliver(run: Run, payload: Payload) -> Reply:
    if why := objection(run, payload):
        return refusals.refuse(run, payload, why)
    note(run, payload)
    return None
