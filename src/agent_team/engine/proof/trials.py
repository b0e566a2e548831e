"""Running checks on other trees, in one copy. No check runs twice on the same trees."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agent_team.engine.core import text
from agent_team.engine.core.proof import Outcome
from agent_team.engine.core.trees import Trees
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import copies, packages
from agent_team.engine.store import paths

# Given a command, a folder, a timeout and a few words on what the run is for.
Runner = Callable[[str, Path, float, str], Outcome]

# How programs print the errors that a confinement gives them.
SYSTEM_REFUSAL = re.compile(
    r"\bE(ROFS|ACCES|PERM|NETUNREACH)\b|(?i:read-only file system|readonly database|network is unreachable)"
    r"|[]:] (?i:permission denied|operation not permitted)"
)
CONFINED = (
    "There it is confined: it writes only in the copy and reaches no server, except its own under bubblewrap. "
    "If old code may reach what it needs, such as a database, set `confine_trials: false` in team.yaml."
)


class Policy(NamedTuple):
    """What the system and the user's rules allow a trial."""

    is_confined: bool = False
    refusal: Callable[[str], str] = lambda command: ""  # why a command may not run, and the fix
    temporary: Path | None = None  # where the copy lies, if not in the system's temporary folder
    unreadable: Sequence[str] = ()  # see `copies.Copy`
    is_sandboxed: bool = False  # if so, the unreadable files are kept from commands as well as from agents


UNRESTRICTED = Policy()


@dataclass(frozen=True)
class Check:
    """A command that passes on the new trees."""

    command: str
    timeout: float
    now: Outcome
    before: Outcome | None = None  # the baseline, if that ran on exactly the old trees
    guard: bool = False  # see `CheckProof`
    flaky: bool = False


class Trials(ExitStack):
    """`folder` keeps the outcomes, and owns the copy. `setting` is whatever else they depend on.

    A run gets its own from `runtime.evidence.trial_runs`, whose runner confines each command.
    """

    def __init__(
        self,
        space: Workspace,
        run: Runner,
        folder: Path,
        setting: str,
        policy: Policy = UNRESTRICTED,
        purpose: str = "old",
    ) -> None:
        super().__init__()
        self.space, self._run, self._folder, self.setting = space, run, folder, setting
        self._policy, self._purpose = policy, purpose
        # Nothing stops an unconfined command from writing through a link, into the user's packages.
        self._own_packages = not policy.is_confined
        self._copy: copies.Copy | None = None

    @property
    def hint(self) -> str:
        """What to add when a check fails in the copy even on the new code."""
        return CONFINED if self._policy.is_confined else ""

    def stopped(self, outcome: Outcome, passing: Outcome | None = None) -> bool:
        """Whether the confinement seems to have caused a failure: it shows more refusals than the `passing` run."""
        refusals = [len(SYSTEM_REFUSAL.findall(one.output)) if one else 0 for one in (outcome, passing)]
        return self._policy.is_confined and not outcome.passed and refusals[0] > refusals[1]

    def obstacle(self, check: Check) -> str:
        """Why a check must not run in a copy, if so."""
        lent = "|".join(map(re.escape, packages.FOLDERS))
        if re.search(rf"{re.escape(str(self.space.project))}(?![\w.-]|/({lent})/)", check.command):
            return "It names the project's own folder, so it cannot run in a copy. Use relative paths."
        return self._policy.refusal(check.command)

    def known(
        self, check: Check, trees: Trees, timeout: float | None = None, attempt: int = 0
    ) -> Outcome | None:
        try:
            limit, *fields = json.loads(self._file(check, trees, attempt).read_bytes())
        except FileNotFoundError:
            return None
        outcome = Outcome(*fields)
        return outcome if outcome.exit is not None or limit >= (timeout or check.timeout) else None

    def run(
        self, check: Check, trees: Trees, why: str, timeout: float | None = None, attempt: int = 0
    ) -> Outcome:
        """Outcomes are cached, so give a new `attempt` to run again. With a `timeout`, earlier build output is kept."""
        if outcome := self.known(check, trees, timeout, attempt):
            return outcome
        copy = self.show(trees, keep_builds=timeout is not None)
        folder = copy.folder
        folder.mkdir(parents=True, exist_ok=True)  # the work may have made the project's first file
        outcome = self._run(check.command, folder, timeout or check.timeout, why)
        if self.stopped(outcome, check.now) and copy.links_to_packages:
            # An installer or a code generator may have tried to write through a link. Give it real files.
            self.close()
            self._copy, self._own_packages = None, True
            return self.run(check, trees, why, timeout, attempt)
        outcome = outcome._replace(output=outcome.output.replace(f"{folder}/", ""))
        paths.write(self._file(check, trees, attempt), json.dumps([timeout or check.timeout, *outcome]))
        return outcome

    def show(self, trees: Trees, keep_builds: bool = False) -> copies.Copy:
        if self._copy:
            self._copy.show(trees, keep_builds)
        else:
            copies.discard(self._folder, self._purpose)
            made = copies.scratch(
                self.space,
                trees,
                self._folder,
                self._purpose,
                self._own_packages,
                self._policy.temporary,
                self._policy.unreadable,
            )
            self._copy = self.enter_context(made)
        if self._policy.is_sandboxed:
            self._copy.hide_unreadable()
        return self._copy

    def _file(self, check: Check, trees: Trees, attempt: int) -> Path:
        return self._folder / "trials" / f"{text.digest([check.command, trees, self.setting, attempt])}.json"
