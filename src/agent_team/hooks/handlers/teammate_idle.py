"""TeammateIdle: it follows a teammate's stop hook, which alone has the report, and says whether it may rest."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.core.state import LIVE, Worker, hold
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import accept_report, lifecycle
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply
from agent_team.hooks.tiers.teammates import roster


def idle(run: Run, payload: Payload) -> Reply:
    with run.locked():
        worker = _caller(run, payload)
        if not worker or run.state.outcome:
            return None
        if worker.status not in LIVE or worker.teammate.awaits or worker.teammate.unread:
            run.record(events.WentIdle(task=worker.task, attempt=worker.attempt))
            return None
    if run.state.user.paused:
        lifecycle.interrupt(run, worker, "it went idle without a report")  # so that `resume` prompts it
    if run.state.user.paused or worker.status == "interrupted":
        return None
    brief = run.brief_file(worker.task, worker.attempt)
    why = (
        f"You have given no report. Finish the task, and end your turn with the report that {brief} asks for. "
        "If a command still runs, wait for it within your turn. If you cannot finish, report `blocked`."
        if worker.key
        else f"You have not taken your task. Open {brief} with the Read tool."
    )
    if accept_report.send_back(run, worker, why, hold("failed", "It kept going idle without a report.")):
        return protocol.block(why)
    run.record(events.WentIdle(task=worker.task, attempt=worker.attempt))
    return None


def _caller(run: Run, payload: Payload) -> Worker | None:
    """By its claim if it has made one, else by its name."""
    key, name = protocol.key(payload), payload.get("teammate_name")
    mates = roster.everyone(run.state)
    found = [w for w in mates if w.key == key] or [w for w in mates if not w.key and roster.name(w) == name]
    return found[-1] if found else None
