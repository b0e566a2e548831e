"""The same line as for subagents, held at the client's own TaskCompleted and TeammateIdle.

A teammate's turn ends with its stop hook, then TaskCompleted for each task that it has in progress, then
TeammateIdle. Only the first has the last message, so a report is taken there.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.state import FINISHED, LIVE, Hold, Worker
from agent_team.engine.runtime import accept_report, workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol
from agent_team.hooks.teammates import roster, task_list

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply


def end_without_report(run: Run, worker: Worker, payload: Payload, runs_a_command: bool) -> None:
    # The end of a background command wakes a teammate in a pane, but not one in the lead's process.
    will_wake = runs_a_command and not payload.get("agent_id")
    with run.locked():
        if worker.status in LIVE:
            # Nobody may answer a reviewer, so it has no message to wait for.
            expects_mail = (worker.wrote or worker.unread) and not run.graph.tasks[worker.task].reviews
            awaits = "command" if will_wake else "message" if expects_mail else ""
            run.record("turn_ended", task=worker.task, awaits=awaits)


def idle(run: Run, payload: Payload) -> Reply:
    with run.locked():
        worker = _caller(run, payload)
        if not worker or run.state.outcome:
            return None
        if worker.status not in LIVE or worker.awaits or worker.unread:
            run.record("went_idle", task=worker.task, attempt=worker.attempt)
            return None
    if run.state.paused:
        workers.interrupt(run, worker, "it went idle without a report")  # so that `resume` prompts it
    if run.state.paused or worker.status == "interrupted":
        return None
    brief = run.brief_file(worker.task, worker.attempt)
    why = (
        f"You have given no report. Finish the task, and end your turn with the report that {brief} asks for. "
        "If a command still runs, wait for it within your turn. If you cannot finish, report `blocked`."
        if worker.key
        else f"You have not taken your task. Open {brief} with the Read tool."
    )
    hold = Hold(reason="failed", text="It kept going idle without a report.", needs=[], checks=[])
    if accept_report.send_back(run, worker, why, hold):
        return protocol.block(why)
    run.record("went_idle", task=worker.task, attempt=worker.attempt)
    return None


def _caller(run: Run, payload: Payload) -> Worker | None:
    """By its claim if it has made one, else by its name."""
    key, name = protocol.key(payload), payload.get("teammate_name")
    mates = [worker for worker in run.state.workers() if worker.tier == "teammates"]
    found = [w for w in mates if w.key == key] or [w for w in mates if not w.key and roster.name(w) == name]
    return found[-1] if found else None


def task_completed(run: Run, payload: Payload) -> Reply:
    state = run.state
    task = task_list.task_of(run, str(payload.get("task_subject")))
    if not task or state.paused or state.outcome or state.progress(task).status in FINISHED:
        return None
    worker = workers.holder(run, protocol.key(payload))
    if worker and worker.task == task:
        why = None if worker.awaits and not worker.idle else _red(run, worker)
    else:
        why = f"{task} is not finished. The list follows the run: it is completed when its worker's report is in."
    # The client has no cap here. Past ours the list is wrong until the next hook mends it; the run does not move.
    about = f"complete {task}"
    if not why or state.nudges.get(about, 0) >= state.team["limits"]["nudges"]:
        return None
    run.record("nudged", step=about)
    return protocol.block(why)


def _red(run: Run, worker: Worker) -> str | None:
    task = run.graph.tasks[worker.task]
    red = accept_report.red_checks(run, task, worker) if task.role["writes"] else []
    if not red:
        return None
    failures = text.bullets(verdicts.failure(result) for result in red[:3])
    return f"{task.id} cannot be completed yet:\n{failures}\nFix the cause, or report `blocked`."
