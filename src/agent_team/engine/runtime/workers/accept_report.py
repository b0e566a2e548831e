"""A worker says that it has finished: accept its report, send it back, or hand the matter to the user."""

from __future__ import annotations

from agent_team.engine import reports
from agent_team.engine.core import authorship, events, globs, text
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import LIVE, Hold, Report, Worker, hold
from agent_team.engine.core.trees import LEAD
from agent_team.engine.plans import plan_file
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.delivery import documents
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers, claims, hidden
from agent_team.engine.runtime.workers import done_checks, worktrees
from agent_team.engine.store import paths


def finish(run: Run, worker: Worker, message: str) -> str | None:
    """Returns what the worker must still do, or None if it may stop."""
    task = run.graph.tasks[worker.task]
    to_weigh = task.role["weighs"] and any(found.status == "open" for found in run.state.findings.values())
    rivals = list(run.state.evidence.contest.entries) if run.graph.rivals and task.reviews else []
    report, faults = reports.read(
        message, task, run.graph, run.project, _opponents(run, task), to_weigh, rivals
    )
    if not report:
        how = "Write the file again, with" if task.by_lead else "End your message with"
        advice = f"{how} the `json` block that your brief shows."
        why = f"Your report was not accepted.\n{text.bullets(map(str, faults[:20]))}\n{advice}"
        return send_back(run, worker, why, hold("failed", f"It gave no usable report. {faults[0].cause}"))
    place, writes = callers.place_of(run, worker.key), task.role["writes"]
    tracking.catch_up(run, worker.key)
    if writes:
        claims.disown(run, place, task.id, report.get("not_mine", []))
        claims.claim(run, place, task.id, report.get("mine", []))
    if report["status"] == "blocked":
        reason = "question" if "question" in report else "blocked"
        held = hold(reason, report.get("question") or report["summary"], report["needs"])
        return _store(run, worker, message, report, held)

    if writes and (question := _ask_to_claim(run, place, worker)):
        return question
    if writes and (objection := done_checks.objection(run, task, worker)):
        return send_back(run, worker, *objection, message, report)
    if writes and (unseen := hidden.search(run, place, worker)) and _may_send_back(run, worker):
        return send_back(run, worker, f"{hidden.explain(unseen)} Then report again.")
    if task.stage.get("delivers_plan") and (plan_faults := documents.plan_faults(run)):
        if _may_send_back(run, worker):
            why = f"Mend the document, then report again.\n{text.bullets(plan_faults[:20])}"
            return send_back(run, worker, why)
        run.record(events.Irregular(text=f"The document's plan cannot be run as it stands. {plan_faults[0]}"))
    if task.reviews and (moved := _changed_during_review(run, worker)):
        why = f"{text.some(moved)} changed during the review"
        run.record_while_live(worker, events.Voided(task=task.id, report=report, why=why))
        return None
    return _try_findings(run, task, worker, report) or _store(run, worker, message, report)


def _try_findings(run: Run, task: Task, worker: Worker, report: Report) -> str | None:
    """Run the findings' commands. Returns why the worker is sent back, if it is and the cap allows."""
    if not (run.state.findings or report.get("findings")):
        return None
    from agent_team.engine.runtime.workers import repro_checks  # slow to import, and few reports need it

    may_question = task.reviews and not worker.told_of_repro
    if may_question and (why := repro_checks.not_reproduced(run, worker, report)):
        return why if run.record_while_live(worker, events.ReproQuestioned(task=task.id)) else None
    # The work in a builder's own worktree is tried once it has been merged.
    may_try = task.role["writes"] and not worker.worktree.places and _may_send_back(run, worker)
    if may_try and (why := repro_checks.still_failing(run, task, report)):
        return why if run.record_while_live(worker, events.SentBack(task=task.id, why=why)) else None
    return None


def _ask_to_claim(run: Run, place: str, worker: Worker) -> str | None:
    """A writer is asked once about changes that its report does not mention. After that they are left out."""
    unclaimed = authorship.unclaimed_by(run.state.tree.places[place], worker.task)
    if unclaimed and not worker.asked_to_claim:
        changed = text.some(unclaimed, 20)
        why = f"{changed} changed while your commands ran. {claims.HOW_TO_CLAIM} Report again."
        asked = run.record_while_live(worker, events.SentBack(task=worker.task, why=why, to_claim=True))
        return why if asked else None
    claims.give_up(run, place, worker.task)
    return None


def _may_send_back(run: Run, worker: Worker) -> bool:
    return worker.sent_back < run.state.team["limits"]["send_backs"]


def send_back(
    run: Run,
    worker: Worker,
    why: str,
    held: Hold | None = None,
    message: str = "",
    report: Report | None = None,
) -> str | None:
    """Returns `why` while the cap allows. After that the task goes to the user, as `held`."""
    with run.locked():
        if worker.status in LIVE and _may_send_back(run, worker):
            run.record(events.SentBack(task=worker.task, why=why))
            return why
    return _store(run, worker, message, report, held or hold("failed", text.line(why, 300)))


def _store(
    run: Run, worker: Worker, message: str, report: Report | None, held: Hold | None = None
) -> str | None:
    task = run.graph.tasks[worker.task]
    result = worktrees.save(run, worker)
    with run.locked():
        if worker.status not in LIVE:
            return None
        if report:
            paths.write(run.report_file(worker.name), message)
        run.record(events.Reported(task=worker.task, report=report, result=result, hold=held))
        if task.role["drafts"] and not held:
            documents.ensure(run)  # before its reviewer is due
    return None


def _changed_during_review(run: Run, worker: Worker) -> list[str]:
    """The reviewed files that are no longer as the reviewer was given them."""
    if not worker.saw:
        return []
    state, space = run.state, run.workspace(run.state.tree.shown)
    files = state.tree.places[state.tree.shown]
    reviewed = {change["path"] for change in worker.saw["changes"]}
    named = [path for path in state.owned(run.graph) if path != "."]
    named += [plan_file.relative(source, run.project) for source in run.graph.tasks[worker.task].sources]
    at_work = {LEAD, *(other.task for other in state.live())}
    suspects = {path for agent in at_work for path in authorship.may_put_back(files, agent)}
    # Where the team has built something, an edit from outside is shown at gate B, and the verdict stands.
    suspects |= set() if run.graph.writers else files.tracked
    given = space.versions(worker.saw["trees"], suspects)
    moved = sorted(p for p in suspects if files.seen[p] not in (given[p], worker.files_at_spawn.get(p)))
    return [path for path in moved if path in reviewed or (given[path] and globs.covers(named, path))]


def _opponents(run: Run, task: Task) -> dict[str, str]:
    if not task.stage.get("challenges"):
        return {}
    others = (run.state.reported(name) for name in task.sees if run.graph.tasks[name].origin != task.origin)
    return {
        worker.task: reports.readable(run.report_file(worker.name).read_text(encoding="utf-8"), worker.report)
        for worker in others
        if worker and worker.report
    }
