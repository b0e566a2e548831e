"""A worker's brief: its role's compiled template, with each slot filled from the run."""

from __future__ import annotations

import os

from agent_team.engine.config import rules
from agent_team.engine.config.layers import AGENT_PREFIX
from agent_team.engine.core import follow_up, text
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import State, Worker
from agent_team.engine.core.team import Segment
from agent_team.engine.runtime.briefs import evidence, findings, rivals, users_words
from agent_team.engine.runtime.stored_run import StoredRun
from agent_team.engine.store import paths

# A template that was customized before these slots existed gets them at its end.
ESSENTIAL = {
    "words": "The user's own words",
    "rules": "Rules",
    "comments": "Comments that the plan mends",
    "proof": "Where to look",
    "report": "Your report",
}


def write(run: StoredRun, task: Task) -> None:
    slots = _slots(run, task) | (rivals.slots(run) if run.graph.rivals and task.reviews else {})
    brief = _fill(task.role["brief"], slots, _needless(run, task))
    paths.write(run.next_brief(task.id), brief)


def _needless(run: StoredRun, task: Task) -> str:
    """The section that would only repeat another, if any. A slot outside a section is always filled."""
    if not (task.origin or task.stage.get("prompt")):
        return "objective"  # nobody wrote one: the task is for the whole goal
    return "goal" if task.builds and not run.graph.has_several_builders else ""


def _fill(segments: list[Segment], values: dict[str, str], needless: str) -> str:
    """In one pass, so that nothing in a value is ever read as a template."""
    parts, missing = [], dict(ESSENTIAL)
    for segment in segments:
        if isinstance(segment, str):
            parts.append(segment)
            continue
        name, value = segment["slot"], values.get(segment["slot"], "").strip()
        missing.pop(name, None)
        if value and not (name == needless and segment["before"]):
            parts += [segment["before"], value, segment["after"]]
    parts += [f"\n## {title}\n\n{values[name]}\n" for name, title in missing.items() if values[name]]
    return "".join(parts)


def _slots(run: StoredRun, task: Task) -> dict[str, str]:
    state, graph, plan = run.state, run.graph, run.graph.plan
    prompt = task.stage.get("prompt", "")
    # The lead has the plan and the user's words already, unless it took the run over.
    knows_plan = task.by_lead and len(state.lead.transcripts) == 1
    # Where the lead builds, its notes are the builder's reasoning, which no reviewer gets.
    is_kept_apart = task.reviews and any(writer.by_lead for writer in graph.writers)
    # An agent other than the role's own lacks the role's prompt and list of tools, so the brief gives them.
    is_borrowed = bool(task.agent or task.tools) and not task.by_lead
    is_customized = task.role["agent"].startswith(AGENT_PREFIX)
    owns = ["everything in the project" if path == "." else path for path in state.owns(task)]
    return {
        "task": task.id,
        "role": task.role["prompt"] if is_borrowed or (task.by_lead and is_customized) else "",
        "objective": task.objective,
        "goal": plan["goal"],
        "words": "" if knows_plan else users_words.of(run),
        "rules": rules.quoted(run.project),
        "comments": _comments(run),
        "stage": "\n\n".join([prompt if prompt != task.objective else "", _challenge(run, task)]),
        "feedback": findings.feedback(state, graph, task),
        "history": "" if task.reviews else _history(run, task),
        "context": "" if knows_plan or is_kept_apart else plan["context"],
        "risks": text.bullets(plan["risks"]) if is_kept_apart else "",
        "approach": "" if knows_plan else plan["approach"],
        "contract": plan["contract"],
        "criteria": evidence.criteria(state, graph, task, not knows_plan or bool(state.team["checks"])),
        "checks": evidence.failures(state, task),
        "proof": evidence.places_to_look(state, task),
        "findings": findings.for_reviewer(state, graph, task),
        "scratch": _scratch(state.review_folders.scratch),
        "tools": ", ".join(task.role["tools"] + task.tools) if is_borrowed else "",
        "place": _place(run, task),
        "setup": text.fenced("\n".join(plan["setup"])) if plan["setup"] and state.plan.approved else "",
        "diff": evidence.diff(run, task),
        "reports": _reports(run, task),
        "report": _report(run, task),
        "sources": text.bullets(task.sources),
        "peers": _peers(run, task),
        "owns": text.bullets(owns),
        "document": str(run.document_file),
    }


def _comments(run: StoredRun) -> str:
    """The pull request's comments that the plan acts on. No worker sees the others."""
    mended = {reply["to"] for reply in run.graph.plan.get("replies", []) if reply["criterion"]}
    comments = follow_up.comments(run.state.plan.follow_up)
    return follow_up.quoted([one for one in comments if one["id"] in mended])


def _report(run: StoredRun, task: Task) -> str:
    if not task.by_lead:
        return "End with this block."
    file = paths.lead_report(str(run.folder), task.id, len(run.state.progress(task.id).attempts) + 1)
    return (
        f"Once your edits have gone through, write this JSON to {file}; the checks then run for you. "
        'If you cannot finish, give `"status": "blocked"`, any `question` for the user, and in `needs` '
        "any paths that you lack."
    )


def _scratch(folder: str) -> str:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    advice = "Reuse them, but change none that a finding calls."
    return f"{folder} holds other reviewers' files: {text.some(names, 20)}. {advice}" if names else folder


def _challenge(run: StoredRun, task: Task) -> str:
    if not task.stage.get("challenges"):
        return ""
    names = [name for name in task.sees if run.graph.tasks[name].origin != task.origin]
    return (
        f"Your opponents: {', '.join(names)}. Add to your report's JSON each claim that you answer, in the "
        f'opponent\'s exact words: `"challenges": [{{"task": "{names[0] if names else ""}", "quote": "…"}}]`.'
    )


def _history(run: StoredRun, task: Task) -> str:
    """How the last attempts ended, and in full the report that the next one will replace."""
    lines, last = [], run.state.reported(task.id)
    for worker in run.state.progress(task.id).attempts[-4:]:
        why = f" ({text.line(worker.note, 300)})" if worker.status in ("lost", "dropped") else ""
        lines.append(f"Attempt {worker.attempt}, round {worker.round}: {worker.status}{why}.")
        if worker.report and (worker is last or worker is _last_done(run.state, task)):
            notes = text.bullets(worker.report.get("notes", []))
            lines[-1] += f" It reported: {text.line(worker.report['summary'], 4000)}\n{notes}"
    return text.bullets(lines)


def _last_done(state: State, task: Task) -> Worker | None:
    return next((w for w in reversed(state.progress(task.id).attempts) if w.status == "done"), None)


def _place(run: StoredRun, task: Task) -> str:
    if task.isolated:
        return "You work in your own git worktree, named to you when you read this. Paths are from there."
    if run.state.tree.target:
        folder = run.workspace(run.state.tree.shown).folder
        return f"The branch is checked out in {folder}. Read and run things there."
    return f"Paths are from {run.project}."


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
    if not run.state.tier_traits.has_names or task.reviews or task.by_lead or task.is_rival:
        return ""
    peers = [other for other in run.graph.tasks.values() if other.stage is task.stage and other is not task]
    return text.bullets(
        f"{teammate_name(run.state, other.id)}: {text.line(other.objective, 120)}"
        for other in peers[:20]
        if not (other.reviews or other.by_lead) and not run.state.is_finished(other)
    )


def teammate_name(state: State, task: str) -> str:
    """The name of the task's live attempt, or else of its next."""
    progress = state.progress(task)
    return attempt_name(task, len(progress.attempts) + (progress.status != "active"))


def attempt_name(task: str, attempt: int) -> str:
    """An attempt's name as a teammate, within the characters and the length that the client allows."""
    return f"{task.replace('.', '-')[-58:].lstrip('-_')}-{attempt}"
