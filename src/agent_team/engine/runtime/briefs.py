"""A worker's brief: its role's compiled template, with each slot filled from the run."""

from __future__ import annotations

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.graph import Task
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import State
from agent_team.engine.core.team import Segment
from agent_team.engine.runtime.stored_run import StoredRun
from agent_team.engine.store import paths


def write(run: StoredRun, task: Task) -> None:
    paths.write(run.next_brief(task.id), fill(task.role["brief"], slots(run, task)))


def fill(segments: list[Segment], values: dict[str, str]) -> str:
    """In one pass, so that nothing in a value is ever read as a template."""
    parts = []
    for segment in segments:
        if isinstance(segment, str):
            parts.append(segment)
        elif value := values.get(segment["slot"], "").strip():
            parts += [segment["before"], value, segment["after"]]
    return "".join(parts)


def slots(run: StoredRun, task: Task) -> dict[str, str]:
    state, plan = run.state, run.graph.plan
    prompt = task.stage.get("prompt", "")
    return {
        "task": task.id,
        "role": task.role["prompt"] if task.agent or task.tools else "",
        "objective": task.objective,
        "goal": plan["goal"],
        "stage": "\n\n".join([prompt if prompt != task.objective else "", _challenge(run, task)]),
        "feedback": text.bullets(state.progress(task.id).feedback),
        "history": "" if task.reviews else _history(run, task),
        "context": plan["context"],
        "approach": plan["approach"],
        "contract": plan["contract"],
        "criteria": _criteria(run, task),
        "checks": _checks(run, task),
        "findings": _findings(run, task),
        "place": _place(run, task),
        "setup": text.fenced("\n".join(plan["setup"])) if plan["setup"] and state.plan.approved else "",
        "diff": _diff(run, task),
        "reports": _reports(run, task),
        "sources": text.bullets(task.sources),
        "peers": _peers(run, task),
        "owns": text.bullets(
            "everything in the project" if path == "." else path for path in state.owns(task)
        ),
        "document": str(run.document_file),
    }


def _challenge(run: StoredRun, task: Task) -> str:
    if not task.stage.get("challenges"):
        return ""
    names = [name for name in task.sees if run.graph.tasks[name].origin != task.origin]
    return (
        f"Your opponents: {', '.join(names)}. Add to your report's JSON each claim that you answer, in the "
        f'opponent\'s exact words: `"challenges": [{{"task": "{names[0] if names else ""}", "quote": "…"}}]`.'
    )


def _history(run: StoredRun, task: Task) -> str:
    lines = []
    for worker in run.state.progress(task.id).attempts[-4:]:
        said = f" It reported: {text.line(worker.report['summary'], 600)}" if worker.report else ""
        why = f" ({text.line(worker.note, 300)})" if worker.status in ("lost", "dropped") else ""
        lines.append(f"Attempt {worker.attempt}, round {worker.round}: {worker.status}{why}.{said}")
    return text.bullets(lines)


def _criteria(run: StoredRun, task: Task) -> str:
    def describe(item: Criterion) -> str:
        check = f" (check: `{text.command(item['check'])}`)" if item["check"] else ""
        waived = " The user has waived this one: it need not pass, but must get no worse."
        return f"`{item['id']}`: {item['text']}{check}{waived if item['id'] in run.state.user.waived else ''}"

    listed = text.bullets(describe(item) for item in run.graph.plan["criteria"])
    if task.builds and sum(other.builds for other in run.graph.writers) > 1:
        listed += "\n\nThese judge the joined work, so some may fail until the other builders finish."
    if task.check:
        listed += f"\n\nYour own check, which must pass when you finish: `{text.command(task.check)}`"
    return listed


def _checks(run: StoredRun, task: Task) -> str:
    state = run.state
    before = state.evidence.baseline or {}
    now = (
        state.evidence.latest["results"]
        if state.evidence.latest and not state.evidence.stale and not task.builds
        else {}
    )
    lines = []
    for command in dict.fromkeys([*now, *before]):
        old, new = before.get(command), now.get(command)
        if old and (old != new or run.graph.writers):
            said = verdicts.outcome(old) if old["status"] == "pass" else verdicts.failure(old)
            lines.append(
                f"Before the work, {f'`{text.command(command)}` ' * (old['status'] == 'pass')}{said}"
            )
        if new:
            output = text.fenced(text.tail(new["output"], 2500)) if new["output"].strip() else ""
            lines.append(f"Now, `{text.command(command)}` {verdicts.outcome(new)}.\n{output}")
    return text.bullets(lines)


def _findings(run: StoredRun, task: Task) -> str:
    if not run.graph.writers:
        return ""
    judges = [other for other in run.graph.tasks.values() if other.role["judges"]] or [task]
    earlier = [
        next((w for w in reversed(run.state.progress(judge.id).attempts) if w.status == "done"), None)
        for judge in judges
    ]
    reports = [
        worker.report for worker in earlier if worker and worker.report and worker.round < run.state.round
    ]
    found = [item for report in reports for item in report.get("findings", [])]
    failed = [item for report in reports for item in report.get("criteria", []) if not item["pass"]]
    return text.bullets(
        [f"{item['severity']}: {verdicts.describe(item)}" for item in found]
        + [f"criterion `{item['id']}` failed: {item['evidence']}" for item in failed]
    )


def _place(run: StoredRun, task: Task) -> str:
    if task.isolated:
        return (
            "You work in a git worktree of your own, named to you when you read this. Paths are from there."
        )
    if run.state.tree.target:
        return f"The branch is checked out in {run.workspace(run.state.tree.shown).folder}. Read and run things there."
    return f"The project is {run.project}, and paths are from there."


def _diff(run: StoredRun, task: Task) -> str:
    evidence = run.state.evidence.latest
    if not evidence or not evidence["diff"] or task.builds:
        return ""
    if not evidence["changes"]:
        return "No file differs." if run.graph.writers else ""
    paths = [change["path"] for change in evidence["changes"]]
    lines = [f"The diff is {run.folder / evidence['diff']}. It covers {text.some(paths, 40)}."]
    if evidence["delta"]:
        lines.append(f"What changed since the last review: {run.folder / evidence['delta']}")
    return "\n\n".join(lines)


def _reports(run: StoredRun, task: Task) -> str:
    lines = []
    for name in task.sees:
        source, worker = run.graph.tasks[name], run.state.reported(name)
        if source.role["drafts"] and not source.on_demand:
            lines.append(f"`{name}` wrote the document: {run.document_file}")
        elif worker and worker.report and not is_hidden(run.state, task, worker.role):
            summary = text.line(worker.report["summary"], 400)
            lines.append(f"`{name}` ({source.role_name}): {summary}\n{run.report_file(worker.name)}")
    return text.bullets(lines)


def is_hidden(state: State, reader: Task, author_role: str) -> bool:
    """A review is independent only if it has not heard the builder's side."""
    return reader.reviews and state.team["roles"][author_role]["writes"]


def _peers(run: StoredRun, task: Task) -> str:
    if run.state.tier != "teammates" or task.reviews:
        return ""
    peers = [other for other in run.graph.tasks.values() if other.stage is task.stage and other is not task]
    return text.bullets(
        f"{teammate_name(run.state, other.id)}: {text.line(other.objective, 120)}"
        for other in peers[:20]
        if not other.reviews and not run.state.is_finished(other)
    )


def teammate_name(state: State, task: str) -> str:
    """The name of the task's live attempt, or else of its next."""
    progress = state.progress(task)
    return attempt_name(task, len(progress.attempts) + (progress.status != "active"))


def attempt_name(task: str, attempt: int) -> str:
    """In the letters and the length that the client allows a teammate's name."""
    return f"{task.replace('.', '-')[-58:].lstrip('-_')}-{attempt}"
