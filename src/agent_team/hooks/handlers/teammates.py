"""TeammateIdle and TaskCompleted, which only the teammates tier has."""

from __future__ import annotations

from agent_team.engine.core import events, text, verdicts
from agent_team.engine.core.state import FINISHED, LIVE, Worker, hold
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers
from agent_team.engine.runtime.workers import accept_report, done_checks, lifecycle
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply
from agent_team.hooks.tiers.teammates import roster, task_list


def idle(run: Run, payload: Payload) -> Reply:
    """Send back a teammate that goes idle with no report. Its stop hook has already taken any that it gave."""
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
    """The calling teammate, found by its claim if it has made one, else by its name."""
    key, name = protocol.key(payload), payload.get("teammate_name")
    mates = roster.everyone(run.state)
    found = [w for w in mates if w.key == key] or [w for w in mates if not w.key and roster.name(w) == name]
    return found[-1] if found else None


def task_completed(run: Run, payload: Payload) -> Reply:
    """An entry of the client's task list may be completed only when its task is."""
    state = run.state
    task = task_list.task_of(run, str(payload.get("task_subject")))
    if not task or state.user.paused or state.outcome or state.progress(task).status in FINISHED:
        return None
    worker = lifecycle.holder(run, protocol.key(payload))
    if worker and worker.task == task:
        why = None if worker.teammate.awaits and not worker.teammate.idle else _failing_checks(run, worker)
    else:
        why = f"{task} is not finished. The list follows the run: it is completed when its worker's report is in."
    # The client would let this repeat for ever. After our cap, the next hook corrects the list instead.
    about = f"complete {task}"
    if not why or state.lead.nudges.get(about, 0) >= state.team["limits"]["nudges"]:
        return None
    run.record(events.Nudged(step=about))
    return protocol.block(why)


def _failing_checks(run: Run, worker: Worker) -> str | None:
    task = run.graph.tasks[worker.task]
    if not task.role["writes"]:
        return None
    tracking.look(run, callers.place_of(run, worker.key))
    red = done_checks.red_checks(run, task, worker)
    if not red:
        return None
    failures = text.bullets(verdicts.failure(result) for result in red[:3])
    return f"{task.id} cannot be completed yet:\n{failures}\nFix the cause, or report `blocked`."
