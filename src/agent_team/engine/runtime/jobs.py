"""`advance`, and the jobs that it does: the engine's own work between the agents' turns.

Each job ends in one event, so a job whose process dies is simply done again.
"""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine.core import events, verdicts
from agent_team.engine.core.step import Job, Step, survivors
from agent_team.engine.proof import copies
from agent_team.engine.runtime import planning, tracking
from agent_team.engine.runtime.delivery import committing, documents
from agent_team.engine.runtime.evidence import background, collecting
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


def _cross_rivals(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import rivals

    return rivals.cross(run)


def _keep_rival(run: Run) -> events.Event:
    """With no reviewer to choose: the survivor that fails the fewest tests, or else one that the user waived."""
    entries = run.state.evidence.contest.entries
    failed = {task: sum(len(row["failed"]) for row in entries[task]["crossed"]) for task in entries}
    standing = [worker.task for worker in survivors(run.state, run.graph)]
    standing = standing or [task.id for task in run.graph.rivals if run.state.is_finished(task)]
    return events.RivalKept(task=min(standing, key=lambda task: failed.get(task, 0)))


def _reproduce(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import reproducing  # slow to import, like `proving`

    return reproducing.try_next(run)


def _prepare_review(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import reproducing

    return reproducing.prepare_review(run)


def _seal_document(run: Run) -> events.Event:
    documents.ensure(run)
    return events.DocumentSealed(digest=documents.digest(run))


def _prove(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import proving  # slow to import, and few hooks need it

    return proving.begin(run)


def _search(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import proving

    with run.turn("search"):  # This waits for the background process, if that is at it.
        return proving.finish(run)


def _wind_up(run: Run) -> events.Event:
    from agent_team.engine.runtime.evidence import reproducing

    if run.state.outcome == "approved":
        reproducing.keep_scripts(run)
        worktrees.remove_merged(run)
    copies.discard(run.folder)
    return events.WoundUp()


JOBS: dict[Job, Callable[[Run], events.Event]] = {
    "approve": lambda run: events.approval(run.state, *planning.base(run), unattended=True),
    "call_joiner": _call_joiner,
    "baseline": collecting.baseline,
    "cross_rivals": _cross_rivals,
    "keep_rival": _keep_rival,
    "merge": worktrees.merge,
    "collect_evidence": collecting.collect_evidence,
    "reproduce": _reproduce,
    "prepare_review": _prepare_review,
    "call_weigher": _call_weigher,
    "prove": _prove,
    "search": _search,
    "rework": _rework,
    "document": _seal_document,
    "pass_step": lambda run: events.StepPassed(task=run.graph.step),
    "commit": committing.commit,
    "wind_up": _wind_up,
}
# These run none of the plan's commands.
QUICK = ("approve", "call_joiner", "call_weigher", "rework", "pass_step", "document", "wind_up")


def advance(run: Run, slow: bool = False, wait: bool = True) -> Step:
    """Take the run as far as it goes without an agent or the user, and return the step that is then due.

    With `slow`, this first looks at the files, and also does the jobs that run the plan's commands. One hook
    at a time does jobs. Without `wait`, they are left to a hook that is already at them.
    """
    run.refresh()
    must_look = slow
    while True:
        step = run.step()
        # Every hook finishes a commit or a merge that was cut off, or waits for the one that does.
        is_owed = step.job == "commit" or (step.job == "merge" and bool(run.state.outcome))
        if not (must_look or is_owed or step.job in QUICK or (slow and step.job)):
            background.start(run)
            return step
        with run.turn("jobs", wait and (slow or is_owed)) as is_mine:
            if not is_mine:
                return step
            run.refresh()
            if must_look:
                _look(run)
            job = run.step().job
            if job and (slow or is_owed or job in QUICK):
                _do(run, job)
            must_look = slow and job in ("approve", "commit")  # these two give the candidate a new base


def _look(run: Run) -> None:
    """Take in what has changed on disk, unless agents or git's hooks may be in the middle of changing it."""
    state = run.state
    if not state.plan.approved or state.outcome or state.live() or state.shipping.is_due:
        return
    tracking.look(run, state.tree.shown)
    tracking.look_at_heads(run)
    if not run.graph.writers and state.evidence.document not in ("", documents.digest(run)):
        run.record(events.Irregular(text="The document was changed after the team wrote it."))
        run.record(events.DocumentSealed(digest=documents.digest(run)))


def _do(run: Run, job: Job) -> None:
    plan, event = run.state.plan.latest, JOBS[job](run)
    with run.locked() as state:
        # The user may have amended or aborted meanwhile. A merge or a commit has happened either way.
        if job in ("merge", "commit") or (state.plan.latest == plan and run.step().job == job):
            run.record(event)
