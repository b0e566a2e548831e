"""The document that a run delivers when it changes no files."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from agent_team.engine import reports
from agent_team.engine.core import events, text, verdicts
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.state import State
from agent_team.engine.plans import plan_file
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths


def digest(run: Run) -> str:
    file = run.document_file
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else ""


def ensure(run: Run) -> None:
    """If no role wrote the document, put it together from the last reports and the findings."""
    state, tasks = run.state, [task for task in run.graph.tasks.values() if not run.state.is_idle(task)]
    if any(task.role["drafts"] for task in tasks) and digest(run) not in ("", state.evidence.assembled):
        return
    if any(task.role["drafts"] for task in run.graph.tasks.values()):
        sources = [*verdicts.authors(run.graph), *(t for t in tasks if t.on_demand and t.role["weighs"])]
    else:
        taken_up = {name for task in tasks for name in task.sees}
        sources = [task for task in tasks if task.id not in taken_up]
    parts = [f"# {run.graph.plan['goal']}"]
    for task in sources:
        if (worker := state.reported(task.id)) and worker.report:
            message = run.report_file(worker.name).read_text(encoding="utf-8")
            said = reports.readable(message, {**worker.report, "findings": []})
            parts += [f"## From {task.id} ({task.role_name})", said]
    if any(task.reviews for task in sources):
        parts += _findings(state)
    paths.write(run.document_file, "\n\n".join(parts) + "\n")
    run.record(events.DocumentAssembled(digest=digest(run)))


def _findings(state: State) -> list[str]:
    """A section for each severity, and one for those that no longer stand."""
    lists: dict[str, list[str]] = {"Blocking": [], "Minor": [], "Not confirmed": []}
    for finding in state.findings.values():
        stands = finding.status == "open" and finding.reproduction != "not reproduced"
        lists[finding.severity.capitalize() if stands else "Not confirmed"].append(_finding(finding))
    return [f"## {heading}\n\n{text.bullets(items)}" for heading, items in lists.items() if items]


def _finding(finding: Finding) -> str:
    facts = [f"raised by {', '.join(finding.raised_by) or 'the engine'}", finding.reproduction]
    facts += ["there before"] if finding.preexisting else []
    facts += [f"{finding.status} by {finding.closed_by}"] if finding.closed_by else []
    lines = [f"{finding.id} {finding.describe()} ({'; '.join(facts)})", *finding.also, finding.reason]
    return "\n".join(filter(None, [*lines, finding.repro and text.fenced(finding.repro)]))


def _final_block(run: Run) -> str | None:
    """The JSON that the document ends with."""
    file = run.document_file
    return reports.last_block(file.read_text(encoding="utf-8", errors="replace")) if file.is_file() else None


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
