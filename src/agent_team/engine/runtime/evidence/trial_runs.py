"""A run's trials: commands that run confined, in a copy of the project."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.proof import Outcome
from agent_team.engine.proof import confinement, copies
from agent_team.engine.proof.confinement import probe
from agent_team.engine.proof.trials import Policy, Trials
from agent_team.engine.runtime import process, sandbox, user_rules
from agent_team.engine.runtime.evidence.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError

NOT_RUN = 126


def of(run: Run, purpose: str = "old", prepare: Callable[[Path], object] = lambda folder: None) -> Trials:
    """`purpose` is a word that names the copy. `prepare` gets the copy's folder before each command."""
    checker, rules = Checker(run), run.rules
    is_confined, parent = run.state.team["confine_trials"], temporary(run)

    @functools.cache
    def found() -> probe.Found:
        return probe.find(functools.partial(process.execute, rules=rules), parent)

    @functools.cache
    def refusal(command: str) -> str:
        if rule := user_rules.denied(rules, [command]).get(command):
            return f"Your deny rule {rule} forbids it."
        if is_confined and not found().mechanism:
            return f"It cannot be confined here ({found().faults}). {probe.FIX}"
        return ""

    def execute(command: str, folder: Path, timeout: float, why: str) -> Outcome:
        run.refresh()
        if run.state.outcome:
            raise TeamError("The run has ended.")
        if reason := refusal(command):
            raise TeamError(reason)
        prepare(folder)
        root, prefix = copies.root_of(folder), []
        if is_confined:
            prefix = confinement.prefix(found().mechanism, root, root / copies.TEMPORARY)
        outcome = checker.elsewhere(command, folder, timeout, why, prefix)
        # The client may have quit, and that is no test's failure.
        if rules["sandbox"] and outcome.exit == NOT_RUN:
            raise TeamError("The sandbox did not run the command.")
        return outcome

    setting = text.digest([run.graph.plan["setup"], is_confined, rules["sandbox"]])
    policy = Policy(is_confined, refusal, parent, rules["unreadable"], rules["sandbox"])
    return Trials(run.workspace(), execute, run.folder, setting, policy=policy, purpose=purpose)


def temporary(run: Run) -> Path | None:
    """The folder for copies, if the sandbox keeps commands and agents from writing in the system's."""
    return sandbox.temporary(run.rules["inbox"]) if run.rules["sandbox"] else None
