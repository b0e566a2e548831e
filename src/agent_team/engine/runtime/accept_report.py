"""A worker says that it has finished: accept its report, send it back, or hand the matter to the user."""

from __future__ import annotations

import re

from agent_team.engine.core import authorship, events, globs, text, verdicts
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import LIVE, Hold, Report, Result, Worker
from agent_team.engine.plans import plan_file, reports
from agent_team.engine.runtime import checks, documents, worktrees
from agent_team.engine.runtime.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.M)


def finish(run: Run, worker: Worker, message: str) -> str | None:
    """Returns what the worker must still do, or None if it may stop."""
    task = run.graph.tasks[worker.task]
    seen = (run.state.reported(name) for name in task.sees if task.role["weighs"])
    to_weigh = any(other and other.report and other.report.get("findings") for other in seen)
    report, faults = reports.read(message, task, run.graph, run.project, _opponents(run, task), to_weigh)
    if not report:
        advice = "End your message with the fenced `json` block that your brief shows."
        hold = Hold(reason="failed", text=f"It gave no usable report. {faults[0]}", needs=[], checks=[])
        return send_back(
            run, worker, f"Your report was not accepted.\n{text.bullets(faults[:20])}\n{advice}", hold
        )
    if report["status"] == "blocked":
        hold = Hold(reason="blocked", text=report["summary"], needs=report["needs"], checks=[])
        return _store(run, worker, message, report, hold)

    if task.role["writes"] and (objection := _inspect(run, task, worker)):
        return send_back(run, worker, *objection, message, report)
    if task.stage.get("delivers_plan") and (faults := documents.plan_faults(run)):
        if _may_send_back(run, worker):
            return send_back(
                run, worker, f"Mend the document, then report again.\n{text.bullets(faults[:20])}"
            )
        run.record(events.Irregular(text=f"The document's plan cannot be run as it stands. {faults[0]}"))
    if task.reviews and (moved := _moved_under(run, worker)):
        with run.locked():
            if worker.status in LIVE:
                run.record(
                    events.Voided(
                        task=task.id, report=report, why=f"{text.some(moved)} changed during the review"
                    )
                )
        return None
    return _store(run, worker, message, report)


def _may_send_back(run: Run, worker: Worker) -> bool:
    return worker.sent_back < run.state.team["limits"]["send_backs"]


def send_back(
    run: Run,
    worker: Worker,
    why: str,
    hold: Hold | None = None,
    message: str = "",
    report: Report | None = None,
) -> str | None:
    """Returns `why` while the cap allows. After that the task goes to the user, as `hold`."""
    with run.locked():
        if worker.status in LIVE and _may_send_back(run, worker):
            run.record(events.SentBack(task=worker.task, why=why))
            return why
    hold = hold or Hold(reason="failed", text=text.line(why, 300), needs=[], checks=[])
    return _store(run, worker, message, report, hold)


def _store(
    run: Run, worker: Worker, message: str, report: Report | None, hold: Hold | None = None
) -> str | None:
    task = run.graph.tasks[worker.task]
    result = worktrees.save(run, worker)
    with run.locked():
        if worker.status not in LIVE:
            return None
        if report:
            paths.write(run.report_file(worker.name), message)
        run.record(events.Reported(task=worker.task, report=report, result=result, hold=hold))
        if task.role["drafts"] and not hold:
            documents.ensure(run)  # before its reviewer is due
    return None


def red_checks(run: Run, task: Task, worker: Worker) -> list[Result]:
    """Run what this writer answers for. The plan's checks are among that only if no other's work is unfinished."""
    wanted = {task.check: float(run.state.team["limits"]["check_seconds"])} if task.check else {}
    others = [other for other in run.graph.writers if other is not task]
    if not others or (task.role["joins"] and all(map(run.state.is_finished, others))):
        wanted |= checks.commands(
            item for item in run.graph.plan["criteria"] if item["id"] not in run.state.user.waived
        )
    if not wanted:
        return []
    checker = Checker(run, worker.worktree.places, task.id)
    results = [checker.check(command, timeout) for command, timeout in wanted.items()]
    return [result for result in results if result["status"] != "pass"]


def _inspect(run: Run, task: Task, worker: Worker) -> tuple[str, Hold] | None:
    if marked := [path for path in run.state.progress(task.id).conflicts if _has_markers(run, path)]:
        why = f"Conflict markers remain in {text.some(marked)}."
        return f"{why} Resolve them, then report again.", Hold(reason="failed", text=why, needs=[], checks=[])
    if red := red_checks(run, task, worker):
        why = (
            f"Not done yet:\n{text.bullets(verdicts.failure(result) for result in red[:3])}\n"
            "Fix the cause and report again. If it is beyond your task or your files, report `blocked`."
        )
        said = "; ".join(f"`{text.command(result['command'])}` {verdicts.outcome(result)}" for result in red)
        return why, Hold(reason="red", text=said, needs=[], checks=[result["command"] for result in red])
    if worker.worktree.places:
        # Only in a worktree of its own is it certain who made a change.
        space = run.workspace(worker.worktree.places)
        paths = [change["path"] for change in space.changes(worker.worktree.start, space.snapshot())]
        if strayed := authorship.outside(run.state, run.state.owns(task), paths):
            why = f"It changed {text.some(strayed)}, which it does not own."
            advice = (
                f"You changed {text.some(strayed, 20)}, which you do not own. Undo that in your worktree, with "
                "`git restore <file>` or for a new file `git clean -f <file>`, or report `blocked`."
            )
            return advice, Hold(reason="failed", text=why, needs=strayed, checks=[])
    return None


def _has_markers(run: Run, path: str) -> bool:
    file = run.project / path
    return file.is_file() and CONFLICT_MARKER.search(file.read_bytes()) is not None


def _moved_under(run: Run, worker: Worker) -> list[str]:
    """The reviewed files that are no longer as the reviewer was given them. Other changes are only noted."""
    if not worker.saw:
        return []
    space = run.workspace(run.state.tree.target)
    changes = space.changes(worker.saw["trees"], space.snapshot())
    reviewed = {change["path"] for change in worker.saw["changes"]}
    owned = [path for path in run.state.owned(run.graph) if path != "."]
    owned += [plan_file.relative(source, run.project) for source in run.graph.tasks[worker.task].sources]
    moved = [
        c["path"]
        for c in changes
        if c["path"] in reviewed or (c["status"] != "A" and globs.covers(owned, c["path"]))
    ]
    if changes and not moved and run.graph.writers:
        run.record(events.TreeMoved())
    elif changes and not moved:
        run.record(
            events.Irregular(text=f"Changed during the run: {text.some([c['path'] for c in changes])}.")
        )
    return moved


def _opponents(run: Run, task: Task) -> dict[str, str]:
    if not task.stage.get("challenges"):
        return {}
    others = (run.state.reported(name) for name in task.sees if run.graph.tasks[name].origin != task.origin)
    return {
        worker.task: reports.readable(run.report_file(worker.name).read_text(encoding="utf-8"), worker.report)
        for worker in others
        if worker and worker.report
    }
