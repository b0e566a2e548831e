"""The lead as a task's builder. It claims by reading the brief, like any other, and reports in a file."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from agent_team.engine.core import authorship, events, globs, trees
from agent_team.engine.core.graph import Task
from agent_team.engine.core.plan import LEAD
from agent_team.engine.core.state import Worker
from agent_team.engine.git import merging
from agent_team.engine.runtime import jobs, tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.stored_run import StoredRun
from agent_team.engine.runtime.workers import accept_report, lifecycle
from agent_team.engine.store import paths


def at_work(run: StoredRun) -> Worker | None:
    return next((worker for worker in run.state.live() if worker.tier == LEAD), None)


def files(run: StoredRun, task: Task) -> tuple[Path, Path]:
    """The brief and the report's file, of the attempt that is due or under way."""
    attempt = len(run.state.progress(task.id).attempts) + (not at_work(run))
    return run.brief_file(task.id, attempt), Path(paths.lead_report(str(run.folder), task.id, attempt))


def claim(run: Run, brief: Path, key: str) -> bool:
    """Whether the lead now holds the task of this brief. The baseline comes first, and may stop the run."""
    if not (task := run.step().work) or files(run, task)[0] != brief:
        return False
    jobs.run_due(run, slow=True)
    files(run, task)[1].parent.mkdir(exist_ok=True)
    tracking.look(run)
    with run.locked():
        if run.step().work is task and not at_work(run):
            lifecycle.spawn(run, task, LEAD)
            run.record(events.Claimed(task=task.id, key=key, transcript=""))
            _own_early_changes(run, task)
    return at_work(run) is not None


def _own_early_changes(run: Run, task: Task) -> None:
    """What a script of the lead's changed in the task's files before the claim is its work too, and is reviewed."""
    files, call = run.state.tree.files, authorship.Call(task.id, run.state.owns(task))
    early = [path for path in authorship.strays_of(files, trees.LEAD) if globs.covers(call.owns, path)]
    merge, protected = partial(merging.cleanly, run.workspace()), run.state.team["protected"]
    changes = (authorship.Seen(path, files.strays[path]["before"], files.seen[path], 0) for path in early)
    if records := [authorship.record(files, change, call, merge, protected) for change in changes]:
        run.record(events.FilesChanged(place=trees.PROJECT, records=records))


def take_report(run: Run) -> str | None:
    """If the lead has written its report, judge it. Returns what the lead must still do."""
    worker = at_work(run)
    if not worker or not (file := files(run, run.tasks[worker.task])[1]).is_file():
        return None
    unfinished = accept_report.finish(run, worker, file.read_text(encoding="utf-8-sig", errors="replace"))
    file.unlink()  # so that each report is judged once
    jobs.run_due(run, slow=True)
    return unfinished
