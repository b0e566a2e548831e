"""The engine's own work between the agents' turns. Each job ends in one event, so one that dies is redone."""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine import git
from agent_team.engine.core import events, text, verdicts
from agent_team.engine.core.state import Evidence, Result
from agent_team.engine.core.step import Step
from agent_team.engine.git import merging, snapshots
from agent_team.engine.git.snapshots import Trees, Workspace
from agent_team.engine.runtime import check_outputs, checks, documents, worktrees
from agent_team.engine.runtime.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

QUICK = ("rework", "document")


def run_due(run: Run, slow: bool = False, wait: bool = True) -> Step:
    """Do the jobs that are due, and return the step after them.

    Jobs that run commands are done only if `slow`, and by one hook at a time. Without `wait`, they are left
    to the hook that is already at them.
    """
    run.refresh()
    while (step := run.step()).job in JOBS and (slow or step.job in QUICK):
        with run.turn("chores", wait and slow) as mine:
            if not mine:
                break
            run.refresh()
            if job := run.step().job:
                plan = run.state.plan.approved
                event = JOBS[job](run)
                with run.locked() as state:
                    # The user may have amended or aborted meanwhile. A merge has happened either way.
                    if isinstance(event, events.Merged) or (
                        state.plan.approved is plan and run.step().job == job
                    ):
                        run.record(event)
    if step.gate:
        _come_to_rest(run)
    return step


def _come_to_rest(run: Run) -> None:
    """A gate can open before the work is joined, as for a blocked builder. What changes next is the user's."""
    if not run.state.tree.writing or run.state.live():
        return
    space, rest = run.workspace(), run.state.tree.rest
    trees = space.keep(run.id, space.snapshot())
    written = [change["path"] for change in space.changes(rest, trees)]
    with run.locked() as state:
        if state.tree.writing and not state.live():
            run.record(events.Looked(trees=trees, written=written))


def look(run: Run) -> None:
    """Before workers start on a tree at rest: what has changed in it meanwhile is not their doing."""
    state = run.state
    if state.tree.writing or state.live() or not state.plan.approved or not run.graph.writers:
        return
    start, space = run.step().start, run.workspace()
    trees = space.snapshot()
    if trees == state.tree.rest:
        return
    if any(task.role["writes"] for task in start):
        run.record(events.Looked(trees=space.keep(run.id, trees)))
    elif any(task.reviews for task in start):
        run.record(events.TreeMoved())


def baseline(run: Run) -> events.Event:
    """Set up, then run each check before any work, so that gate B can say what the work changed."""
    plan, target = run.graph.plan, {}
    if plan["target"]:
        target = worktrees.create(
            run, "target", {next(iter(run.state.tree.base)): plan["target"]["head_commit"]}
        )
    checker = Checker(run, target)
    failure = checker.set_up()
    results: dict[str, Result] = {}
    if not failure or "setup" in run.state.user.lifted:
        # A check that is expected to fail is not run twice.
        expected_green = {
            item["check"] for item in plan["criteria"] if item["regression"] or not run.graph.writers
        }
        for command, timeout in checks.commands(plan["criteria"]).items():
            results[command] = checker.check(command, timeout, rerun=command in expected_green)
    return events.Baselined(results=results, setup_failure=failure, target=target)


def merge(run: Run) -> events.Event:
    """Bring finished worktrees' work into the project, around whatever the user has changed there."""
    space, workers = run.workspace(), run.state.unmerged()
    # What is about to be overwritten is read first, whether or not git would look at it.
    paths = {
        change["path"]
        for worker in workers
        for change in space.changes(worker.worktree.start, worker.worktree.result)
    }
    check_outputs.reclaim(run, space, list(paths))
    now = space.keep(run.id, space.snapshot(also=paths.difference(space.leftovers)))
    tip, conflicts = worktrees.combine(run, now, workers)
    space.keep(run.id, tip)
    for label in tip:
        merging.check_out(space.home(label), snapshots.entries(space.home(label), now[label], tip[label]))
    missed = {change["path"] for change in space.changes(tip, space.snapshot())}.difference(space.leftovers)
    if unseen := sorted(paths & missed):
        run.record(
            events.Irregular(
                text=f"Merged, but git does not see it, so not in the diff: {text.some(unseen)}."
            )
        )
    joiner = run.graph.joiner.id if run.graph.joiner else ""
    return events.Merged(
        tasks=[w.task for w in workers],
        tip=tip,
        conflicts=conflicts,
        joiner=joiner,
    )


def collect_evidence(run: Run) -> events.Event:
    """Gather the evidence: the checks' results on the whole tree, and its diff."""
    state, plan = run.state, run.graph.plan
    checker = Checker(run, state.tree.target)
    wanted = checks.commands(plan["criteria"])
    if run.graph.writers or state.evidence.latest:
        results = checker.check_all(wanted)
        if check_outputs.reclaim(run, checker.space, check_outputs.within_reach(run, checker.space)):
            checker = Checker(run)
            results = checker.check_all(wanted)
    else:
        known = state.evidence.baseline or {}
        results = {
            command: known.get(command) or checker.check(command, wanted[command]) for command in wanted
        }
    space = checker.space
    trees = space.keep(run.id, checker.trees)
    old = _compared_with(run, space)
    since = space.changes(state.evidence.reviewed, trees)
    evidence = Evidence(
        trees=trees,
        results=results,
        changes=space.changes(old, trees),
        diff=_write_diff(run, space, old, trees) if old else "",
        unreviewed=[change["path"] for change in since],
        delta=_write_diff(run, space, state.evidence.reviewed, trees) if since else "",
    )
    moved = [change["path"] for change in space.changes(state.tree.rest, trees)]
    return events.Joined(evidence=evidence, moved=moved)


def _compared_with(run: Run, space: Workspace) -> Trees:
    plan = run.graph.plan
    if run.graph.writers:
        return run.state.tree.base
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


def rework(run: Run) -> events.Event:
    return events.RoundStarted(redo=verdicts.next_round(run.state, run.graph, run.state.user.wish))


def document(run: Run) -> events.Event:
    documents.ensure(run)
    return events.DocumentSealed(digest=documents.digest(run))


JOBS: dict[str, Callable[[Run], events.Event]] = {
    job.__name__: job for job in (baseline, merge, collect_evidence, rework, document)
}
