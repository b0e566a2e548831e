"""The engine's own work between the agents' turns. Each job ends in one event, so one that dies is redone."""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine.core import events, verdicts
from agent_team.engine.core.step import Job, Step
from agent_team.engine.runtime import planning, tracking
from agent_team.engine.runtime.delivery import committing, documents
from agent_team.engine.runtime.evidence import collecting
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees


def _rework(run: Run) -> events.Event:
    return events.RoundStarted(redo=verdicts.next_round(run.state, run.graph, run.state.user.wish))


def _call_joiner(run: Run) -> events.Event:
    assert run.graph.joiner
    redo = verdicts.rework(run.state, run.graph, verdicts.Problems(red=verdicts.red(run.state, run.graph)))
    return events.Retried(task=run.graph.joiner.id, granted=[], feedback=redo[run.graph.joiner.id])


def _seal_document(run: Run) -> events.Event:
    documents.ensure(run)
    return events.DocumentSealed(digest=documents.digest(run))


def _prove(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import (
        proving,  # a tenth of a hook's imports, and few hooks need it
    )

    latest = run.state.evidence.latest
    assert latest
    return events.Proved(proof=proving.prove(run), of=latest.get("key", ""))


JOBS: dict[Job, Callable[[Run], events.Event]] = {
    "approve": lambda run: events.approval(run.state, *planning.base(run), unattended=True),
    "call_joiner": _call_joiner,
    "baseline": collecting.baseline,
    "merge": worktrees.merge,
    "collect_evidence": collecting.collect_evidence,
    "prove": _prove,
    "rework": _rework,
    "document": _seal_document,
    "commit": committing.commit,
}
# These run none of the plan's commands.
QUICK = ("approve", "call_joiner", "rework", "document", "commit")


def run_due(run: Run, slow: bool = False, wait: bool = True) -> Step:
    """Do the jobs that are due, and return the step after them.

    Jobs that run commands are done only if `slow`, and by one hook at a time. Without `wait`, they are left
    to the hook that is already at them.
    """
    run.refresh()
    while (step := run.step()).job and (slow or step.job in QUICK or run.state.outcome):
        with run.turn("jobs", wait and (slow or bool(run.state.outcome))) as mine:
            if not mine:
                break
            run.refresh()
            if job := run.step().job:
                plan, event = run.state.plan.latest, JOBS[job](run)
                with run.locked() as state:
                    # The user may have amended or aborted meanwhile. A merge has happened either way.
                    if job == "merge" or (state.plan.latest == plan and run.step().job == job):
                        run.record(event)
    return step


def look(run: Run) -> None:
    """Before workers start: a reviewer must get the files as they are now."""
    if not run.state.live():
        tracking.look(run)
