"""A worker's life, from its spawn to its report."""

from __future__ import annotations

from agent_team.engine.core.events.changes import end, event, fail, latest, reopen
from agent_team.engine.core.state import Hold, Progress, Report, State, Usage, Worker
from agent_team.engine.git.snapshots import Trees


@event
def spawned(state: State, task: str, role: str, model: str, call: str, tier: str) -> None:
    progress = state.tasks.setdefault(task, Progress())
    at = state.last_event_at
    worker = Worker(task, role, len(progress.attempts) + 1, state.round, model, call, at, tier=tier)
    worker.active_at, worker.saw = at, state.evidence
    progress.attempts.append(worker)
    progress.status = "active"
    if state.team["roles"][role]["writes"]:
        # It may change what git ignores, so an equal tree no longer stands for an equal result.
        state.passes.clear()
        state.writing, state.disturbed = True, []
    state.allowance = max(0, state.allowance - 1)
    state.nudges.clear()


@event
def launched(state: State, task: str, address: str) -> None:
    latest(state, task).address = address


@event
def claimed(state: State, task: str, key: str, transcript: str) -> None:
    worker = latest(state, task)
    worker.status, worker.key, worker.transcript = "running", key, transcript
    worker.active_at = state.last_event_at


@event
def isolated(state: State, task: str, worktrees: dict[str, str], start: Trees) -> None:
    worker = latest(state, task)
    worker.worktrees, worker.start, worker.leftovers = worktrees, start, dict(state.leftovers)


@event
def sent_back(state: State, task: str, why: str) -> None:
    worker = latest(state, task)
    worker.sent_back += 1
    worker.active_at, worker.waiting = state.last_event_at, False


@event
def waiting(state: State, task: str) -> None:
    latest(state, task).waiting = True


@event
def interrupted(state: State, task: str, why: str) -> None:
    worker = latest(state, task)
    worker.status, worker.note = "interrupted", why


@event
def continued(state: State, task: str) -> None:
    worker = latest(state, task)
    worker.status = "running" if worker.key else "spawned"
    worker.continued, worker.waiting, worker.active_at = True, False, state.last_event_at
    worker.idle, worker.awaits = False, ""
    state.nudges.pop("spawn", None)  # the lead has done as it was told


@event
def lost(state: State, task: str, why: str, stray: bool = False, blameless: bool = False) -> None:
    end(state, task, "lost", why).stray = stray
    if not blameless:
        fail(state, task, why)


@event
def voided(state: State, task: str, report: Report, why: str) -> None:
    end(state, task, "void", why).report = report
    state.irregularities.append(f"The verdict of {task} was void: {why}.")
    fail(state, task, why)


@event
def reported(state: State, task: str, report: Report | None, result: Trees, hold: Hold | None = None) -> None:
    worker = end(state, task, "held" if hold else "done", hold["text"] if hold else "")
    worker.report, worker.result = report, result
    progress = state.tasks[task]
    progress.status, progress.hold, progress.failures = worker.status, hold, 0
    if not hold and worker.saw and state.team["roles"][worker.role]["finds"]:
        state.reviewed = worker.saw["trees"]


@event
def retried(state: State, task: str, granted: list[str], feedback: list[str]) -> None:
    reopen(state, task, feedback)
    state.tasks[task].granted += granted


@event
def measured(state: State, usage: dict[str, Usage]) -> None:
    state.usage.update(usage)
    state.measured_at = state.last_event_at
