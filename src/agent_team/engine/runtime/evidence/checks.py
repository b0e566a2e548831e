"""Running the plan's commands, and tying each result to the files that it ran on."""

from __future__ import annotations

import itertools
import os
import re
import time
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import authorship, events, globs, text
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import Outcome
from agent_team.engine.core.state import Result, State
from agent_team.engine.core.trees import PROJECT, Other, Version
from agent_team.engine.git import merging
from agent_team.engine.proof import copies, packages
from agent_team.engine.runtime import process, tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.shell import exit_codes

# Hooks that run checks are given 7,200 s. A hook that is killed records nothing, so checks end before that.
HOOK_SECONDS = 7000
SETUP_SECONDS = 1800
NOT_FOUND = 127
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
            wanted[command] = max(
                item["timeout"], wanted.get(command, 0), state.user.timeouts.get(command, 0)
            )
    return wanted


def _shell_only(line: str) -> list[str]:
    """The commands of a set-up line that only change its shell, up to the first that they may depend on."""
    chain = itertools.takewhile(lambda part: not COMPOUND.match(part), CHAINED.findall(line))
    return [part.lstrip("& ") for part in chain if SHELL_ONLY.match(part.lstrip("&"))]


class Checker:
    """Runs commands in one place. Whoever makes one has just looked at it."""

    def __init__(self, run: Run, place: str = PROJECT, task: str = "") -> None:
        self.run, self.place, self.task = run, place, task
        self.deadline = time.monotonic() + HOOK_SECONDS

    def set_up(self) -> Result | None:
        """Returns the failure, if there is one."""
        lines = self.run.graph.plan["setup"]
        result = self._once("\n".join(lines), SETUP_SECONDS, is_setup=True)[0] if lines else None
        return None if not result or result["status"] == "pass" else result

    def check_all(self, wanted: Mapping[str, float]) -> dict[str, Result]:
        """Results that are all about the same files: those of the last look."""
        for _ in range(2):
            results = {command: self.check(command, timeout) for command, timeout in wanted.items()}
            now = self._files_id()
            moved = [
                c for c, result in results.items() if result["status"] == "pass" and result["tree"] != now
            ]
            if not moved:
                return results
        return {**results, **{command: {**results[command], "status": "unstable"} for command in moved}}

    def check(self, command: str, timeout: float, rerun: bool = True) -> Result:
        files = self.run.state.tree.places[self.place]
        if files.base and (known := self.run.state.evidence.passes.get(f"{self._files_id()} {command}")):
            return known
        seen, others = dict(files.seen), dict(files.others)
        result, moved = self._once(command, timeout)
        if result["status"] == "unstable" or (result["status"] == "fail" and (rerun or moved)):
            result, again = self._once(command, timeout)
            if rewritten := {path: seen[path] for path in moved if path in files.work and path not in again}:
                self._take_formatting(command, timeout, rewritten, others)
        return result

    def elsewhere(self, command: str, folder: Path, timeout: float, why: str = "") -> Outcome:
        """Run a check in a copy. It shows as progress, and is no result of the run's."""
        log = self._start(command, timeout, why)
        try:
            script = packages.activation(self.run.project, folder) + self._script(command)
            return self._execute(script, folder, timeout, log)
        finally:
            self.run.record(events.TrialEnded(log=log))

    def _files_id(self) -> str:
        files, setup = self.run.state.tree.places[self.place], self.run.graph.plan["setup"]
        return text.digest([self.place, files.base, files.changes, tracking.activity(self.run), setup])

    def _script(self, command: str) -> str:
        settings = (part for line in self.run.graph.plan["setup"] for part in _shell_only(line))
        return "\n".join([*settings, exit_codes.strict(command)])

    def _start(self, command: str, timeout: float, why: str = "") -> str:
        log = f"checks/{os.urandom(4).hex()}.log"
        self.run.record(events.CheckStarted(command=command, timeout=timeout, log=log, why=why))
        return log

    def _execute(self, script: str, folder: Path, timeout: float, log: str) -> Outcome:
        run, timeout = self.run, max(0.1, min(timeout, self.deadline - time.monotonic()))
        return process.run(
            script, folder, timeout, run.state.team["check_wrapper"], run.folder / log, run.shell
        )

    def _once(self, command: str, timeout: float, is_setup: bool = False) -> tuple[Result, list[str]]:
        """The result, and the files that changed under it and can affect it."""
        run, files_id = self.run, self._files_id()
        files = run.state.tree.places[self.place]
        before, log = dict(files.mattered), self._start(command, timeout)
        with tracking.checking(run, self.place):
            script = f"set -e\n{command}" if is_setup else self._script(command)
            code, output, seconds = self._execute(script, run.workspace(self.place).folder, timeout, log)
        others = self._neighbours_files()
        moved = [p for p, n in files.mattered.items() if before.get(p) != n and not globs.covers(others, p)]
        status = {0: "pass", None: "timeout", NOT_FOUND: "missing"}.get(code, "fail")
        if moved and status == "pass" and not is_setup:
            status, output = "unstable", f"{output}\nChanged meanwhile: {text.some(moved, 20)}"
        earlier = run.state.evidence.failures.get(f"{files_id} {command}")
        flaky = status == "pass" and earlier is not None and earlier["status"] in ("fail", "timeout")
        result = Result(
            command=command,
            status=status,
            exit=code,
            flaky=flaky,
            output=output,
            seconds=seconds,
            tree=files_id,
            log=str(run.folder / log),
        )
        run.record(events.Checked(result=result, log=log))
        return result, moved

    def _take_formatting(
        self, command: str, timeout: float, was: dict[str, Version], others: Mapping[str, Other]
    ) -> None:
        """The team's files changed once under a check. If a copy shows that the check does that, it is work."""
        run, space = self.run, self.run.workspace(self.place)
        start, made = space.with_versions(tracking.trees(run, self.place)[1], was), {}
        with copies.scratch(space, start, run.folder, "format") as copy:
            self.elsewhere(command, copy.folder, timeout, "to see what it rewrites")
            for path in was:
                label, name = space.locate(path)
                file = str(copy.top(label) / name)
                made[path] = git.probe(space.top(label), "hash-object", f"--path={name}", file)
        with run.locked() as state:
            files, merge = state.tree.places[self.place], partial(merging.cleanly, space)
            same = (path for path in was if path in files.work and files.seen[path][7:] == made[path])
            records = [authorship.formatted(files, path, was[path], others.get(path), merge) for path in same]
            run.record(events.FilesChanged(place=self.place, records=records))

    def _neighbours_files(self) -> list[str]:
        """In a shared tree other builders go on working meanwhile; all of it is checked again when they end."""
        state, tasks = self.run.state, self.run.tasks
        return [
            path
            for worker in state.workers()
            if self.task not in ("", worker.task) and not (self.place or worker.worktree.places)
            if worker.task in tasks and tasks[worker.task].stage is tasks[self.task].stage
            for path in state.owns(tasks[worker.task])
        ]
