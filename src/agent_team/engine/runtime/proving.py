"""Asking for the proof of the work that the latest evidence holds."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.proof import Proof
from agent_team.engine.core.state import Result
from agent_team.engine.proof import prover
from agent_team.engine.proof.trials import Check, Outcome
from agent_team.engine.runtime import checks
from agent_team.engine.runtime.run import Run


def prove(run: Run) -> Proof:
    state, plan, evidence = run.state, run.graph.plan, run.state.evidence.latest
    assert evidence
    is_old = state.evidence.baseline_trees == evidence["old"]
    before = (state.evidence.baseline or {}) if is_old else {}
    passing = [
        Check(
            command,
            timeout,
            _outcome(evidence["results"][command]),
            _outcome(before[command]) if command in before else None,
            guard=all(
                item["regression"] or item["standing"]
                for item in plan["criteria"]
                if item["check"] == command
            ),
            flaky=command in state.evidence.flaky,
        )
        for command, timeout in checks.commands(state, plan["criteria"]).items()
        if evidence["results"][command]["status"] == "pass"
    ]
    budget, setting = state.team["limits"]["untested_seconds"], text.digest(plan["setup"])
    request = prover.Request(
        evidence["old"], evidence["trees"], passing, state.team["tests"], budget, setting
    )
    return prover.prove(
        run.workspace(), request, checks.Checker(run).elsewhere, run.folder, state.evidence.proof
    )


def _outcome(result: Result) -> Outcome:
    return Outcome(result["exit"], result["output"], result["seconds"])
