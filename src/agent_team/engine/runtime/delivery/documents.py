"""The document that a run delivers when it changes no files."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from agent_team.engine import reports
from agent_team.engine.core import events, text, verdicts
from agent_team.engine.core.state import State
from agent_team.engine.core.verdicts import Finding
from agent_team.engine.plans import plan_file
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths


def digest(run: Run) -> str:
    return (
        hashlib.sha256(run.document_file.read_bytes()).hexdigest()[:16] if run.document_file.is_file() else ""
    )


def ensure(run: Run) -> None:
    """Where no role wrote the document, the engine does, from the reports that no other task took up."""
    state, tasks = run.state, [task for task in run.graph.tasks.values() if not run.state.is_idle(task)]
    if any(task.role["drafts"] for task in tasks) and digest(run) not in ("", state.evidence.assembled):
        return
    taken_up = {name for task in tasks for name in task.sees}
    has_drafter = any(task.role["drafts"] for task in run.graph.tasks.values())
    parts = [f"# {run.graph.plan['goal']}"]
    for task in verdicts.authors(run.graph) if has_drafter else [t for t in tasks if t.id not in taken_up]:
        worker = state.reported(task.id)
        if worker and worker.report:
            message = run.report_file(worker.name).read_text(encoding="utf-8")
            raised = [
                (name, item) for name in task.sees if task.role["weighs"] for item in _findings(state, name)
            ]
            if raised or (task.role["weighs"] and has_drafter):
                parts += _review(
                    reports.readable(message, {**worker.report, "findings": []}),
                    _findings(state, task.id),
                    raised,
                )
            else:
                parts += [f"## From {task.id} ({task.role_name})", reports.readable(message, worker.report)]
    paths.write(run.document_file, "\n\n".join(parts) + "\n")
    run.record(events.DocumentAssembled(digest=digest(run)))


def _findings(state: State, task: str) -> list[Finding]:
    worker = state.reported(task)
    return list(worker.report.get("findings", [])) if worker and worker.report else []


def _review(words: str, confirmed: list[Finding], raised: list[tuple[str, Finding]]) -> list[str]:
    """The findings that were confirmed, the worst first, and then those that were not."""

    def credited(finding: Finding) -> str:
        names = dict.fromkeys(
            name for name, other in raised if verdicts.place(other) == verdicts.place(finding)
        )
        return verdicts.describe(finding) + (f" (raised by {', '.join(names)})" if names else "")

    kept = {verdicts.place(finding) for finding in confirmed}
    lists = {
        "Blocking": [credited(finding) for finding in confirmed if finding["severity"] == "blocking"],
        "Minor": [credited(finding) for finding in confirmed if finding["severity"] != "blocking"],
        "Raised, and not confirmed at that place": [
            f"{verdicts.describe(finding)} ({name})"
            for name, finding in raised
            if verdicts.place(finding) not in kept
        ],
    }
    sections = [f"## {heading}\n\n{text.bullets(items)}" for heading, items in lists.items() if items]
    return [words, *([] if confirmed else ["No finding was confirmed."]), *sections]


def _final_block(run: Run) -> str | None:
    """The JSON that the document ends with."""
    content = (
        run.document_file.read_text(encoding="utf-8", errors="replace") if run.document_file.is_file() else ""
    )
    return reports.last_block(content)


def delivered_plan(run: Run) -> dict[str, Any] | None:
    """The plan that a run was asked for, if another run can take it."""
    if not any(stage.spec.get("delivers_plan") for stage in run.graph.stages) or plan_faults(run):
        return None
    try:
        found = json.loads(_final_block(run) or "")
    except ValueError:
        return None  # The lead writes it anew.
    return found if isinstance(found, dict) and isinstance(found.get("goal"), str) else None


def plan_faults(run: Run) -> list[str]:
    """What keeps another run from taking the plan that the document ends with."""
    block = _final_block(run)
    if block is None:
        return [f"{run.document_file} does not end with a plan in a fenced `json` block."]
    _, faults = plan_file.read(block.encode(), run.state.team, None)
    return [f"In the document's plan, {fault}" for fault in faults]
