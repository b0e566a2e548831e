"""UserPromptSubmit: the user has typed, or the client wakes the lead for a worker that has ended."""

from __future__ import annotations

import re

from agent_team.engine.runtime import workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import (
    lead_messages,
    protocol,
    tiers,
    waking,
)
from agent_team.hooks.protocol import Payload, Reply
from agent_team.views import gate_text

NOTIFICATION = re.compile(
    r"<task-id>(.*?)</task-id>.*?<status>(.*?)</status>\s*<summary>(.*?)</summary>", re.S
)


def prompt(run: Run, payload: Payload) -> Reply:
    """Verbs are never taken from here: a prompt that the model scheduled, or a worker's message, looks the same."""
    given = payload.get("prompt", "")
    if run.state.outcome or run.state.user.paused or given.lstrip().startswith("/agent-team"):
        return None
    notified = given.lstrip().startswith("<task-notification>")
    for notice in given.split("<task-notification>")[1:] if notified else []:
        if found := NOTIFICATION.search(notice):
            _note_ending(run, *found.groups())
    step = waking.catch_up(run, payload)
    if notified or step.action == "spawn":
        return lead_messages.reply(run, payload, step)
    if step.gate:
        hint = f"This is no answer to the gate. To give one: {gate_text.how_to_type(run, step.gate)}"
        return protocol.context("UserPromptSubmit", f"{lead_messages.status(run, step)}\n{hint}")
    return lead_messages.reply(run, payload, step) if step.action == "plan" else None


def _note_ending(run: Run, address: str, status: str, said: str) -> None:
    """The client says `completed` for a worker that ran out of turns too, so only a stored report counts."""
    if status != "killed":
        tiers.current(run).ended(run, address)
    for worker in run.state.live():
        # After a reminder this may be the late notice of the first ending. Stop sees what really runs.
        stale = worker.continued and status != "killed"
        if worker.address == address and not stale and "waiting on its own background work" not in said:
            reachable = status != "killed" and tiers.of(worker).can_continue
            workers.interrupt(run, worker, f"it ended ({status}) without a report", reachable)
