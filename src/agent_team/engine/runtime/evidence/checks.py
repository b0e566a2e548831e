"""Running the plan's commands, and tying each result to the candidate that it ran on."""

from __future__ import annotations

import itertools
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from agent_team.engine.core import candidate, events, globs, text
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import Outcome
from agent_team.engine.core.state import Result, State
from agent_team.engine.core.trees import PROJECT, Version
from agent_team.engine.proof import packages
from agent_team.engine.runtime import process, tracking
from agent_team.engine.runtime.process import Shell
from agent_team.engine.runtime.run import Run
from agent_team.engine.shell import exit_codes

# Hooks that run checks are given 7,200 s. A hook that is killed records nothing, so checks end before that.
HOOK_SECONDS = 7000
SETUP_SECONDS = 1800
NOT_FOUND = 127
# Exported before each check, so that Turborepo, Nx and Go run the tests and do not replay an earlier pass.
UNCACHED = """export TURBO_FORCE=true NX_SKIP_NX_CACHE=true
[ ! -f go.mod ] || export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -count=1\""""
# Set-up that only changes its own shell would be lost after one run, so it precedes every command.
SHELL_ONLY = re.compile(r"\s*(export|source|\.|unset|nvm use|conda activate)\s")
CHAINED = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|\\.|(?!&&)[^;\n])+""", re.S)
COMPOUND = re.compile(r"\s*(case|cd|for|if|pushd|until|while)\s|\s*[({]|.*<<")


def commands(state: State, criteria: Iterable[Criterion]) -> dict[str, float]:
    """Each distinct command, with the longest timeout that was asked for it or that the user gave it."""
    wanted: dict[str, float] = {}
    for item in criteria:
        command, before = item["check"], (state.evidence.baseline or {}).get(item["check"])
        is_given_up = item["id"] in state.user.waived and before and before["status"] == "timeout"
        if command and not is_given_up:
            granted = state.user.timeouts.get(command, 0)
            wanted[command] = max(item["timeout"], granted, wanted.get(command, 0))
    return wanted


def _shell_only(line: str) -> list[str]:
    """The commands of a set-up line that only change its shell, as `export` does, up to its first `cd` or block."""
    chain = itertools.takewhile(lambda part: not COMPOUND.match(part), CHAINED.findall(line))
    return [part.lstrip("& ") for part in chain if SHELL_ONLY.match(part.lstrip("&"))]


class Checker:
    """Runs commands in the project or a worktree. The caller must have taken a look at that place just before."""

    def __init__(self, run: Run, place: str = PROJECT, task: str = "") -> None:
        self.run, self.place, self.task = run, place, task
        self.deadline = time.monotonic() + HOOK_SECONDS

    def set_up(self) -> Result | None:
        """Returns the failure, if there is one."""
        lines = self.run.graph.plan["setup"]
        result = self._once("\n".join(lines), SETUP_SECONDS, is_setup=True) if lines else None
        return None if not result or result["status"] == "pass" else result

    def check_all(self, wanted: Mapping[str, float]) -> dict[str, Result]:
        """Results that are all about the same files: those of the last look."""
        for _ in range(2):
            results = {command: self.check(command, timeout) for command, timeout in wanted.items()}
            now = self._identity()
            moved = [c for c, ran in results.items() if ran["status"] == "pass" and ran["tree"] != now]
            if not moved:
                return results
        return {**results, **{command: {**results[command], "status": "unstable"} for command in moved}}

    def check(self, command: str, timeout: float, rerun: bool = True) -> Result:
        """A command that changes the candidate, as a formatter does, runs again on what it made."""
        has_git = bool(self.run.state.tree.places[self.place].base)
        if has_git and (known := self.run.state.evidence.passes.get(f"{self._identity()} {command}")):
            return known
        result = self._once(command, timeout)
        has_moved = result["tree"] != self._identity()
        if result["status"] == "unstable" or (result["status"] == "fail" and (rerun or has_moved)):
            return self._once(command, timeout)
        return result

    def elsewhere(
        self, command: str, folder: Path, timeout: float, why: str, prefix: Sequence[str] = ()
    ) -> Outcome:
        """Run a check in `folder` without recording a result. Only `trial_runs` confines it, by giving a `prefix`."""
        log = self._start(command, timeout, why)
        try:
            script = packages.activation(self.run.project, folder) + self._script(command)
            # A confinement is known to hold only where it was probed, so it is never let out of the sandbox.
            shell = self.run.shell_for("" if prefix else command)
            return self._execute(script, folder, timeout, log, shell, prefix)
        finally:
            self.run.record(events.TrialEnded(log=log))

    def _watched(self) -> Mapping[str, Version | None]:
        """The files that a result is about: the candidate's, or the tracked ones in a run that only reads."""
        files = self.run.state.tree.places[self.place]
        if self.run.graph.writers:
            return candidate.on_disk(files)
        return {path: files.seen[path] for path in files.tracked}

    def _identity(self) -> str:
        identity = candidate.identity(self.run.state, self.place)
        return text.digest([identity, self._watched(), self.run.graph.plan["setup"]])

    def _script(self, command: str) -> str:
        settings = (part for line in self.run.graph.plan["setup"] for part in _shell_only(line))
        return "\n".join([UNCACHED, *settings, exit_codes.strict(command)])

    def _start(self, command: str, timeout: float, why: str = "") -> str:
        log = f"checks/{os.urandom(4).hex()}.log"
        self.run.record(events.CheckStarted(command=command, timeout=timeout, log=log, why=why))
        return log

    def _execute(
        self,
        script: str,
        folder: Path,
        timeout: float,
        log: str,
        shell: Shell | None,
        prefix: Sequence[str] = (),
    ) -> Outcome:
        run, timeout = self.run, max(0.1, min(timeout, self.deadline - time.monotonic()))
        wrapper = run.state.team["check_wrapper"]
        return process.run(script, folder, timeout, wrapper, run.folder / log, shell, prefix=prefix)

    def _once(self, command: str, timeout: float, is_setup: bool = False) -> Result:
        run, identity = self.run, self._identity()
        before, log = self._watched(), self._start(command, timeout)
        with tracking.checking(run, self.place):
            script = f"set -e\n{command}" if is_setup else self._script(command)
            folder = run.workspace(self.place).folder
            code, output, seconds = self._execute(script, folder, timeout, log, run.shell_for(command))
        others = self._other_builders_files()
        changed = (path for path, now in self._watched().items() if before.get(path) != now)
        moved = [path for path in changed if not globs.covers(others, path)]
        status = {0: "pass", None: "timeout", NOT_FOUND: "missing"}.get(code, "fail")
        if moved and status == "pass" and not is_setup:
            status, output = "unstable", f"{output}\nChanged meanwhile: {text.some(moved, 20)}"
        earlier = run.state.evidence.failures.get(f"{identity} {command}")
        flaky = status == "pass" and earlier is not None and earlier["status"] in ("fail", "timeout")
        result = Result(
            command=command,
            status=status,
            exit=code,
            flaky=flaky,
            output=output,
            seconds=seconds,
            tree=identity,
            log=str(run.folder / log),
        )
        run.record(events.Checked(result=result, log=log))
        return result

    def _other_builders_files(self) -> list[str]:
        """In a shared tree these may change during a check. Everything is checked again once all builders end."""
        state, tasks = self.run.state, self.run.tasks
        return [
            path
            for worker in state.workers()
            if self.task not in ("", worker.task) and not (self.place or worker.worktree.places)
            if worker.task in tasks and tasks[worker.task].stage is tasks[self.task].stage
            for path in state.owns(tasks[worker.task])
        ]
