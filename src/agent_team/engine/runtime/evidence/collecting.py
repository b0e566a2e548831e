"""What the engine sees for itself: the checks before any work, and the checks and the diff after it."""

from __future__ import annotations

from agent_team.engine import git
from agent_team.engine.core import events, text
from agent_team.engine.core.state import Evidence, Result
from agent_team.engine.core.trees import PROJECT, Change, Trees, Version
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.evidence import checks
from agent_team.engine.runtime.evidence.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees
from agent_team.engine.store import paths


def baseline(run: Run) -> events.Event:
    """Set up, then run each check before any work, so that gate B can say what the work changed."""
    plan, place = run.graph.plan, run.state.tree.shown
    if plan["target"] and place == PROJECT:
        label, commit = next(iter(run.state.tree.base)), plan["target"]["head_commit"]
        run.record(events.TargetCheckedOut(worktrees=worktrees.create(run, "target", {label: commit})))
    checker = Checker(run, run.state.tree.shown)
    tracking.look(run, checker.place)
    failure = checker.set_up()
    results: dict[str, Result] = {}
    trees = tracking.trees(run, checker.place)[0] if run.graph.writers else {}
    if not failure or "setup" in run.state.user.lifted:
        # A check that is expected to fail is not run twice.
        expected_green = {
            item["check"] for item in plan["criteria"] if item["regression"] or not run.graph.writers
        }
        for command, timeout in checks.commands(run.state, plan["criteria"]).items():
            results[command] = checker.check(command, timeout, rerun=command in expected_green)
    return events.Baselined(results=results, setup_failure=failure, trees=trees)


def collect_evidence(run: Run) -> events.Event:
    """The checks' results on the whole tree, and the team's diff."""
    state, place = run.state, run.state.tree.shown
    tracking.look(run, place)
    checker, wanted = Checker(run, place), checks.commands(state, run.graph.plan["criteria"])
    if run.graph.writers or state.evidence.latest:
        results = checker.check_all(wanted)
    else:
        known = state.evidence.baseline or {}
        results = {
            command: known.get(command) or checker.check(command, wanted[command]) for command in wanted
        }
    space, files = run.workspace(place), state.tree.places[place]
    old, new = tracking.trees(run, place)
    old = old if run.graph.writers else _compared_with(run, space)
    changes = space.changes(old, new)
    since = _since_review(space, state.evidence.reviewed, new, changes)
    # With what is on disk, so that an outside edit to one of the team's files opens gate B again.
    work = [
        (path, work["before"], work["after"], files.seen[path]) for path, work in sorted(files.work.items())
    ]
    evidence = Evidence(
        trees=new,
        old=old,
        key=text.digest([work, {command: ran["status"] for command, ran in results.items()}]),
        results=results,
        changes=changes,
        diff=_write_diff(run, space, old, new) if old else "",
        unreviewed=list(since),
        delta=_write_diff(run, space, space.with_versions(new, since), new) if since else "",
    )
    return events.Joined(evidence=evidence, changes=files.changes)


def _since_review(
    space: Workspace, reviewed: Evidence | None, new: Trees, changes: list[Change]
) -> dict[str, Version]:
    """The team's files that differ from the last review, as they were then. The rest is no news to a reviewer."""
    if not reviewed:
        return {}
    teams = {change["path"] for change in [*changes, *reviewed["changes"]]}
    return {
        path: was for path, (was, _) in space.differences(reviewed["trees"], new).items() if path in teams
    }


def _compared_with(run: Run, space: Workspace) -> Trees:
    """For a run that only reads."""
    plan = run.graph.plan
    if not (plan["target"] or run.state.team["patterns"][plan["pattern"]]["diff"]):
        return {}
    commit = plan["target"]["base_commit"] if plan["target"] else "HEAD"
    return {label: git.tree_of(space.home(label), commit) for label in space.labels}


def _write_diff(run: Run, space: Workspace, old: Trees, new: Trees) -> str:
    patch = space.diff(old, new)
    name = f"diffs/{text.digest(patch.decode(errors='replace'))[:8]}.diff"
    paths.write(run.folder / name, patch)
    return name
