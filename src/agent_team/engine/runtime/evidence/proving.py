"""Asking for the proof of the work that the latest evidence holds."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.proof import Outcome, Proof
from agent_team.engine.core.state import Evidence, Result
from agent_team.engine.proof import copies, prover
from agent_team.engine.proof.prover import Request
from agent_team.engine.proof.trials import Check
from agent_team.engine.runtime.evidence import checks
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError


def prove(run: Run) -> Proof:
    state, plan, evidence = run.state, run.graph.plan, run.state.evidence.latest
    assert evidence
    passing = [
        _check(run, evidence, command, timeout)
        for command, timeout in checks.commands(state, plan["criteria"]).items()
        if evidence["results"][command]["status"] == "pass"
    ]
    budget, setting = state.team["limits"]["untested_seconds"], text.digest(plan["setup"])
    request = Request(evidence["old"], evidence["trees"], passing, state.team["tests"], budget, setting)
    checker = checks.Checker(run)

    def unless_ended(command: str, folder: Path, timeout: float, why: str) -> Outcome:
        run.refresh()
        if run.state.outcome:
            raise TeamError("The run has ended.")
        return checker.elsewhere(command, folder, timeout, why)

    proof = prover.prove(run.workspace(), request, unless_ended, run.folder, state.evidence.proof)
    run.refresh()
    if run.state.outcome:  # it ended meanwhile, and has tidied up already
        copies.discard(run.folder)
    return proof


def _check(run: Run, evidence: Evidence, command: str, timeout: float) -> Check:
    known = run.state.evidence
    baseline = (known.baseline or {}).get(command)
    users = [item for item in run.graph.plan["criteria"] if item["check"] == command]
    was_red = baseline is not None and baseline["status"] == "fail"
    return Check(
        command,
        timeout,
        now=_outcome(evidence["results"][command]),
        # If the user has changed files since, their change may be what turned the check green.
        before=_outcome(baseline) if baseline and known.baseline_trees == evidence["old"] else None,
        # One that was red guards nothing, so how it came to pass matters as for any other.
        guard=all(item["regression"] or item["standing"] for item in users) and not was_red,
        flaky=command in known.flaky,
    )


def _outcome(result: Result) -> Outcome:
    return Outcome(result["exit"], result["output"], result["seconds"])
