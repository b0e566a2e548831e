"""What a new run can learn from the ledgers of earlier ones."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import shipping
from agent_team.engine.git import commits
from agent_team.engine.runtime.run import Run, folders
from agent_team.errors import TeamError

MOST_RUNS, MOST_COMMANDS, LONGEST_COMMAND = 50, 6, 200


def _approved_builds(project: Path) -> Iterator[Run]:
    """The newest first. A run that is damaged, or that came with a clone, is passed over."""
    for folder in folders(project)[:MOST_RUNS]:
        with contextlib.suppress(TeamError, ValueError, OSError):
            run = Run(folder)
            if run.is_native and run.state.outcome == "approved" and run.graph.writers:
                yield run


def commands_that_worked(project: Path) -> list[str]:
    """The last build's set-up, then its checks that passed. Regression checks come first: they suit any task."""
    run = next(_approved_builds(project), None)
    if not (run and run.state.evidence.latest):
        return []
    plan, results = run.graph.plan, run.state.evidence.latest["results"]
    setup = [] if run.state.evidence.setup_failure else plan["setup"][len(run.state.team["setup"]) :]
    criteria = sorted(plan["criteria"], key=lambda item: not item["regression"])
    checks = [item["check"] for item in criteria if item["check"] in results and not item["standing"]]
    worked = dict.fromkeys(setup + [check for check in checks if results[check]["status"] == "pass"])
    return [command for command in worked if len(command) <= LONGEST_COMMAND][:MOST_COMMANDS]


def last_on_branch(project: Path) -> Run | None:
    """The last approved build on this branch. Its tree still finds it after a rename or a commit by hand."""
    branch, default = commits.branch(project), commits.default_branch(project)
    trees = git.probe(project, "log", "--format=%T", f"refs/heads/{default}..HEAD", "--").split()
    for run in _approved_builds(project):
        state = run.state
        names = [made["branch"] for made in state.shipping.commits]
        names = names or [state.tree.heads.branch, shipping.branch(state)]
        built = state.evidence.latest["candidate"]["trees"].values() if state.evidence.latest else []
        if branch in filter(None, names) or any(tree in trees for tree in built):
            return run
    return None
