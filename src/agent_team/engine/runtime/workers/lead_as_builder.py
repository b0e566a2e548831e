"""The lead as a task's builder. It claims by reading the brief, like any other, and reports in a file."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import events, trees
from agent_team.engine.core.graph import Task
from agent_team.engine.core.plan import LEAD
from agent_team.engine.core.state import Worker
from agent_team.engine.runtime import jobs, tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.stored_run import StoredRun
from agent_team.engine.runtime.tracking import claims
from agent_team.engine.runtime.workers import accept_report, lifecycle
from agent_team.engine.store import paths


def at_work(run: StoredRun) -> Worker | None:
    return next((worker for worker in run.state.live() if not worker.traits.is_agent), None)


def files(run: StoredRun, task: Task) -> tuple[Path, Path]:
    """The brief and the report's file, of the attempt that is due or under way."""
    attempt = len(run.state.progress(task.id).attempts) + (not at_work(run))
    return run.brief_file(task.id, attempt), Path(paths.lead_report(str(run.folder), task.id, attempt))


def claim(run: Run, brief: Path, key: str) -> bool:
    """Whether the lead now holds the task of this brief. The baseline comes first, and may stop the run."""
    if not (task := run.step().work) or files(run, task)[0] != brief:
        return False
    jobs.advance(run, slow=True)
    files(run, task)[1].parent.mkdir(exist_ok=True)
    tracking.look(run)  # so that what changed before now is not taken for the task's work
    with run.locked():
        if run.step().work is task and not at_work(run):
            lifecycle.spawn(run, task, LEAD)
            run.record(events.Claimed(task=task.id, key=key, transcript=""))
            # What the lead's commands have already changed in the task's files is its work too, and is reviewed.
            claims.claim(run, trees.PROJECT, task.id, run.state.owns(task), changed_by=trees.LEAD)
    return at_work(run) is not None


def take_report(run: Run) -> str | None:
    """If the lead has written its report, judge it. Returns what the lead must still do."""
    worker = at_work(run)
    if not worker or not (file := files(run, run.tasks[worker.task])[1]).is_file():
        return None
    unfinished = accept_report.finish(run, worker, file.read_text(encoding="utf-8-sig", errors="replace"))
    file.unlink()  # so that each report is judged once
    jobs.advance(run, slow=True)
    return unfinished
