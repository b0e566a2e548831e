"""The run's tasks, mirrored in the client's task list. The ledger is the truth, and nothing is read back.

Hooks write the list's files, since TaskCreate and TaskUpdate would cost the lead three calls a task.
"""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from agent_team.client import settings, team_files
from agent_team.engine.core import events, text
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import FINISHED
from agent_team.engine.runtime import briefs
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

Entry = dict[str, Any]

STATUSES = {"active": "in_progress", **dict.fromkeys(FINISHED, "completed")}


def join(run: Run, team: str) -> None:
    """Note the client's team when a teammate launches, and the team's task list if that is on."""
    name = team_files.safe_name(os.environ.get("CLAUDE_CODE_TASK_LIST_ID") or team)
    is_on = settings.is_on(settings.TASKS_FLAG) or any(team_files.folder("tasks", name).glob("*.json"))
    if team != run.state.teammates.team or (is_on and name not in run.state.teammates.task_lists):
        run.record(events.TeamJoined(team=team, task_list=name if is_on else ""))


def task_of(run: Run, subject: str) -> str | None:
    """The run's task that an entry stands for."""
    name = _name_in(run, subject)
    return name if name and run.state.plan.approved and name in run.graph.tasks else None


def _name_in(run: Run, subject: str) -> str:
    prefix = f"[{run.id}] "
    return subject.removeprefix(prefix).partition(":")[0] if subject.startswith(prefix) else ""


def mirror(run: Run) -> None:
    if run.state.teammates.task_lists:
        # A list that cannot be written must not cost a hook its decision.
        with run.locked(), contextlib.suppress(OSError):
            _update(run, team_files.folder("tasks", run.state.teammates.task_lists[-1]))


def _update(run: Run, folder: Path) -> None:
    state = run.state
    listed = {path.stem: team_files.read(path) for path in folder.glob("*.json") if path.stem.isdecimal()}
    ids = {name: id for id, entry in listed.items() if (name := _name_in(run, str(entry.get("subject"))))}
    # The client clears a list that is all completed, so finished tasks are never put back.
    shown = [
        task
        for task in run.graph.tasks.values()
        if (task.id in ids if state.progress(task.id).status in FINISHED else not state.outcome)
        if not state.is_idle(task)
    ]
    for name in ids.keys() - {task.id for task in shown}:
        (folder / f"{ids.pop(name)}.json").unlink(missing_ok=True)
    first = max([_highest_ever(folder), *map(int, listed)]) + 1
    ids |= {task.id: str(id) for id, task in enumerate((t for t in shown if t.id not in ids), first)}
    for task in shown:
        entry = _entry(run, task, ids)
        if entry != listed.get(entry["id"]):
            paths.write(folder / f"{entry['id']}.json", json.dumps(entry, indent=2))


def _highest_ever(folder: Path) -> int:
    try:
        return int((folder / ".highwatermark").read_bytes())
    except (OSError, ValueError):
        return 0


def _entry(run: Run, task: Task, ids: dict[str, str]) -> Entry:
    progress, last = run.state.progress(task.id), run.state.last(task.id)
    started = last.address if last and progress.status != "pending" else ""
    return {
        "id": ids[task.id],
        "subject": f"[{run.id}] {task.id}: {text.line(task.objective, 80)}",
        "description": f"Handed out by the run in {run.folder}/, which keeps its status. Only its owner acts on it.",
        "status": STATUSES.get(progress.status, "pending"),
        # Always set: an idle teammate takes any task that has no owner.
        "owner": started or briefs.teammate_name(run.state, task.id),
        "blocks": [],
        "blockedBy": [ids[name] for name in task.after if name in ids],
    }
