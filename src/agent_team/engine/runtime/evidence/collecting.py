"""What the engine sees for itself: the checks before any work, and the checks and the diff after it."""

from __future__ import annotations

from agent_team.engine import git
from agent_team.engine.core import candidate, events, text
from agent_team.engine.core.state import Evidence, Result
from agent_team.engine.core.trees import PROJECT, Candidate, Change, Trees, Version
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.evidence import alone, candidates, checks
from agent_team.engine.runtime.evidence.candidates import Built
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
    trees = tracking.as_seen(run, checker.place) if run.graph.writers else {}
    if not failure or "setup" in run.state.user.lifted:
        # A check that is expected to fail is not run twice.
        expected_green = {
            item["check"] for item in plan["criteria"] if item["regression"] or not run.graph.writers
        }
        for command, timeout in checks.commands(run.state, plan["criteria"] + run.graph.later).items():
            results[command] = checker.check(command, timeout, rerun=command in expected_green)
    return events.Baselined(results=results, setup_failure=failure, trees=trees)


def collect_evidence(run: Run) -> events.Event:
    """Run the checks, and tie their results to the candidate that they ran on."""
    state, place = run.state, run.state.tree.shown
    checker, wanted = Checker(run, place), checks.commands(state, run.graph.plan["criteria"])
    if run.graph.writers or state.evidence.latest:
        # A later step's check may fail for now. If it passes, it counts from here on.
        later = checks.commands(state, run.graph.later)
        passing_early = [c for c in later if checker.check(c, later[c], rerun=False)["status"] == "pass"]
        wanted = {command: later[command] for command in passing_early} | wanted
        results = checker.check_all(wanted)
    else:
        known = state.evidence.baseline or {}
        results = {
            command: known.get(command) or checker.check(command, wanted[command]) for command in wanted
        }
    # Nothing may refresh the state from here on, or these could be about a later candidate than `results`.
    subject, space = candidate.subject(state), run.workspace(place)
    built = candidates.build(run) if run.graph.writers else _under_review(run, space)
    evidence = evidence_of(run, space, built, results)
    if run.graph.writers and not _is_red(run, results):
        passing = {command: wanted[command] for command, ran in results.items() if ran["status"] == "pass"}
        evidence["needs"], evidence["not_tried_alone"] = alone.try_alone(run, built.trees, passing)
    return events.EvidenceCollected(evidence=evidence, subject=subject)


def evidence_of(run: Run, space: Workspace, built: Built, results: dict[str, Result]) -> Evidence:
    old, new = space.keep(run.id, built.old), space.keep(run.id, built.trees)
    changes = space.changes(old, new)
    since = _since_review(space, run.state.evidence.reviewed, new, changes)
    return Evidence(
        candidate=built.candidate,
        trees=new,
        old=old,
        key=text.digest([built.candidate, {command: ran["status"] for command, ran in results.items()}]),
        results=results,
        needs=[],
        not_tried_alone=[],
        tangled=built.tangled,
        changes=changes,
        diff=_write_diff(run, space, old, new) if old else "",
        unreviewed=list(since),
        delta=_write_diff(run, space, space.with_versions(new, since), new) if since else "",
    )


def _is_red(run: Run, results: dict[str, Result]) -> bool:
    counting = run.state.open_criteria(run.graph)
    return any(results[item["check"]]["status"] != "pass" for item in counting if item["check"] in results)


def _since_review(
    space: Workspace, reviewed: Evidence | None, new: Trees, changes: list[Change]
) -> dict[str, Version]:
    """The team's files that have changed since the last review, each with the version that was reviewed."""
    if not reviewed:
        return {}
    teams = {change["path"] for change in [*changes, *reviewed["changes"]]}
    changed = space.differences(reviewed["trees"], new)
    return {path: was for path, (was, _) in changed.items() if path in teams}


def _under_review(run: Run, space: Workspace) -> Built:
    """A run that only reads has no work of its own. It looks at the files as they are."""
    plan, files = run.graph.plan, run.state.tree.places[run.state.tree.shown]
    trees = space.with_versions(files.base, {path: files.seen[path] for path in files.tracked})
    commit = plan["target"]["base_commit"] if plan["target"] else "HEAD"
    has_diff = plan["target"] or run.state.team["patterns"][plan["pattern"]]["diff"]
    old = {label: git.tree_of(space.home(label), commit) for label in space.labels} if has_diff else {}
    return Built(Candidate(base={}, trees=trees), trees, old, [])


def _write_diff(run: Run, space: Workspace, old: Trees, new: Trees) -> str:
    patch = space.diff(old, new)
    name = f"diffs/{text.digest(patch.decode(errors='replace'))[:8]}.diff"
    paths.write(run.folder / name, patch)
    return name
