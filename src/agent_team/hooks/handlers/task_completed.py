"""TaskCompleted: an entry of the client's task list is completed only when its task is."""

from __future__ import annotations

from agent_team.engine.core import events, text, verdicts
from agent_team.engine.core.state import FINISHED, Worker
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers
from agent_team.engine.runtime.workers import done_checks, lifecycle
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply
from agent_team.hooks.tiers.teammates import task_list


def task_completed(run: Run, payload: Payload) -> Reply:
    state = run.state
    task = task_list.task_of(run, str(payload.get("task_subject")))
    if not task or state.user.paused or state.outcome or state.progress(task).status in FINISHED:
        return None
    worker = lifecycle.holder(run, protocol.key(payload))
    if worker and worker.task == task:
        why = None if worker.teammate.awaits and not worker.teammate.idle else _red(run, worker)
    else:
        why = f"{task} is not finished. The list follows the run: it is completed when its worker's report is in."
    # The client has no cap here. Past ours the list is wrong until the next hook mends it; the run does not move.
    about = f"complete {task}"
    if not why or state.lead.nudges.get(about, 0) >= state.team["limits"]["nudges"]:
        return None
    run.record(events.Nudged(step=about))
    return protocol.block(why)


def _red(run: Run, worker: Worker) -> str | None:
    task = run.graph.tasks[worker.task]
    if not task.role["writes"]:
        return None
    tracking.look(run, callers.place_of(run, worker.key))
    red = done_checks.red_checks(run, task, worker)
    if not red:
        return None
    failures = text.bullets(verdicts.failure(result) for result in red[:3])
    return f"{task.id} cannot be completed yet:\n{failures}\nFix the cause, or report `blocked`."
