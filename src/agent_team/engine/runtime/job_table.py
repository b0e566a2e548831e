"""The function for each job that `next_step` can ask for.

Each job ends in one event, so a job whose process dies is simply done again.
"""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine.core import events, verdicts
from agent_team.engine.core.step import Job, survivors
from agent_team.engine.proof import copies
from agent_team.engine.runtime import planning
from agent_team.engine.runtime.delivery import committing, documents
from agent_team.engine.runtime.evidence import collecting, proving, reproducing, rivals
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees


def _rework(run: Run) -> events.Event:
    return events.RoundStarted(redo=verdicts.next_round(run.state, run.graph, run.state.user.wish))


def _call_joiner(run: Run) -> events.Event:
    assert run.graph.joiner
    redo = verdicts.rework(run.state, run.graph, verdicts.Problems(red=verdicts.red(run.state, run.graph)))
    return events.Retried(task=run.graph.joiner.id, granted=[], feedback=redo[run.graph.joiner.id])


def _call_weigher(run: Run) -> events.Event:
    task = verdicts.weigher_to_call(run.state, run.graph, list(run.tasks.values()))
    assert task
    return events.Retried(task=task.id, granted=[], feedback=[])


def _keep_rival(run: Run) -> events.Event:
    """With no reviewer to choose: the survivor that fails the fewest tests, or else one that the user waived."""
    entries = run.state.evidence.contest.entries
    failed = {task: sum(len(row["failed"]) for row in entries[task]["crossed"]) for task in entries}
    standing = [worker.task for worker in survivors(run.state, run.graph)]
    standing = standing or [task.id for task in run.graph.rivals if run.state.is_finished(task)]
    return events.RivalKept(task=min(standing, key=lambda task: failed.get(task, 0)))


def _seal_document(run: Run) -> events.Event:
    documents.ensure(run)
    return events.DocumentSealed(digest=documents.digest(run))


def _search(run: Run) -> events.Event:
    with run.turn("search"):  # This waits for the background process, if one is searching.
        return proving.finish(run)


def _wind_up(run: Run) -> events.Event:
    if run.state.outcome == "approved":
        reproducing.keep_scripts(run)
        worktrees.remove_merged(run)
    copies.discard(run.folder)
    return events.WoundUp()


JOBS: dict[Job, Callable[[Run], events.Event]] = {
    "approve": lambda run: events.approval(run.state, *planning.base(run), unattended=True),
    "call_joiner": _call_joiner,
    "baseline": collecting.baseline,
    "cross_rivals": rivals.cross,
    "keep_rival": _keep_rival,
    "merge": worktrees.merge,
    "collect_evidence": collecting.collect_evidence,
    "reproduce": reproducing.try_next,
    "prepare_review": reproducing.prepare_review,
    "call_weigher": _call_weigher,
    "prove": proving.begin,
    "search": _search,
    "rework": _rework,
    "document": _seal_document,
    "pass_step": lambda run: events.StepPassed(task=run.graph.step),
    "commit": committing.commit,
    "wind_up": _wind_up,
}
