"""UserPromptSubmit: the user has typed, or the client wakes the lead for a worker that has ended."""

from __future__ import annotations

import re

from agent_team.client import transcripts
from agent_team.engine.core import events
from agent_team.engine.core.state import LIVE
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import approvals
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import asking, free_words
from agent_team.hooks.lead import catch_up, instructions
from agent_team.hooks.protocol import Payload, Reply
from agent_team.views import gate_text

NOTIFICATION = re.compile(
    r"<task-id>(.*?)</task-id>.*?<status>(.*?)</status>\s*<summary>(.*?)</summary>", re.S
)
# In auto mode a report comes as a message. The client indents the report, so it cannot forge these lines.
HANDBACK = re.compile(r'^<agent-message from="(.*?)">\n(?: .*\n)*?\[Subagent hand-back\]', re.M)
LIMIT = re.compile(r"API error: (.*?\b(?:429|rate_limit|billing_error)\b.*)", re.S)


def prompt(run: Run, payload: Payload) -> Reply:
    """Verbs are never taken from here: a prompt that the model scheduled, or a worker's message, looks the same."""
    given = payload.get("prompt", "").strip()
    if run.state.outcome or run.state.user.paused or given.startswith("/agent-team"):
        return None
    if given.startswith(("<task-notification>", "<agent-message")):
        return _on_notification(run, payload, given)
    is_the_users = transcripts.is_the_users(payload.get("transcript_path", ""), given)
    step = catch_up.catch_up(run, payload)
    if is_the_users and step.gate:
        return free_words.hear(run, payload, given)
    if is_the_users:
        run.record(events.UserSaid(said=given))
    if step.gate:
        hint = f"This is no answer to the gate. To give one: {gate_text.how_to_type(run, step.gate)}"
        return instructions.aside(run, payload, hint)
    return None if step.action == "wait" else instructions.reply(run, payload, step)


def _on_notification(run: Run, payload: Payload, given: str) -> Reply:
    notices = re.split(r"^(?=<task-notification>|<agent-message )", given, flags=re.M)[1:]
    senders = [_sender(run, notice) for notice in notices]
    step = catch_up.catch_up(run, payload)
    # If a sender has not reported, the lead gets a turn, since only its Stop hook lists what is still running.
    not_awaited = {w.address for w in run.state.workers() if w.status not in LIVE or w.waiting}
    if not_awaited.issuperset(senders) and (why := _no_news(run, step)):
        return protocol.answer_at_once(why, "UserPromptSubmit")
    reply = instructions.reply(run, payload, step)
    if step.gate and step.gate.topic == "limit":
        # A rate limit may stop the lead too, so the gate is shown without waiting for its question.
        approvals.show(run)
        return {**(reply or {}), "systemMessage": instructions.gate_notice(run, step.gate)}
    return reply


def _sender(run: Run, notice: str) -> str | None:
    """The address of the worker whose end this notice announces, if it announces one."""
    if handed_back := HANDBACK.match(notice):
        return handed_back[1]
    if found := notice.startswith("<task-notification>") and NOTIFICATION.search(notice):
        _note_ending(run, *found.groups())
        return found[1]
    return None


def _no_news(run: Run, step: Step) -> str:
    """The text that replaces the lead's turn if it has nothing to do. Empty if it needs the turn."""
    if step.gate and asking.has_heard(run, step.gate, asking.LEAD):
        return instructions.gate_notice(run, step.gate)
    # With no worker left to wake it again, the lead's Stop hook has to move the run.
    return instructions.status(run, step) if step.action == "wait" and run.state.live() else ""


def _note_ending(run: Run, address: str, status: str, said: str) -> None:
    """The client says `completed` for a worker that ran out of turns too, so only a stored report counts."""
    if status != "killed":
        tiers.current(run).ended(run, address)
    for worker in [worker for worker in run.state.live() if worker.address == address]:
        # For a worker that was told to go on, this may be a late notice of its first stop. The Stop hook decides.
        stale = worker.continued and status != "killed"
        if limit := status == "failed" and LIMIT.search(said):
            lifecycle.hit_limit(run, worker, limit[1])
        elif not stale and "waiting on its own background work" not in said:
            reachable = status != "killed" and tiers.of(worker).can_continue
            lifecycle.interrupt(run, worker, f"it ended ({status}) without a report", reachable)
