"""Whether checks that pass in the project also pass on the candidate alone, without the user's other work."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping

from agent_team.engine.core.proof import Outcome
from agent_team.engine.core.trees import Trees
from agent_team.engine.proof.trials import Check
from agent_team.engine.runtime.evidence import candidates, trial_runs
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError

# The search for the files that a check needs stops after this many runs, and names all that it has not ruled out.
MOST_RUNS = 16


def try_alone(run: Run, trees: Trees, timeouts: Mapping[str, float]) -> tuple[list[str], list[str]]:
    """Returns the files outside the candidate that the commands need, and the commands that no copy can run."""
    others, space = candidates.left_out(run, trees), run.workspace()
    if not others:
        return [], []
    needs, untried = set[str](), set(timeouts)
    # A copy that fails leaves the rest untried.
    with contextlib.suppress(OSError, TeamError), trial_runs.of(run, "alone") as trials:
        for command in sorted(untried):
            check = Check(command, timeouts[command], Outcome(0, "", 0))

            def passes(paths: list[str], check: Check = check) -> bool:
                tried = space.with_versions(trees, {path: others[path] for path in paths})
                return trials.run(check, tried, "without your other files").exit == 0

            if trials.obstacle(check):
                continue
            if passes([]):
                untried.remove(command)
            elif passes(sorted(others)):
                needs.update(_fewest(sorted(others), passes))
                untried.remove(command)
    return sorted(needs), sorted(untried)


def _fewest(paths: list[str], passes: Callable[[list[str]], bool]) -> list[str]:
    """Drop halves of `paths`, then quarters and so on, wherever the check passes without them."""
    size, runs = len(paths), 0
    while size > 1:
        size = (size + 1) // 2
        for part in [paths[start : start + size] for start in range(0, len(paths), size)]:
            rest, runs = [path for path in paths if path not in part], runs + 1
            if rest and runs <= MOST_RUNS and passes(rest):
                paths = rest
    return paths
