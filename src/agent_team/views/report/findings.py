"""Every finding of a run, and what became of it."""

from __future__ import annotations

from typing import NamedTuple

from agent_team.engine.core import verdicts
from agent_team.engine.core.state import Worker
from agent_team.engine.core.verdicts import Finding
from agent_team.engine.runtime.run import Run
from agent_team.views.report.story import Story


class Fate(NamedTuple):
    finding: Finding
    by: Worker
    label: str
    detail: str


def fates(run: Run, story: Story) -> list[Fate]:
    reviews = sorted(filter(_findings, run.state.workers()), key=lambda worker: worker.ended_at)
    in_force = verdicts.reviews_in_force(run.state, run.graph) if reviews else {}
    return [
        Fate(finding, worker, *_fate(run, story, finding, worker, in_force.get(worker.task) is worker.report))
        for worker in reviews
        for finding in _findings(worker)
    ]


def _findings(worker: Worker) -> list[Finding]:
    return list((worker.report or {}).get("findings", []))


def _fate(run: Run, story: Story, finding: Finding, by: Worker, stands: bool) -> tuple[str, str]:
    """A reviewer gives no finding an id, so only the same words or the same line count as the same finding."""
    if by.status == "void":
        return "void", f"The review did not count: {by.note}."
    if stands:
        return _in_force(run, finding, by)
    later = _next_review(run, by)
    again = [other for other in _findings(later) if other.get("file") == finding.get("file")] if later else []
    same = any(
        other["text"] == finding["text"] or (other.get("line") and other.get("line") == finding.get("line"))
        for other in again
    )
    if later and later.task != by.task:
        if same:
            return "confirmed", f"{later.task} reported it too."
        if again:
            return "weighed", f"{later.task} weighed it, and reported on this file in its own words."
        return "dropped", f"{later.task} weighed it, and did not report it."
    sent = _sent(story, finding, by)
    if not later:
        return "in rework" if sent else "not reviewed again", f"{sent}No later review has finished."
    if same:
        return "raised again", f"{sent}The review of round {later.round} has the same words or line."
    if any(other["severity"] == finding["severity"] for other in again):
        return "superseded", f"{sent}The review of round {later.round} has another such finding in this file."
    label = "cleared" if sent else "not raised again"
    return label, f"{sent}The review of round {later.round} did not raise it."


def _in_force(run: Run, finding: Finding, by: Worker) -> tuple[str, str]:
    if not run.graph.writers:
        return "reported", "It is part of the result."
    if finding.get("preexisting"):
        return "there before", "The old code has this fault too, so it starts no round."
    if finding["severity"] == "minor":
        return "left", "A minor finding is shown at gate B, and starts no round."
    if run.state.progress(by.task).overruled:
        return "waived", "The user went on without a fix."
    return "open", "Nobody has dealt with it."


def _next_review(run: Run, by: Worker) -> Worker | None:
    """The judge that weighed this review, or else the same task's next one."""
    judges = [task.id for task in run.graph.tasks.values() if task.role["weighs"] and by.task in task.sees]
    later = [
        worker
        for worker in run.state.workers()
        if worker.status == "done" and worker.spawned_at >= by.ended_at and worker.task in (*judges, by.task)
    ]
    return min(later, key=lambda worker: worker.spawned_at, default=None)


def _sent(story: Story, finding: Finding, by: Worker) -> str:
    said = verdicts.describe(finding)
    redo = story.redo.get(by.round + 1, {})
    tasks = [task for task, feedback in redo.items() if any(item.endswith(said) for item in feedback)]
    return f"Sent to {', '.join(tasks)} in round {by.round + 1}. " if tasks else ""
