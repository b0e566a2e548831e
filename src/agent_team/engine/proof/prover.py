"""Making a proof, in two passes: what the reviewer needs, and then what takes longer."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.proof import Proof, Search
from agent_team.engine.core.trees import Trees
from agent_team.engine.proof import changed_tests, kinds, old_tests, untested
from agent_team.engine.proof.crossing import Crossing, judged
from agent_team.engine.proof.trials import Check, Trials
from agent_team.engine.proof.work import TreeDiff
from agent_team.errors import TeamError


@dataclass(frozen=True)
class Request:
    old: Trees
    new: Trees  # differs from `old` by the work alone
    checks: Sequence[Check]
    criteria: Mapping[str, int]  # how many rest on each command
    tests: Sequence[str]  # globs
    budget: float  # seconds for the search for untested pieces

    def key(self, trials: Trials) -> str:
        checks = [[c.command, c.timeout, c.guard, c.flaky, c.before and c.before.exit] for c in self.checks]
        return text.digest(
            [self.old, self.new, checks, self.criteria, self.tests, self.budget, trials.setting]
        )


def begin(trials: Trials, request: Request, last: Proof | None = None) -> Proof:
    """Runs each check three times at most, and keeps a copy of the old code for the reviewer."""
    if last and last["key"] == request.key(trials) and (last["empty"] or os.path.isdir(last["old_copy"])):
        return last
    return _prove(trials, request, None)


def finish(trials: Trials, request: Request, begun: Proof, notes: Path) -> Proof:
    """Adds the repeats that show up a flaky check, and the search. `trials` knows what `begin` ran."""
    proof = _prove(trials, request, notes)
    proof["old_copy"] = begun["old_copy"]
    return proof


def _prove(trials: Trials, request: Request, notes: Path | None) -> Proof:
    """The first pass if `notes` is None. In the second, that is the file that keeps the search's results."""
    checks, commands = request.checks, [check.command for check in request.checks]
    work = TreeDiff(trials.space, request.old, request.new)
    sorted_files = kinds.sort(work.files, request.tests, commands, kinds.data_of_tests(work, request.tests))
    crossing = Crossing(
        work, sorted_files, trials, doctests=any("doctest" in command for command in commands)
    )
    proof = Proof(
        key=request.key(trials),
        empty=work.old == work.new,
        checks={},
        changed_tests=changed_tests.find(sorted_files, [*crossing.tests_inside.values()], crossing.doctests),
        old_tests={},
        untested=[],
        search=Search(status="off" if notes else "running", tried=0, pieces=0, reason=""),
        old_copy="",
    )
    try:
        proof["checks"] = crossing.prove(checks, request.criteria, repeat=bool(notes))
        if proof["changed_tests"]:
            affordable = [check for check in checks if notes or check.command not in crossing.emptied]
            proof["old_tests"] = old_tests.run(crossing, affordable)
        if notes and request.budget:
            proof["untested"], proof["search"] = untested.search(crossing, checks, request.budget, notes)
        if not (notes or proof["empty"]):
            copy = trials.show(work.old)
            copy.keep()
            proof["old_copy"] = str(copy.folder)
    except (OSError, TeamError) as error:
        # A full disk is not the builder's fault, and must not hold up the review.
        reason = f"The copy failed: {text.line(str(error), 300)}"
        proof["search"] = Search(status="untried", tried=0, pieces=0, reason=reason)
        for check in checks:
            proof["checks"].setdefault(check.command, judged(check, "no_trial", reason))
    return proof
