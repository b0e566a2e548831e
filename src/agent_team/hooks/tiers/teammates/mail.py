"""Messages from and to teammates."""

from __future__ import annotations

from agent_team.engine import reports
from agent_team.engine.core import events
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.protocol import Payload
from agent_team.hooks.tiers.teammates import roster

# Two teammates could otherwise keep each other awake for ever.
MAX_SENT = 30


def send(run: Run, payload: Payload) -> str | None:
    """Why a message is refused. One that goes out is recorded, since it decides who is waiting for whom."""
    given = payload["tool_input"]
    if not isinstance(given.get("message"), str):
        return None  # a structured message of the client's, such as a reply to a shutdown request
    with run.locked() as state:
        # The sender's task may have ended: a message still wakes such a teammate.
        sender = next((w for w in roster.everyone(state) if w.key == protocol.key(payload)), None)
        recipient = worker_calls.addressee(run, given.get("to"))
        if sender and (why := _objection(run, sender, recipient, given.get("to"), given["message"])):
            return why
        at_work = [worker for worker in roster.everyone(state) if worker.status in LIVE]
        tasks = [end.task if end and end in at_work else "" for end in (sender, recipient)]
        if any(tasks):
            run.record(events.Messaged(sender=tasks[0], recipient=tasks[1]))
    return None


def _objection(run: Run, sender: Worker, recipient: Worker | None, to: object, message: str) -> str | None:
    is_report = sender.status in LIVE and reports.is_attempted(message)
    if is_report and worker_calls.is_the_lead(to):
        return "A report counts only as your last message. End your turn with it. [report-by-message]"
    if sender.teammate.sent >= MAX_SENT:
        return f"You have sent {MAX_SENT} messages. Finish with what you know, or report `blocked`. [message-cap]"
    if recipient and recipient.task != sender.task and run.graph.rivals:
        return "Rivals work apart. Build your own solution, or ask the lead. [independent]"
    if recipient and recipient.status not in LIVE:
        successor = run.state.last(recipient.task)
        if successor and successor.status in LIVE and successor.address:
            return f"{recipient.address} has ended. Write to {successor.address}. [recipient-ended]"
        left = f" Its report is {run.report_file(recipient.name)}." if recipient.report else ""
        return f"{recipient.address} has ended.{left} Read its files, or ask the lead. [recipient-ended]"
    return None
