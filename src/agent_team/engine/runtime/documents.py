"""The document that a run delivers when it changes no files."""

from __future__ import annotations

import hashlib

from agent_team.engine.core import events
from agent_team.engine.plans import plan_file, reports
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths


def digest(run: Run) -> str:
    return (
        hashlib.sha256(run.document_file.read_bytes()).hexdigest()[:16] if run.document_file.is_file() else ""
    )


def ensure(run: Run) -> None:
    """Where no role wrote the document, it is the reports that no other task took up."""
    tasks = list(run.graph.tasks.values())
    drafters = [task for task in tasks if task.role["drafts"]]
    if drafters and digest(run) not in ("", run.state.evidence.assembled):
        return
    taken_up = {name for task in tasks if not run.state.is_idle(task) for name in task.sees}
    parts = [f"# {run.graph.plan['goal']}"]
    for task in drafters or [task for task in tasks if task.id not in taken_up]:
        worker = run.state.reported(task.id)
        if worker and worker.report:
            message = run.report_file(worker.name).read_text(encoding="utf-8")
            parts += [f"## From {task.id} ({task.role_name})", reports.readable(message, worker.report)]
    paths.write(run.document_file, "\n\n".join(parts) + "\n")
    run.record(events.DocumentAssembled(digest=digest(run)))


def plan_faults(run: Run) -> list[str]:
    """What keeps another run from taking the plan that the document ends with."""
    content = (
        run.document_file.read_text(encoding="utf-8", errors="replace") if run.document_file.is_file() else ""
    )
    block = reports.last_block(content)
    if block is None:
        return [f"{run.document_file} does not end with a plan in a fenced `json` block."]
    _, faults = plan_file.read(block.encode(), run.state.team, None)
    return [f"In the document's plan, {fault}" for fault in faults]
