"""`advance`, which does the engine's own work between the agents' turns. job_table.py has the jobs themselves."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.core.step import Job, Step
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.delivery import documents
from agent_team.engine.runtime.evidence import background
from agent_team.engine.runtime.run import Run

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
    from agent_team.engine.runtime.job_table import JOBS  # slow to import, and most hooks do no job

    plan, event = run.state.plan.latest, JOBS[job](run)
    with run.locked() as state:
        # The user may have amended or aborted meanwhile. A merge or a commit has happened either way.
        if job in ("merge", "commit") or (state.plan.latest == plan and run.step().job == job):
            run.record(event)
