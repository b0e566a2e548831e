"""Running checks on other trees, in one copy. No check runs twice on the same trees."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.proof import Outcome
from agent_team.engine.git.snapshots import Trees, Workspace
from agent_team.engine.proof import copies, packages
from agent_team.engine.store import paths

# Given a command, a folder, a timeout and a few words on what the run is for.
Runner = Callable[[str, Path, float, str], Outcome]

PURPOSE = "old"
INSTALLS = re.compile(r"\b(npm|pnpm|yarn|bun|composer|bundle|uv) (ci|i|install|add|update|rebuild|sync)\b")
# These change whichever environment is active, and would leave it pointing at a copy that is gone.
INSTALLS_OUTSIDE = re.compile(
    r"\b(pip[\d.]*|poetry|pdm|flit) +install\b|\b(setup\.py|maturin) develop\b|npm link"
)


@dataclass(frozen=True)
class Check:
    """A command that passes on the new trees."""

    command: str
    timeout: float
    now: Outcome
    before: Outcome | None = None  # the baseline, if that ran on exactly the old trees
    guard: bool = False
    flaky: bool = False


class Trials(ExitStack):
    """`folder` keeps the outcomes, and owns the copy. `setting` is whatever else they depend on."""

    def __init__(self, space: Workspace, run: Runner, folder: Path, setting: str, own_packages: bool) -> None:
        super().__init__()
        self.space, self._run, self._folder, self._setting = space, run, folder, setting
        self._own_packages = own_packages
        self._copy: copies.Copy | None = None

    def obstacle(self, check: Check) -> str:
        """Why a check must not run in a copy, if so."""
        if INSTALLS_OUTSIDE.search(check.command):
            return "It installs packages, which from a copy could break your environment. Do that in `setup`."
        lent = "|".join(map(re.escape, packages.FOLDERS))
        if re.search(rf"{re.escape(str(self.space.project))}(?![\w.-]|/({lent})/)", check.command):
            return "It names the project's own folder, so it cannot run in a copy. Use relative paths."
        return ""

    def known(self, check: Check, trees: Trees, timeout: float | None = None) -> Outcome | None:
        try:
            limit, *fields = json.loads(self._file(check, trees).read_bytes())
        except FileNotFoundError:
            return None
        outcome = Outcome(*fields)
        return outcome if outcome.exit is not None or limit >= (timeout or check.timeout) else None

    def run(self, check: Check, trees: Trees, why: str, timeout: float | None = None) -> Outcome:
        """A run with a `timeout` of its own is in a hurry, and may use what earlier runs built."""
        if outcome := self.known(check, trees, timeout):
            return outcome
        folder = self.show(trees, keep_builds=timeout is not None).folder
        folder.mkdir(parents=True, exist_ok=True)  # the work may have made the project's first file
        outcome = self._run(check.command, folder, timeout or check.timeout, why)
        outcome = outcome._replace(output=outcome.output.replace(f"{folder}/", ""))
        paths.write(self._file(check, trees), json.dumps([timeout or check.timeout, *outcome]))
        return outcome

    def show(self, trees: Trees, keep_builds: bool = False) -> copies.Copy:
        if self._copy:
            self._copy.show(trees, keep_builds)
        else:
            copies.discard(self._folder, PURPOSE)
            made = copies.scratch(self.space, trees, self._folder, PURPOSE, self._own_packages)
            self._copy = self.enter_context(made)
        return self._copy

    def _file(self, check: Check, trees: Trees) -> Path:
        return self._folder / "trials" / f"{text.digest([check.command, trees, self._setting])}.json"
