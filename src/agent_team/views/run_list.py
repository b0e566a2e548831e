"""The project's runs, each in a few lines."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run, folders
from agent_team.errors import TeamError
from agent_team.views import cost, history, lookup, overview
from agent_team.views.result import RunResult, criteria


def gather(project: Path) -> list[dict[str, Any]]:
    """The newest first. A run that cannot be read is listed with the reason."""
    rows = []
    for folder in folders(project):
        try:
            run = lookup.load(folder)
            with lookup.reading(run):
                rows.append(_row(run))
        except TeamError as error:
            rows.append({"run": folder.name, "outcome": "damaged", "summary": [str(error)]})
    return rows


def _row(run: Run) -> dict[str, Any]:
    state, now, result = run.state, overview.gather(run), RunResult(run)
    changed = [change["path"] for change in result.changes]
    facts = [
        history.moment(state.opened_at),
        now["pattern"],
        text.count(state.round, "round") if state.round else "",
        text.count(cost.spent(now["tokens"]["total"]), "token"),
    ]
    said = [
        f"{lookup.task_name(run, row['id'])}: {row['activity']}" for row in now["tasks"] if row["activity"]
    ]
    lines = [
        *lookup.notes(run),
        now["goal"],
        ", ".join(filter(None, facts)),
        now["verdict"],
        f"Criteria: {criteria.tally(found.label for found in result.criteria)}"
        if now["verdict"] and result.criteria
        else "",
        f"Files: {text.some(changed)}" if changed else "",
        f"Document: {result.document}" if result.document else "",
        *said[-3:],
    ]
    return {
        "run": run.id,
        "outcome": str(state.outcome or "open"),
        "goal": now["goal"],
        "pattern": now["pattern"],
        "opened_at": state.opened_at,
        "round": state.round,
        "tokens": now["tokens"]["total"],
        "files": changed,
        "criteria": now["criteria"],
        "summary": [text.line(line, 200) for line in lines if line],
        "progress_file": str(run.folder / "progress.md"),
    }


def render(rows: list[dict[str, Any]]) -> str:
    entries = (
        "\n  ".join([f"{text.line(row['run'], 80)}  {text.line(row['outcome'], 20)}", *row["summary"]])
        for row in rows
    )
    return "\n\n".join(entries) or lookup.NO_RUN
