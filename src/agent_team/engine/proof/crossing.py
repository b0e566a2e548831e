"""Whether a check fails on the old code, for a reason that is about behaviour.

A check may fail or pass in a copy for the wrong reason. So a failure there counts only if the check passes there on
the new code, and a pass only if the check fails once the changed code is spoiled. A failure for want of a name counts
only if the check also fails with the new functions emptied. That is three runs at most.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agent_team.engine.core import proof, text
from agent_team.engine.core.proof import CheckProof, Outcome
from agent_team.engine.core.trees import Trees
from agent_team.engine.proof import ignored, languages, outputs, packages, pieces
from agent_team.engine.proof.kinds import Kinds, is_whole_check
from agent_team.engine.proof.trials import Check, Trials
from agent_team.engine.proof.work import File, TreeDiff, words

KEPT_OUTPUT = 2000
# A syntax error in any language, and a failure even for a shell that reads on.
SPOILED = ")]} spoiled, to see whether any check reads this file\nexit 1\n"
ON_OLD, ON_NEW, ON_SPOILED = "on the old code", "on the new code", "with the changed files spoiled"
# A failure on the old code must repeat this often, or as often as fits in the time, and at least once.
REPEATS, REPEAT_SECONDS = 6, 60


@dataclass
class Crossing:
    work: TreeDiff
    kinds: Kinds
    trials: Trials
    doctests: bool
    emptied: dict[str, Trees] = field(default_factory=dict)  # by command, for those that needed the third run

    @cached_property
    def tests_inside(self) -> dict[File, File]:
        """The source files whose own tests changed, each with a version of it that holds only those tests."""
        found = {}
        for file in self.kinds.source:
            old = languages.tests_inside(file.path, file.old, self.doctests)
            new = languages.tests_inside(file.path, file.new, self.doctests)
            if old.split() != new.split():
                found[file] = file.with_sides(old, new)
        return found

    @property
    def tests(self) -> list[File]:
        return [*self.kinds.tests, *self.tests_inside.values()]

    @cached_property
    def old_code(self) -> Trees:
        """The old code with the new tests."""
        inside = {f: languages.code_with_tests(f.path, f.old, f.new) for f in self.tests_inside}
        return self.work.mixed(self.kinds.source, inside)

    @cached_property
    def old_tests(self) -> Trees:
        """The new code with the old tests."""
        inside = {f: languages.code_with_tests(f.path, f.new, f.old) for f in self.tests_inside}
        return self.work.mixed(self.kinds.tests, inside)

    @cached_property
    def spoiled(self) -> Trees:
        return self.work.mixed([], dict.fromkeys(self.kinds.code, SPOILED))

    @cached_property
    def new_functions(self) -> dict[File, set[str]]:
        names = {file: {cut.name for cut in pieces.functions(file)} for file in self.kinds.code}
        return {file: found for file, found in names.items() if found}

    def prove(
        self, checks: Sequence[Check], criteria: Mapping[str, int], repeat: bool
    ) -> dict[str, CheckProof]:
        """With `repeat`, a failure on the old code is tried again, since a flaky check fails there by chance."""
        proofs: dict[str, CheckProof] = {}
        for check in sorted(checks, key=lambda check: (check.guard, check.now.seconds)):
            found = self._without_running(check)
            if not found and check.guard and any(map(proof.tells_apart, proofs.values())):
                found = judged(check, "guard")
            found = found or self._in_copy(check)
            if found["proof"] == "proven" and (sharing := criteria.get(check.command, 1)) > 1:
                found = judged(check, "shared", sharing, self.trials.known(check, self.old_code))
            elif repeat and found["cause"] in ("fails_on_old", "fails_emptied") and self._ever_passes(check):
                found = judged(check, "flaky")
            proofs[check.command] = found
        return {check.command: proofs[check.command] for check in checks}

    def _without_running(self, check: Check) -> CheckProof | None:
        kinds, before = self.kinds, check.before
        if outputs.none_ran(check.now.output):
            return judged(check, "no_tests", seen=check.now)
        if outputs.REPLAYED.search(check.now.output):
            return judged(check, "replayed", seen=check.now)
        if not kinds.source:
            return judged(check, "only_tests" if self.work.files else "no_change")
        if self.tests_inside and self.doctests:
            return judged(check, "doctests", _names(list(self.tests_inside)))
        if before and before.passed and not self.tests:
            return judged(check, "passed_before")
        if own := [file for file in kinds.source if is_whole_check(file.path, check.command)]:
            return judged(check, "own_script", _names(own))
        return judged(check, "flaky") if check.flaky else None

    def _in_copy(self, check: Check) -> CheckProof:
        if obstacle := self.trials.obstacle(check):
            return judged(check, "no_trial", obstacle)
        old = self.trials.run(check, self.old_code, ON_OLD)
        if old.passed:
            return self._passed_on_old_code(check, old)
        new = self.trials.run(check, self.work.new, ON_NEW)
        if not new.passed:
            return judged(check, "no_trial", self.why_it_fails(new), new)
        if self.trials.stopped(old, new):
            reason = "The old code may have failed only for something that a trial is refused."
            return judged(check, "no_trial", f"{reason} {self.trials.hint}", old)
        if old.exit is None:
            cause = "slow" if new.seconds > check.timeout / 2 else "hangs_on_old"
            return judged(check, cause, f"{check.timeout:g}", old)
        if evaded := _evaded(check, old):
            return evaded
        if self._lacks_only_names(check, old):
            return self._with_functions_emptied(check, old)
        return judged(check, "fails_on_old", seen=old)

    def _passed_on_old_code(self, check: Check, old: Outcome) -> CheckProof:
        if outputs.REPLAYED.search(old.output):
            return judged(check, "replayed", seen=old)
        ran_other_tests = outputs.count(old.output) != outputs.count(check.now.output)
        if ran_other_tests and any(not file.before for file in self.tests_inside):
            return self._with_functions_emptied(check, old)  # The old code never loads a new module's tests.
        if self.kinds.code and self.trials.run(check, self.spoiled, ON_SPOILED).passed:
            return judged(check, "reads_elsewhere")
        if self.kinds.manifests and not self.kinds.code:
            return judged(check, "old_packages", _names(self.kinds.manifests))
        return judged(check, "passes_on_old")

    def _lacks_only_names(self, check: Check, old: Outcome) -> bool:
        """Whether the old code may have failed only because it lacks names that the work brought."""
        functions = set[str]().union(*self.new_functions.values())
        names = set(functions)
        for file in self.kinds.source:
            names |= words(file.new) - words(file.old) if file.before else words(f"{file.path} {file.new}")
        failures = outputs.failures(old.output)
        # An attribute that `None` lacks is a crash in the old code, whatever its name.
        missing = [line for line in failures if outputs.MISSING_NAME.search(line) and "NoneType" not in line]
        if any(names & words(line.partition(": ")[2]) for line in missing):
            return missing == failures
        # An assertion can ask for a name too, as `assert hasattr(...)` and `grep` do.
        in_tests = words(" ".join(file.new for file in self.tests)) & words(old.output)
        return not functions.isdisjoint(in_tests | words(check.command))

    def _with_functions_emptied(self, check: Check, old: Outcome) -> CheckProof:
        # A new script or document that the check could not open has no functions, so all of it is emptied.
        unopened = " ".join(line for line in outputs.failures(old.output) if "No such file" in line)
        contents = {file: "" for file in self.kinds.source if not file.before and file.path in unopened}
        contents |= {file: pieces.emptied(file) for file in self.new_functions}
        if not contents:
            return judged(check, "nothing_to_empty", seen=old)
        trees = self.emptied[check.command] = self.work.mixed([], contents)
        emptied = self.trials.run(check, trees, "with the new functions emptied")
        if emptied.passed:
            return judged(check, "name_only", seen=old)
        return judged(check, "fails_emptied", seen=emptied)

    def _ever_passes(self, check: Check) -> bool:
        times = min(REPEATS, 1 + int(REPEAT_SECONDS / (check.now.seconds + 1)))
        trees, why = self.emptied.get(check.command, self.old_code), "to see whether its failure repeats"
        return any(self.trials.run(check, trees, why, attempt=n + 1).passed for n in range(times))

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
        return f"It fails in a copy even on the new code.{hint if lacking else ''} {self.trials.hint}".strip()


def runs_tests(check: Check) -> bool:
    return "test" in check.command or outputs.count(check.now.output) is not None


def _evaded(check: Check, old: Outcome) -> CheckProof | None:
    """Code can also turn a check green by having its tests skipped, or by ending the runner early."""
    before, now = outputs.count(old.output), outputs.count(check.now.output)
    if before and now and sum(before) == sum(now) and now.skipped > before.skipped:
        return judged(check, "skips", text.count(now.skipped - before.skipped, "test"), check.now)
    is_runner_alone = re.fullmatch(r"[^|>;&$\n]*\b(pytest|unittest)\b[^|>;&$\n]*", check.command)
    if before and is_runner_alone and not re.search(r"(?i)test|passed|100%", check.now.output):
        return judged(check, "exits_early", seen=check.now)
    return None


def judged(check: Check, cause: str, detail: object = "", seen: Outcome | None = None) -> CheckProof:
    output = seen.output if seen else ""
    failure = text.line(outputs.main_failure(output), 200)
    return proof.because(cause, detail, check.guard, text.tail(output, KEPT_OUTPUT), failure)


def _names(files: list[File]) -> str:
    return text.some([file.path for file in files], 3)
