"""A run's trials: commands that run confined, in a copy of the project."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.engine.core import events, text
from agent_team.engine.core.proof import Outcome
from agent_team.engine.proof import confinement, copies, packages
from agent_team.engine.proof.confinement import probe
from agent_team.engine.proof.trials import Policy, Trials
from agent_team.engine.runtime import process
from agent_team.engine.runtime.evidence.checks import Checker
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError


def of(run: Run, purpose: str = "old", prepare: Callable[[Path], object] = lambda folder: None) -> Trials:
    """`purpose` is a word that names the copy. `prepare` gets the copy's folder before each command."""
    checker, team = Checker(run), run.state.team
    is_confined = team["confine_trials"]

    def refusal(command: str) -> str:
        found = is_confined and probe.find(process.execute)
        if found and not found.mechanism:
            return f"It cannot be confined here ({found.faults}). {probe.FIX}"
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
            prefix = confinement.prefix(probe.find(process.execute).mechanism, root, root / copies.TEMPORARY)
        script = packages.activation(run.project, folder) + checker._script(command)
        log = checker._start(command, timeout, why)
        try:
            wrapper = team["check_wrapper"]
            return process.run(script, folder, timeout, wrapper, run.folder / log, run.shell, prefix=prefix)
        finally:
            run.record(events.TrialEnded(log=log))

    setting = text.digest([run.graph.plan["setup"], is_confined])
    return Trials(
        run.workspace(), execute, run.folder, setting, policy=Policy(is_confined, refusal), purpose=purpose
    )
