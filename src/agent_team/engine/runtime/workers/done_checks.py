"""What stands against a writer's `done`: conflict markers, stray changes and red checks."""

from __future__ import annotations

import re

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Hold, Result, Worker, hold
from agent_team.engine.core.trees import PROJECT
from agent_team.engine.proof import ignored
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.evidence import checks
from agent_team.engine.runtime.evidence.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers, claims

CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.M)
TIMING = re.compile(r"\d+\.\d+|\d+ ?ms\b|\d+:\d\d:\d\d")


def objection(run: Run, task: Task, worker: Worker) -> tuple[str, Hold] | None:
    """Why the writer is not done: the words for it, and the hold for when it cannot be sent back again."""
    place = callers.place_of(run, worker.key)
    if marked := [path for path in run.state.progress(task.id).conflicts if _has_markers(run, path)]:
        why = f"Conflict markers remain in {text.some(marked)}."
        return f"{why} Resolve them, then report again.", hold("failed", why)
    if barred := claims.barred(run, place, task.id):
        advice = (
            f"You changed {text.some(barred, 20)}, which you do not own and cannot keep. If the work needs that, "
            f"report `blocked`. {claims.how_to_put_back(run, place, barred)}"
        )
        return advice, hold("failed", f"It changed {text.some(barred)}, which it does not own.", needs=barred)
    if red := red_checks(run, task, worker):
        why = (
            f"Not done yet:\n{text.bullets(verdicts.failure(result) for result in red[:3])}\n"
            "Fix the cause and report again. If it is beyond your task or your files, report `blocked`."
        )
        said = "; ".join(f"`{text.command(result['command'])}` {verdicts.outcome(result)}" for result in red)
        is_apart = worker.sent_back and worker.worktree.places
        reason = "worktree" if is_apart and _is_the_worktrees_fault(run, worker, red[0]) else "red"
        return why, hold(reason, said, checks=[result["command"] for result in red])
    return None


def red_checks(run: Run, task: Task, worker: Worker) -> list[Result]:
    """Run the writer's own check, and the plan's too if its work completes the build. Returns the failures."""
    state = run.state
    wanted = {task.check: float(state.team["limits"]["check_seconds"])} if task.check else {}
    others = [other for other in run.graph.writers if other is not task and not other.is_rival]
    if not others or (task.role["joins"] and all(map(state.is_finished, others))):
        wanted |= checks.commands(state, state.open_criteria(run.graph))
    if not wanted:
        return []
    checker = Checker(run, callers.place_of(run, worker.key), task.id)
    results = [checker.check(command, timeout) for command, timeout in wanted.items()]
    return [result for result in results if result["status"] != "pass"]


def _is_the_worktrees_fault(run: Run, worker: Worker, red: Result) -> bool:
    """Whether a check seems to need an ignored file that the worktree lacks, or to test the project instead."""
    space, command = run.workspace(worker.name), red["command"]
    lacking = ignored.lacking(space.home(space.labels[0]))
    if any(_mentions(red["output"], name) and not space.file(name).exists() for name in lacking):
        return True
    changed = run.state.tree.places[worker.name].work
    if not changed or any(_mentions(command, path) for path in changed):
        return False
    if before := (run.state.evidence.baseline or {}).get(command):
        in_project = before["output"]
    else:
        with tracking.checking(run, PROJECT):
            timeout = run.state.team["limits"]["check_seconds"]
            in_project = Checker(run).elsewhere(command, run.project, timeout, "without the worktree").output
    # A check that fails in just the same way with the work and without it does not see the work.
    with_work, without = red["output"].replace(str(space.folder), str(run.project)), in_project
    return TIMING.sub("", with_work) == TIMING.sub("", without)


def _mentions(words: str, path: str) -> bool:
    return re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-])", words) is not None


def _has_markers(run: Run, path: str) -> bool:
    file = run.project / path
    return file.is_file() and CONFLICT_MARKER.search(file.read_bytes()) is not None
