"""Whether the tests, as they were before the work, pass on the new code."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from agent_team.engine.core import text
from agent_team.engine.core.proof import OldTests
from agent_team.engine.proof import outputs
from agent_team.engine.proof.crossing import KEPT_OUTPUT, ON_NEW, Crossing, runs_tests
from agent_team.engine.proof.trials import Check
from agent_team.engine.proof.work import words

TEST_NAME = re.compile(r"[Tt]est\w+|\w+Tests?(Case)?")


def run(crossing: Crossing, checks: Sequence[Check]) -> dict[str, OldTests]:
    """Checks that have no old tests are left out."""
    if crossing.doctests and crossing.tests_inside and not crossing.kinds.tests:
        reason = "The old doctests cannot be parted from the old code."
        return {check.command: _untried(reason) for check in checks if runs_tests(check)}
    with_old_tests = (check for check in checks if _has_old_tests(check, crossing))
    return {check.command: result for check in with_old_tests if (result := _run(crossing, check))}


def _run(crossing: Crossing, check: Check) -> OldTests | None:
    trials, before = crossing.trials, check.before
    if before and not crossing.kinds.source:
        outcome = before
    elif obstacle := trials.obstacle(check):
        return _untried(obstacle)
    else:
        outcome = trials.run(check, crossing.old_tests, "with the old tests")
    if outputs.none_ran(outcome.output) and (outcome.passed or not before or outputs.none_ran(before.output)):
        return None
    if outcome.passed:
        return OldTests(status="pass", reason="The old tests pass on the new code.", output="")
    output = text.tail(outcome.output, KEPT_OUTPUT)
    if outcome.exit is None:
        return _untried("The old tests timed out.", output)
    # Any pass in the copy shows that the failure is not the copy's.
    old = trials.known(check, crossing.old_code)
    is_sound = outcome is before or (old and old.passed)
    if not is_sound and not (new := trials.run(check, crossing.work.new, ON_NEW)).passed:
        return _untried(crossing.why_it_fails(new), output)
    reason = "The old tests fail on the new code."
    if before:
        reason += " They passed before the work." if before.passed else " They failed before the work too."
    return OldTests(status="fail", reason=reason, output=output)


def _has_old_tests(check: Check, crossing: Crossing) -> bool:
    """A command that asks for a test that the work added would fail for want of it."""
    names, added = words(check.command), set[str]()
    for file in crossing.tests:
        if file.before:
            asked = names & words(file.new) - words(file.old)
            defined = re.findall(r"\b(?:class|def|func|fn) +(\w+)", file.new)
            added.update(name for name in asked if TEST_NAME.fullmatch(name) or name in defined)
        elif file not in crossing.kinds.settings:
            added.add(os.path.splitext(os.path.basename(file.path))[0])
    is_asked_for = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", check.command) for name in added)
    return not is_asked_for or bool(check.before and check.before.passed)


def _untried(reason: str, output: str = "") -> OldTests:
    return OldTests(status="untried", reason=reason, output=output)
