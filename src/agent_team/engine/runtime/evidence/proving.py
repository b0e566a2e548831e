"""The two jobs that prove the candidate: one before the review, and one that gate B waits for."""

from __future__ import annotations

from collections import Counter

from agent_team.engine.core import events, pipeline
from agent_team.engine.core.proof import Outcome, is_unfinished
from agent_team.engine.core.state import Result
from agent_team.engine.proof import copies, prover
from agent_team.engine.proof.prover import Request
from agent_team.engine.proof.trials import Check
from agent_team.engine.runtime.evidence import checks, trial_runs
from agent_team.engine.runtime.run import Run


def begin(run: Run) -> events.Event:
    key, request = _request(run)
    with trial_runs.of(run) as trials:
        proof = prover.begin(trials, request, run.state.evidence.proof)
    run.refresh()
    if run.state.outcome:  # The run ended meanwhile, and has removed its copies already.
        copies.discard(run.folder)
    return events.Proved(proof=proof, of=key)


def finish(run: Run) -> events.Event:
    """The second pass. The caller holds the "search" lock, whose last holder may have finished the pass already."""
    run.refresh()
    (key, request), proof = _request(run), run.state.evidence.proof
    assert proof
    if is_unfinished(proof) and not run.state.outcome:
        with trial_runs.of(run, "search") as trials:
            proof = prover.finish(trials, request, proof, run.folder / "trials" / "pieces.json")
    return events.Proved(proof=proof, of=key)


def _request(run: Run) -> tuple[str, Request]:
    """The key of the latest evidence, and what to prove about it."""
    state, plan, known, evidence = run.state, run.graph.plan, run.state.evidence, run.state.evidence.latest
    assert evidence
    baseline = known.baseline or {}
    was_red = {command for command, ran in baseline.items() if ran["status"] == "fail"}
    # A regression check that was red guards nothing, so it has to be proven like any other.
    aims = [c for c in plan["criteria"] if not (c["regression"] or c["standing"]) or c["check"] in was_red]
    # A check that already passed at an earlier step of a pipeline only guards this one.
    aims = [item for item in aims if item["check"] not in pipeline.passed_earlier(state)]
    # If the user has changed files since the baseline, their change may be what turned a check green.
    before = baseline if known.baseline_trees == evidence["old"] else {}
    passing = [
        Check(
            command,
            timeout,
            now=_outcome(evidence["results"][command]),
            before=_outcome(before[command]) if command in before else None,
            guard=all(item["check"] != command for item in aims),
            flaky=command in known.flaky,
        )
        for command, timeout in checks.commands(state, plan["criteria"]).items()
        if evidence["results"][command]["status"] == "pass"
    ]
    # A regression criterion claims no proof from a check that an ordinary criterion uses too.
    ordinary = Counter(c["check"] for c in plan["criteria"] if not (c["regression"] or c["standing"]))
    criteria = {**Counter(item["check"] for item in plan["criteria"]), **ordinary}
    budget = state.team["limits"]["untested_seconds"]
    request = Request(evidence["old"], evidence["trees"], passing, criteria, state.team["tests"], budget)
    return evidence["key"], request


def _outcome(result: Result) -> Outcome:
    return Outcome(result["exit"], result["output"], result["seconds"])
