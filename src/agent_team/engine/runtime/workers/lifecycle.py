"""A worker's life up to its report: spawned, claimed, interrupted, replaced."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import events, text, verdicts
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.evidence.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees
from agent_team.errors import TeamError


class Refusal(Exception):
    """Says to an agent what was refused, why, and the one thing to do instead."""


def spawn(run: Run, task: Task, tier: str, call: str = "", model: str = "") -> None:
    """Record a new attempt at a task that the current step starts. The caller must be inside `run.locked()`."""
    run.record(events.Spawned(task=task.id, role=task.role_name, model=model, call=call, tier=tier))


def briefed_by(run: Run, brief: Path) -> Worker | None:
    return next((w for w in run.state.live() if run.brief_file(w.task, w.attempt) == brief), None)


def holder(run: Run, key: str) -> Worker | None:
    return next((worker for worker in run.state.live() if key and worker.key == key), None)


def claim(run: Run, brief: Path, key: str, transcript: str, cwd: Path) -> str:
    """Give a task to the agent that reads its brief. Returns what the agent should know beyond the brief."""
    with run.locked() as state:
        worker, own = briefed_by(run, brief), next((w for w in state.workers() if w.key == key), None)
        if own and own is not worker:
            if own.status in LIVE:
                yours = run.brief_file(own.task, own.attempt)
                raise Refusal(f"That is another task's brief. Yours is {yours}. [wrong-brief]")
            raise Refusal("Your task has ended or gone to another worker. Change nothing more. [task-ended]")
        if not worker or worker.key not in ("", key):
            raise Refusal("That brief is not open to be claimed. Stop, and change nothing. [wrong-brief]")
        if not own:
            run.record(events.Claimed(task=worker.task, key=key, transcript=transcript))
        task = run.graph.tasks[worker.task]
    return _isolate(run, task, worker, cwd) if task.isolated and not worker.worktree.places else ""


def _isolate(run: Run, task: Task, worker: Worker, cwd: Path) -> str:
    try:
        with run.turn("worktrees"):  # git trips over a worktree that another git is still adding
            isolated, conflicts = worktrees.prepare(run, task, worker, cwd)
    except TeamError as error:
        return f"Your worktree could not be made, so you cannot write. Report `blocked`, with this: {error}"
    if not run.record_while_live(worker, isolated):
        return ""
    tracking.look(run, worker.name)
    made, folder = isolated.worktrees, run.workspace(worker.name).folder
    notes = [f"Your worktree is {folder}. It holds the user's work and that of the tasks before yours."]
    if folder != cwd:
        notes.append("Read and write only there, and `cd` there at the start of each command.")
    notes += [f"For `{name}`, use {made[name]}." for name in run.graph.plan["repositories"] if name in made]
    if conflicts:
        notes.append(
            f"The tasks before yours conflict in {text.some(conflicts)}; another task resolves that."
        )
    if failure := Checker(run, worker.name, task.id).set_up():
        notes.append(
            f"Set-up failed there. If you cannot work without it, report `blocked`. {verdicts.failure(failure)}"
        )
    return " ".join(notes)


def interrupt(run: Run, worker: Worker, why: str, reachable: bool = True, abandoned: bool = False) -> None:
    """A worker ended, or fell silent, without a report. It is continued once, and after that replaced."""
    with run.locked():
        if worker.status not in LIVE or (worker.status == "interrupted" and reachable):
            return
        if reachable and worker.address and not worker.continued:
            run.record(events.Interrupted(task=worker.task, why=why))
        else:
            run.record(events.Lost(task=worker.task, why=why, stray=abandoned))


def lose_all(run: Run, why: str) -> None:
    """The client that ran the workers is gone, which is no fault of theirs."""
    with run.locked() as state:
        for worker in state.live():
            run.record(events.Lost(task=worker.task, why=why, blameless=True))


def hit_limit(run: Run, worker: Worker, words: str) -> None:
    """A rate or usage limit stopped the worker. That costs no attempt, and nothing starts until the user says so."""
    words = text.line(words, 600) or "No reason was given."
    run.record_while_live(worker, events.LimitHit(task=worker.task, words=words))


def discard(run: Run, worker: Worker, why: str) -> None:
    """Void the attempt of a worker that was not started the way the engine asked."""
    with run.locked() as state:
        if state.last(worker.task) is worker and worker.status in (*LIVE, "done", "held"):
            run.record(events.Discarded(task=worker.task, why=why))
