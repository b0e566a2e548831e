"""Running the plan's commands, and tying each result to the tree that it ran on."""

from __future__ import annotations

import itertools
import os
import re
import time
from collections.abc import Iterable, Mapping

from agent_team.engine.core import events, globs, text
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import Result
from agent_team.engine.git.snapshots import Trees, Workspace
from agent_team.engine.runtime import check_outputs, process
from agent_team.engine.runtime.run import Run

# Hooks that run checks are given 7,200 s. A hook that is killed records nothing, so checks end before that.
HOOK_SECONDS = 7000
SETUP_SECONDS = 1800
NOT_FOUND = 127
# Set-up that only changes its own shell would be lost after one run, so it precedes every command.
SHELL_ONLY = re.compile(r"\s*(export|source|\.|unset|nvm use|conda activate)\s")
CHAINED = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|\\.|(?!&&)[^;\n])+""", re.S)
COMPOUND = re.compile(r"\s*(case|cd|for|if|pushd|until|while)\s|\s*[({]|.*<<")


def commands(criteria: Iterable[Criterion]) -> dict[str, float]:
    """Each distinct command, with the longest timeout that was asked for it."""
    wanted: dict[str, float] = {}
    for item in criteria:
        if item["check"]:
            wanted[item["check"]] = max(item["timeout"], wanted.get(item["check"], 0))
    return wanted


def _shell_only(line: str) -> list[str]:
    """The commands of a set-up line that only change its shell, up to the first that they may depend on."""
    chain = itertools.takewhile(lambda part: not COMPOUND.match(part), CHAINED.findall(line))
    return [part.lstrip("& ") for part in chain if SHELL_ONLY.match(part.lstrip("&"))]


class Checker:
    """Runs commands in one tree. `trees` is always its latest snapshot."""

    def __init__(self, run: Run, worktrees: Mapping[str, str] | None = None, task: str = "") -> None:
        self.run, self.task = run, task
        self.worktrees = dict(worktrees or {})
        self.trees: Trees = self.space.snapshot()
        self.moved: list[str] = []  # under the last run of the current command
        self.deadline = time.monotonic() + HOOK_SECONDS

    @property
    def space(self) -> Workspace:
        return self.run.workspace(self.worktrees)

    def set_up(self) -> Result | None:
        """Returns the failure, if there is one."""
        lines = self.run.graph.plan["setup"]
        if not lines:
            return None
        result = self._once("\n".join(lines), SETUP_SECONDS, prefix="set -e\n", may_write=True)
        return None if result["status"] == "pass" else result

    def check_all(self, wanted: Mapping[str, float]) -> dict[str, Result]:
        """Results that are all about the same tree: the one in `trees` afterwards."""
        for _ in range(2):
            results = {command: self.check(command, timeout) for command, timeout in wanted.items()}
            now = self._tree_id()
            moved = [
                c for c, result in results.items() if result["status"] == "pass" and result["tree"] != now
            ]
            if not moved or not self.trees:
                return results
        return {**results, **{command: {**results[command], "status": "unstable"} for command in moved}}

    def check(self, command: str, timeout: float, rerun: bool = True) -> Result:
        known = self.run.state.evidence.passes.get(f"{self._tree_id()} {command}")
        if known and self.trees:
            return known
        prefix = "".join(f"{part}\n" for line in self.run.graph.plan["setup"] for part in _shell_only(line))
        self.moved = []
        result = self._once(command, timeout, prefix)
        if result["status"] == "unstable" or (result["status"] == "fail" and (rerun or self.moved)):
            result = self._once(command, timeout, prefix)
        return result

    def _tree_id(self) -> str:
        # With the folder and the set-up, since what git ignores differs between two checkouts of one tree.
        return text.digest([self.trees, str(self.space.folder), self.run.graph.plan["setup"]])

    def _once(self, command: str, timeout: float, prefix: str, may_write: bool = False) -> Result:
        run, before, tree = self.run, self.trees, self._tree_id()
        timeout = max(0.1, min(timeout, self.deadline - time.monotonic()))
        log = f"checks/{os.urandom(4).hex()}.log"
        run.record(events.CheckStarted(command=command, timeout=timeout, log=log))
        wrapper, times = run.state.team["check_wrapper"], check_outputs.times(self.space)
        code, output, seconds = process.run(
            prefix + command, self.space.folder, timeout, wrapper, run.folder / log, run.shell
        )

        self.trees = self.space.snapshot()
        run.refresh()
        others = self._neighbours_files()
        changes = [c for c in self.space.changes(before, self.trees) if not globs.covers(others, c["path"])]
        left = {change["path"]: change["status"] for change in check_outputs.among(run, changes, self.moved)}
        touched = (path for path, at in check_outputs.times(self.space).items() if times.get(path) != at)
        again = [path for path in touched if not globs.covers(others, path)]
        self.moved = moved = [change["path"] for change in changes if change["path"] not in left]
        status = {0: "pass", None: "timeout", NOT_FOUND: "missing"}.get(code, "fail")
        if moved and status == "pass" and not may_write:
            status, output = "unstable", f"{output}\nChanged meanwhile: {text.some(moved, 20)}"
        earlier = run.state.evidence.failures.get(f"{tree} {command}")
        flaky = status == "pass" and earlier is not None and earlier["status"] in ("fail", "timeout")
        result = Result(
            command=command, status=status, exit=code, flaky=flaky, output=output, seconds=seconds, tree=tree
        )
        run.record(
            events.Checked(
                result=result,
                log=log,
                leftovers=check_outputs.digests(self.space, [*left, *again]),
                rewritten=[path for path, how in left.items() if how != "A"],
                worktrees=self.worktrees,
            )
        )
        if left:
            self.trees = self.space.snapshot()
        return result

    def _neighbours_files(self) -> list[str]:
        """In a shared tree other builders go on working meanwhile; the join checks all of it again."""
        state, graph = self.run.state, self.run.graph
        return [
            path
            for worker in state.workers()
            if self.task not in ("", worker.task) and not (self.worktrees or worker.worktree.places)
            if worker.task in graph.tasks and graph.tasks[worker.task].stage is graph.tasks[self.task].stage
            for path in state.owns(graph.tasks[worker.task])
        ]
