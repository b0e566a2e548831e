"""Opening a run, and the one way to change it."""

from __future__ import annotations

import fcntl
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_team.engine.core import events
from agent_team.engine.core.state import LIVE, State, Worker
from agent_team.engine.core.team import Team
from agent_team.engine.git import snapshots
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import user_rules
from agent_team.engine.runtime.process import Shell
from agent_team.engine.runtime.stored_run import StoredRun
from agent_team.engine.runtime.user_rules import Rules
from agent_team.engine.store import guard_row, paths
from agent_team.engine.store.ledger import Ledger
from agent_team.engine.store.migration_refs import move_refs
from agent_team.errors import TeamError

MAX_REQUEST = 20_000


class Run(StoredRun):
    changed = False  # whether this process has recorded anything
    shell: Shell | None = None  # the one that checks run in; a hook knows which

    @property
    def rules(self) -> Rules:
        return shell["rules"] if (shell := self.shell_for()) else user_rules.NONE

    def shell_for(self, command: str = "") -> Shell | None:
        """The shell for a command. It leaves the sandbox only if the user's settings or gate A said that it would."""
        shell = self.shell
        if shell and (self.state.plan.outside_sandbox or user_rules.is_excluded(shell["rules"], command)):
            return {**shell, "rules": {**shell["rules"], "sandbox": False}}
        return shell

    @classmethod
    def open(
        cls,
        project: Path,
        team: Team,
        request: str,
        lead: str,
        transcript: str = "",
        unattended: bool = False,
    ) -> Run:
        if any(path.is_symlink() for path in (project / paths.FOLDER, Path(paths.runs_folder(str(project))))):
            raise TeamError(f"{paths.FOLDER} leads out of the project through a link. Remove the link.")
        paths.write(project / paths.FOLDER / ".gitignore", "*\n")
        folder = _new_folder(project, request)
        (folder / "seal").touch()
        for name, pattern in team["patterns"].items():
            paths.write(folder / "playbooks" / f"{name}.md", pattern["playbook"])
        move_refs(project)
        labels, limit = snapshots.repositories(project), team["limits"]["max_untracked_bytes"]
        space = Workspace(project, labels, team["caches"], max_bytes=limit, run_folder=folder)
        opening = space.snapshot()
        seal, request = paths.seal(str(folder)), request[:MAX_REQUEST]
        opened = events.Opened(
            team=team,
            request=request,
            lead=lead,
            transcripts=[transcript],
            seal=seal,
            opening=opening,
            unattended=unattended,
        )
        Ledger(str(folder), create=True).append(opened.kind, vars(opened))
        run = cls(folder)
        with run.locked():
            run.changed = True
            run._publish()
        paths.write(paths.marker(str(project)), run.id)
        return run

    @classmethod
    def current(cls, project: Path) -> Run | None:
        folder = paths.open_run(str(project))
        return cls(Path(folder)) if folder else None

    @contextmanager
    def locked(self) -> Iterator[State]:
        """Decide and record as one step, on the latest state. Nothing slow belongs in here."""
        if self.ledger.db.in_transaction:
            yield self.state
            return
        self.ledger.query("BEGIN IMMEDIATE")
        try:
            self.refresh()
            before = self._seq
            self._take_refusals()
            yield self.state
            if self._seq != before:
                self._publish()
            self.ledger.query("COMMIT")
        except BaseException:
            self.ledger.db.rollback()
            self._seq = 0
            self.refresh()
            raise

    @contextmanager
    def turn(self, work: str, wait: bool = True) -> Iterator[bool]:
        """A file lock, so that one process at a time does this slow `work`. Yields whether this one holds it."""
        lock = os.open(self.folder / f".{work}.lock", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                mine = True
            except BlockingIOError:
                mine = False
            yield mine
        finally:
            os.close(lock)

    def record(self, event: events.Event) -> None:
        with self.locked():
            self.ledger.append(event.kind, vars(event))
            self.refresh()
            self.changed = True

    def record_while_live(self, worker: Worker, event: events.Event) -> bool:
        """Record the event unless another hook has ended the worker meanwhile. Returns whether it was recorded."""
        with self.locked():
            if is_live := worker.status in LIVE:
                self.record(event)
        return is_live

    def _take_refusals(self) -> None:
        """Record the refusals that the guard left in files because the ledger was locked."""
        for file in sorted(Path(self.ledger.late_refusals).glob("*.json")):
            self.record(events.Refused(**json.loads(file.read_bytes())))
            file.unlink()

    def _publish(self) -> None:
        """Write the guard's row and the due briefs, inside the transaction: whoever sees a step finds its briefs."""
        self.ledger.set_rights(guard_row.compute(self.state, self.tasks, self.document_file))
        step = self.step()
        own = [step.work] if step.work and self.state.progress(step.work.id).status == "pending" else []
        for task in [*step.start, *own] if self.is_native else []:
            from agent_team.engine.runtime import briefs  # the hooks around each command seldom need them

            briefs.write(self, task)


def folders(project: Path) -> list[Path]:
    """The project's runs, the newest first."""
    seals = Path(paths.runs_folder(str(project))).glob("*/seal")
    return [seal.parent for seal in sorted(seals, key=lambda seal: seal.lstat().st_mtime_ns, reverse=True)]


def find_project(start: Path) -> Path:
    """The nearest folder, from `start` upwards, that has runs."""
    start = start.resolve()
    return next((folder for folder in (start, *start.parents) if (folder / paths.FOLDER).is_dir()), start)


def _new_folder(project: Path, request: str) -> Path:
    words = re.findall("[a-z0-9]+", request.lower()[:200])[:4]
    name = f"{time.strftime('%Y%m%d')}-{'-'.join(words)[:40].strip('-') or 'run'}"
    runs = Path(paths.runs_folder(str(project)))
    runs.mkdir(exist_ok=True)
    for suffix in ["", *(f"-{number}" for number in range(2, 1000))]:
        if not os.path.lexists(runs / (name + suffix)):
            (runs / (name + suffix)).mkdir()
            return runs / (name + suffix)
    raise TeamError("there are too many runs of this name. Type `/agent-team cleanup`.")
