"""Making a whole proof."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.proof import Proof, Search
from agent_team.engine.git.snapshots import Trees, Workspace
from agent_team.engine.proof import changed_tests, kinds, old_tests, untested
from agent_team.engine.proof.crossing import Crossing, judged
from agent_team.engine.proof.trials import INSTALLS, Check, Runner, Trials
from agent_team.engine.proof.work import Work
from agent_team.errors import TeamError


@dataclass(frozen=True)
class Request:
    old: Trees
    new: Trees  # differs from `old` by the work alone
    checks: Sequence[Check]
    tests: Sequence[str]  # globs
    budget: float  # seconds for the search for untested pieces
    setting: str = ""  # whatever else decides how a command runs

    @property
    def key(self) -> str:
        checks = [[c.command, c.timeout, c.guard, c.flaky, c.before and c.before.exit] for c in self.checks]
        return text.digest([self.old, self.new, checks, self.tests, self.budget, self.setting])


def prove(space: Workspace, request: Request, run: Runner, folder: Path, last: Proof | None = None) -> Proof:
    """`folder` keeps what may be reused, and is the owner to give to `copies.discard` in the end."""
    if last and last["key"] == request.key and (last["empty"] or os.path.isdir(last["old_copy"])):
        return last
    checks, commands = request.checks, [check.command for check in request.checks]
    work = Work(space, request.old, request.new)
    sorted_files = kinds.sort(work.files, request.tests, commands)
    doctests = any("doctest" in command for command in commands)
    proof = Proof(
        key=request.key,
        empty=work.old == work.new,
        checks={},
        changed_tests=changed_tests.find(sorted_files, doctests),
        old_tests={},
        untested=[],
        search=Search(status="untried", tried=0, pieces=0, reason=""),
        old_copy="",
    )
    # `uv run` installs too, once the lock file is not the one that the packages came from.
    may_install = any(INSTALLS.search(c) or (sorted_files.manifests and "uv run" in c) for c in commands)
    with Trials(space, run, folder, request.setting, may_install) as trials:
        crossing = Crossing(work, sorted_files, trials, doctests)
        try:
            proof["checks"] = crossing.prove(checks)
            proof["old_tests"] = old_tests.run(crossing, checks, proof["changed_tests"])
            proof["untested"], proof["search"] = untested.search(crossing, checks, request.budget)
            if not proof["empty"]:
                copy = trials.show(work.old)
                copy.keep()
                proof["old_copy"] = str(copy.folder)
        except (OSError, TeamError) as error:
            # A full disk is not the builder's fault, and must not hold up the review.
            proof["search"]["reason"] = reason = f"The copy failed: {text.line(str(error), 300)}"
            for check in checks:
                proof["checks"].setdefault(check.command, judged(check, "untried", reason))
    return proof
