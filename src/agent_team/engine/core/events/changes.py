"""Changes to the state that several events make."""

from __future__ import annotations

from agent_team.engine.core.feedback import Feedback
from agent_team.engine.core.state import FINISHED, Progress, State, Worker, hold

# Attempts at one task that may be lost before the user is asked: the first, and its replacement.
MAX_FAILURES = 2


def irregular(state: State, text: str) -> None:
    """Note something unusual for the user to see at gate B."""
    if text not in state.irregularities:
        state.irregularities.append(text)


def latest(state: State, task: str) -> Worker:
    return state.tasks[task].attempts[-1]


def end(state: State, task: str, status: str, note: str = "") -> Worker:
    """End the task's latest attempt, and leave the task pending."""
    worker = latest(state, task)
    worker.status, worker.note, worker.ended_at = status, note, state.last_event_at
    worker.teammate.idle = False
    state.tasks[task].status = "pending"
    state.evidence.document = ""
    return worker


def reopen(state: State, task: str, feedback: list[Feedback] | None = None) -> None:
    progress = state.tasks.setdefault(task, Progress())
    if progress.status == "active":
        end(state, task, "dropped", "its task was changed").abandoned = True
    if progress.status in FINISHED:
        progress.feedback = []
    progress.feedback = progress.feedback + (feedback or [])
    progress.status, progress.hold, progress.failures = "pending", None, 0
    progress.passed = False


def fail(state: State, task: str, why: str) -> None:
    """Count a lost attempt against the task."""
    progress = state.tasks[task]
    progress.failures += 1
    if progress.failures >= MAX_FAILURES:
        progress.status = "held"
        progress.hold = hold("failed", f"Two attempts came to nothing; the last because {why}.")


def next_round(state: State) -> None:
    state.round += 1
    state.rounds_at.append(state.last_event_at)
    state.extra_rounds += max(0, state.round - state.max_rounds)
