"""The engine's own work between the agents' turns. Each chore ends in one event, so one that dies is redone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agent_team.engine import git
from agent_team.engine.core import text, verdicts
from agent_team.engine.core.state import Evidence, Result
from agent_team.engine.core.step import Step
from agent_team.engine.git import merging, snapshots
from agent_team.engine.git.snapshots import Trees, Workspace
from agent_team.engine.runtime import check_outputs, checks, documents, worktrees
from agent_team.engine.runtime.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

Event = tuple[str, dict[str, Any]]

QUICK = ("rework", "document")


def settle(run: Run, slow: bool = False, wait: bool = True) -> Step:
    """Do the chores that are due, and return the step after them.

    Chores that run commands are done only if `slow`, and by one hook at a time. Without `wait`, they are left
    to the hook that is already at them.
    """
    run.refresh()
    while (step := run.step()).chore in CHORES and (slow or step.chore in QUICK):
        with run.turn("chores", wait and slow) as mine:
            if not mine:
                break
            run.refresh()
            if chore := run.step().chore:
                plan = run.state.approved
                kind, data = CHORES[chore](run)
                with run.locked() as state:
                    # The user may have amended or aborted meanwhile. A merge has happened either way.
                    if kind == "merged" or (state.approved is plan and run.step().chore == chore):
                        run.record(kind, **data)
    if step.gate:
        _come_to_rest(run)
    return step


def _come_to_rest(run: Run) -> None:
    """A gate can open before the work is joined, as for a blocked builder. What changes next is the user's."""
    if not run.state.writing or run.state.live():
        return
    space, rest = run.workspace(), run.state.rest
    trees = space.keep(run.id, space.snapshot())
    written = [change["path"] for change in space.changes(rest, trees)]
    with run.locked() as state:
        if state.writing and not state.live():
            run.record("looked", trees=trees, written=written)


def look(run: Run) -> None:
    """Before workers start on a tree at rest: what has changed in it meanwhile is not their doing."""
    state = run.state
    if state.writing or state.live() or not state.approved or not run.graph.writers:
        return
    start, space = run.step().start, run.workspace()
    trees = space.snapshot()
    if trees == state.rest:
        return
    if any(task.role["writes"] for task in start):
        run.record("looked", trees=space.keep(run.id, trees))
    elif any(task.reviews for task in start):
        run.record("tree_moved")


def baseline(run: Run) -> Event:
    """Set up, then run each check before any work, so that gate B can say what the work changed."""
    plan, target = run.graph.plan, {}
    if plan["target"]:
        target = worktrees.create(run, "target", {next(iter(run.state.base)): plan["target"]["head_commit"]})
    checker = Checker(run, target)
    failure = checker.set_up()
    results: dict[str, Result] = {}
    if not failure or "setup" in run.state.lifted:
        # A check that is expected to fail is not run twice.
        expected_green = {
            item["check"] for item in plan["criteria"] if item["regression"] or not run.graph.writers
        }
        for command, timeout in checks.commands(plan["criteria"]).items():
            results[command] = checker.check(command, timeout, rerun=command in expected_green)
    return "baselined", {"results": results, "setup_failure": failure, "target": target}


def merge(run: Run) -> Event:
    """Bring finished worktrees' work into the project, around whatever the user has changed there."""
    space, workers = run.workspace(), run.state.unmerged()
    # What is about to be overwritten is read first, whether or not git would look at it.
    paths = {change["path"] for worker in workers for change in space.changes(worker.start, worker.result)}
    check_outputs.reclaim(run, space, list(paths))
    now = space.keep(run.id, space.snapshot(also=paths.difference(space.leftovers)))
    tip, conflicts = worktrees.combine(run, now, workers)
    space.keep(run.id, tip)
    for label in tip:
        merging.check_out(space.home(label), snapshots.entries(space.home(label), now[label], tip[label]))
    missed = {change["path"] for change in space.changes(tip, space.snapshot())}.difference(space.leftovers)
    if unseen := sorted(paths & missed):
        run.record(
            "irregular", text=f"Merged, but git does not see it, so not in the diff: {text.some(unseen)}."
        )
    joiner = run.graph.joiner.id if run.graph.joiner else ""
    return "merged", {
        "tasks": [w.task for w in workers],
        "tip": tip,
        "conflicts": conflicts,
        "joiner": joiner,
    }


def join(run: Run) -> Event:
    """Gather the evidence: the checks' results on the whole tree, and its diff."""
    state, plan = run.state, run.graph.plan
    checker = Checker(run, state.target)
    wanted = checks.commands(plan["criteria"])
    if run.graph.writers or state.evidence:
        results = checker.check_all(wanted)
        if check_outputs.reclaim(run, checker.space, check_outputs.within_reach(run, checker.space)):
            checker = Checker(run)
            results = checker.check_all(wanted)
    else:
        known = state.baseline or {}
        results = {
            command: known.get(command) or checker.check(command, wanted[command]) for command in wanted
        }
    space = checker.space
    trees = space.keep(run.id, checker.trees)
    old = _compared_with(run, space)
    since = space.changes(state.reviewed, trees)
    evidence = Evidence(
        trees=trees,
        results=results,
        changes=space.changes(old, trees),
        diff=_write_diff(run, space, old, trees) if old else "",
        unreviewed=[change["path"] for change in since],
        delta=_write_diff(run, space, state.reviewed, trees) if since else "",
    )
    moved = [change["path"] for change in space.changes(state.rest, trees)]
    return "joined", {"evidence": evidence, "moved": moved}


def _compared_with(run: Run, space: Workspace) -> Trees:
    plan = run.graph.plan
    if run.graph.writers:
        return run.state.base
    if plan["target"]:
        return {
            label: git.tree_of(space.home(label), plan["target"]["base_commit"]) for label in space.labels
        }
    if run.state.team["patterns"][plan["pattern"]]["diff"]:
        return {label: git.tree_of(space.home(label), "HEAD") for label in space.labels}
    return {}


def _write_diff(run: Run, space: Workspace, old: Trees, new: Trees) -> str:
    name = f"diffs/{text.digest([old, new])[:8]}.diff"
    paths.write(run.folder / name, space.diff(old, new))
    return name


def rework(run: Run) -> Event:
    return "round_started", {"redo": verdicts.next_round(run.state, run.graph, run.state.wish)}


def document(run: Run) -> Event:
    documents.ensure(run)
    return "document_sealed", {"digest": documents.digest(run)}


CHORES: dict[str, Callable[[Run], Event]] = {
    chore.__name__: chore for chore in (baseline, merge, join, rework, document)
}
