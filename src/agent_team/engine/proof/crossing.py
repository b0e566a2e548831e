"""Whether the new tests fail on the old code.

A copy can lie both ways. So a failure there counts only if the check passes there on the new code, and a pass
only if the check fails once the changed code is spoiled. That is two runs at most.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_team.engine.core import text
from agent_team.engine.core.proof import CheckProof, Outcome, Verdict
from agent_team.engine.git.snapshots import Trees
from agent_team.engine.proof import counts, ignored, languages, packages
from agent_team.engine.proof.kinds import Kinds, is_whole_check
from agent_team.engine.proof.trials import Check, Trials
from agent_team.engine.proof.work import File, Work

NOT_FOUND = 127
KEPT_OUTPUT = 2000
# A syntax error in any language, and a failure even for a shell that reads on.
SPOILED = ")]} spoiled, to see whether any check reads this file\nexit 1\n"
ON_OLD, ON_NEW, ON_SPOILED = "on the old code", "on the new code", "with the changed files spoiled"


@dataclass
class Crossing:
    work: Work
    kinds: Kinds
    trials: Trials
    doctests: bool

    @cached_property
    def old_code(self) -> Trees:
        return self.work.without(self.kinds.source)

    @cached_property
    def spoiled(self) -> Trees:
        return self.work.rewritten(self.kinds.code, SPOILED)

    @cached_property
    def with_tests_inside(self) -> list[File]:
        """Source files whose own tests changed. Their code cannot be taken back without those."""
        return [file for file in self.kinds.source if self.changes_tests(file, file.old)]

    def changes_tests(self, file: File, other: str) -> bool:
        one, two = (languages.tests_inside(file.path, side, self.doctests) for side in (file.new, other))
        return one != two

    def prove(self, checks: Sequence[Check]) -> dict[str, CheckProof]:
        proofs: dict[str, CheckProof] = {}
        for check in sorted(checks, key=lambda check: (check.guard, check.now.seconds)):
            is_needless = check.guard and any(proof["proof"] == "proven" for proof in proofs.values())
            proofs[check.command] = self._without_running(check) or self._in_copy(check, is_needless)
        return {check.command: proofs[check.command] for check in checks}

    def _without_running(self, check: Check) -> CheckProof | None:
        kinds, before = self.kinds, check.before
        if counts.none_ran(check.now.output):
            return judged(check, "unproven", "No test ran.", check.now)
        if not self.work.files:
            return judged(check, "unproven", "No file changed.")
        if not kinds.source:
            reason = "Only tests or their settings changed, so it passes on the old code too."
            return judged(check, "unproven", reason)
        if self.with_tests_inside and (runs_tests(check) or self.doctests):
            names = _names(self.with_tests_inside)
            reason = f"The tests are inside the source ({names}), so the new ones cannot run on the old code."
            return judged(check, "untried", reason)
        if before and before.passed and not kinds.tests:
            return judged(check, "unproven", "It passed before the work too.")
        if own := [file for file in kinds.source if is_whole_check(file.path, check.command)]:
            return judged(check, "untried", f"It only runs {_names(own)}, which the work changed.")
        if check.flaky:
            reason = "It both fails and passes on the new code, so a failure shows nothing."
            return judged(check, "untried", reason)
        is_code_alone = (kinds.code or kinds.manifests) and not kinds.tests
        if is_code_alone and before and before.exit not in (0, None, NOT_FOUND):
            return _red_to_green(check, before, "It failed before the work, and no test changed.")
        return None

    def _in_copy(self, check: Check, is_needless: bool) -> CheckProof:
        if is_needless:
            return judged(check, "untried", "It guards what worked before; another check proves the work.")
        if obstacle := self.trials.obstacle(check):
            return judged(check, "untried", obstacle)
        old = self.trials.run(check, self.old_code, ON_OLD)
        if old.passed:
            return self._passed_on_old_code(check)
        new = self.trials.run(check, self.work.new, ON_NEW)
        if not new.passed:
            return judged(check, "untried", self.why_it_fails(new), new)
        if old.exit is not None:
            return _red_to_green(check, old, "It fails on the old code, and passes on the new.")
        if new.seconds > check.timeout / 2:
            return judged(check, "untried", "It timed out on the old code, and nearly does on the new.", old)
        reason = f"It does not end within {check.timeout:g} s on the old code, and passes on the new."
        return judged(check, "proven", reason, old)

    def _passed_on_old_code(self, check: Check) -> CheckProof:
        if self.kinds.code and self.trials.run(check, self.spoiled, ON_SPOILED).passed:
            reason = (
                "It passes in a copy even with the changed files spoiled: it tests none of them, or it reads "
                "them from the project's own folder, as with an editable install."
            )
            return judged(check, "untried", reason)
        if self.kinds.manifests and not self.kinds.code:
            reason = f"It passes with the old {_names(self.kinds.manifests)} too, but on the packages installed now."
            return judged(check, "untried", reason)
        return judged(check, "unproven", "It passes on the old code too.")

    def why_it_fails(self, new: Outcome) -> str:
        if new.exit is None:
            return "It times out in a copy even on the new code."
        space = self.work.space
        lacking = [
            space.path(label, name)
            for label in space.labels
            for name in ignored.lacking(space.home(label), [*space.caches, *packages.FOLDERS])
        ]
        lacking.sort(key=lambda path: os.path.basename(path) not in new.output)
        hint = f" A copy lacks ignored files ({text.some(lacking, 3)}) unless {ignored.INCLUDE} names them."
        return "It fails in a copy even on the new code." + (hint if lacking else "")


def runs_tests(check: Check) -> bool:
    return "test" in check.command or counts.count(check.now.output) is not None


def _red_to_green(check: Check, old: Outcome, reason: str) -> CheckProof:
    """Code can also turn a check green by having its tests skipped, or by ending the runner early."""
    before, now = counts.count(old.output), counts.count(check.now.output)
    if before and now and sum(before) == sum(now) and now.skipped > before.skipped:
        reason = f"It now skips {text.count(now.skipped - before.skipped, 'test')} that ran on the old code."
        return judged(check, "unproven", reason, check.now)
    is_runner_alone = re.fullmatch(r"[^|>;&$\n]*\b(pytest|unittest)\b[^|>;&$\n]*", check.command)
    if before and is_runner_alone and not re.search(r"(?i)test|passed|100%", check.now.output):
        return judged(check, "unproven", "The test runner now exits before it reports any result.", check.now)
    return judged(check, "proven", reason, old)


def judged(check: Check, verdict: Verdict, reason: str, seen: Outcome | None = None) -> CheckProof:
    output, no_tests = text.tail(seen.output, KEPT_OUTPUT) if seen else "", counts.none_ran(check.now.output)
    return CheckProof(proof=verdict, reason=reason, guard=check.guard, no_tests=no_tests, output=output)


def _names(files: list[File]) -> str:
    return text.some([file.path for file in files], 3)
