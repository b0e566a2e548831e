"""What stands against a writer's `done`: conflict markers, stray changes, hidden files and red checks."""

from __future__ import annotations

import itertools
import os
import re
from pathlib import Path

from agent_team.engine.core import authorship, events, globs, text, verdicts
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Hold, Result, Worker
from agent_team.engine.proof import ignored
from agent_team.engine.runtime import checks, commands, tracking
from agent_team.engine.runtime.checks import Checker
from agent_team.engine.runtime.run import Run

CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.M)
# An ignored folder with more files than this is a tool's, not something that a builder wrote.
MOST_HIDDEN = 30


def objection(run: Run, task: Task, worker: Worker) -> tuple[str, Hold] | None:
    """What the writer is told, and what the user is told if that does not help."""
    place = tracking.place_of(run, worker.key)
    if marked := [path for path in run.state.progress(task.id).conflicts if _has_markers(run, path)]:
        why = f"Conflict markers remain in {text.some(marked)}."
        return f"{why} Resolve them, then report again.", Hold(reason="failed", text=why, needs=[], checks=[])
    strays = authorship.strays_of(run.state.tree.places[place], task.id)
    unowned = (p for p in strays if not globs.covers(run.state.progress(task.id).granted, p))
    if barred := [path for path in unowned if not authorship.may_keep(run.state, run.graph, task.id, path)]:
        advice = (
            f"You changed {text.some(barred, 20)}, which you do not own and cannot keep. If the work needs that, "
            f"report `blocked`. {commands.how_to_put_back(run, place, barred)}"
        )
        why = f"It changed {text.some(barred)}, which it does not own."
        return advice, Hold(reason="failed", text=why, needs=barred, checks=[])
    if red := red_checks(run, task, worker):
        why = (
            f"Not done yet:\n{text.bullets(verdicts.failure(result) for result in red[:3])}\n"
            "Fix the cause and report again. If it is beyond your task or your files, report `blocked`."
        )
        said = "; ".join(f"`{text.command(result['command'])}` {verdicts.outcome(result)}" for result in red)
        return why, Hold(reason="red", text=said, needs=[], checks=[result["command"] for result in red])
    return None


def red_checks(run: Run, task: Task, worker: Worker) -> list[Result]:
    """Run what this writer answers for. The plan's checks are among that only if no other's work is unfinished."""
    state = run.state
    wanted = {task.check: float(state.team["limits"]["check_seconds"])} if task.check else {}
    others = [other for other in run.graph.writers if other is not task]
    if not others or (task.role["joins"] and all(map(state.is_finished, others))):
        criteria = (item for item in run.graph.plan["criteria"] if item["id"] not in state.user.waived)
        wanted |= checks.commands(state, criteria)
    if not wanted:
        return []
    checker = Checker(run, tracking.place_of(run, worker.key), task.id)
    results = [checker.check(command, timeout) for command, timeout in wanted.items()]
    return [result for result in results if result["status"] != "pass"]


def _has_markers(run: Run, path: str) -> bool:
    file = run.project / path
    return file.is_file() and CONFLICT_MARKER.search(file.read_bytes()) is not None


def newly_hidden(run: Run, worker: Worker) -> list[str]:
    """Source files that appeared during a writer's work where git ignores them. Each is named once."""
    state, space = run.state, run.workspace(tracking.place_of(run, worker.key))
    found, disposable = [], [*state.team["caches"], *state.team["build_output"]]
    for label in space.labels:
        top, old = space.top(label), state.tree.untracked.get(label)
        for name in set(ignored.listed(top)).difference(old["ignored"] if old else []):
            if not globs.is_protected(name.rstrip("/"), [item.rstrip("/") for item in disposable]):
                found += [space.path(label, os.path.relpath(file, top)) for file in _files(top / name)]
    hidden = [
        path
        for path in sorted(found)
        if commands.is_source(path)
        and path not in state.tree.hidden
        and space.file(path).lstat().st_mtime > worker.spawned_at
    ]
    mended = [path for path in state.tree.hidden if not _is_hidden(run, path)]
    if hidden or mended:
        run.record(events.Hidden(paths=hidden, mended=mended))
    return hidden


def _is_hidden(run: Run, path: str) -> bool:
    """Whether a file is still somewhere, and still in no diff."""
    witness, places = f"{path}.git" if path.endswith("/") else path, run.state.tree.places
    return any(run.workspace(at).file(witness).exists() and path not in places[at].work for at in places)


def _files(path: Path) -> list[Path]:
    inside = list(itertools.islice(path.rglob("*"), MOST_HIDDEN + 1)) if path.is_dir() else [path]
    return [file for file in inside if file.is_file()] if len(inside) <= MOST_HIDDEN else []


def disown(run: Run, worker: Worker, paths: list[str]) -> None:
    """A writer says that these changed during its commands, but not through them."""
    place = tracking.place_of(run, worker.key)
    with run.locked() as state:
        files = state.tree.places[place]
        strays = authorship.strays_of(files, worker.task)
        changed = (path for path, work in files.work.items() if work["task"] == worker.task or path in strays)
        own = [path for path in changed if globs.covers(paths, path)]
        if written := [path for path in own if files.work[path]["named"]]:
            said = f"{worker.task} disowns {text.some(written)}, which it wrote itself, so that is still its work."
            run.record(events.Irregular(text=said))
        if records := [authorship.disown(files, path) for path in own if path not in written]:
            run.record(events.FilesChanged(place=place, records=records))
