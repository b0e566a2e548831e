"""A run: its folder, its ledger and its state, and the one way to change them."""

from __future__ import annotations

import fcntl
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agent_team.engine.core import events
from agent_team.engine.core.graph import Graph, expand
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.state import State
from agent_team.engine.core.step import Step, next_step
from agent_team.engine.core.team import Team
from agent_team.engine.git import snapshots
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import briefs
from agent_team.engine.store import guard_row, paths
from agent_team.engine.store.ledger import Damaged, Ledger
from agent_team.errors import TeamError

MAX_REQUEST = 20_000


class Run:
    state: State

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.project = folder.parents[2]
        self.plan_file = folder / "plan.json"
        self.document_file = folder / "document.md"
        self.ledger = Ledger(str(folder))
        self.changed = False
        self._seq = 0
        self._graphs: list[Graph] = []
        self.refresh()
        if not self._seq:
            raise Damaged(str(folder), "it is empty")

    @classmethod
    def open(cls, project: Path, team: Team, request: str, lead: str, transcript: str = "") -> Run:
        if any(path.is_symlink() for path in (project / paths.FOLDER, Path(paths.runs_folder(str(project))))):
            raise TeamError(f"{paths.FOLDER} leads out of the project through a link. Remove the link.")
        paths.write(project / paths.FOLDER / ".gitignore", "*\n")
        folder = _new_folder(project, request)
        (folder / "seal").touch()
        for name, pattern in team["patterns"].items():
            paths.write(folder / "playbooks" / f"{name}.md", pattern["playbook"])
        opening = Workspace(project, snapshots.repositories(project), team["caches"]).snapshot()
        facts = {"team": team, "request": request[:MAX_REQUEST], "lead": lead, "transcripts": [transcript]}
        Ledger(str(folder), create=True).append(
            "opened", {**facts, "seal": paths.seal(str(folder)), "opening": opening}
        )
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

    def refresh(self) -> None:
        """Catch up with what other hooks have recorded."""
        for seq, at, kind, data in self.ledger.events(self._seq):
            try:
                if kind == "opened":
                    self.state = State(**data, opened_at=at, last_event_at=at)
                else:
                    events.apply(self.state, at, kind, data)
            except (AttributeError, LookupError, TypeError, AssertionError) as error:
                raise Damaged(str(self.folder), f"event {seq}: {error!r}") from error
            self._seq = seq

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
        """One hook at a time does this slow `work`. Yields whether it is this one's turn."""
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

    def record(self, kind: str, /, **data: Any) -> None:
        with self.locked():
            self.ledger.append(kind, data)
            self.refresh()
            self.changed = True

    def _publish(self) -> None:
        """Before the commit, so that whoever sees a step also finds its briefs."""
        self.ledger.set_rights(guard_row.compute(self))
        for task in self.step().start if self.is_native else []:
            briefs.write(self, task)

    def step(self) -> Step:
        return next_step(self.state, self.graph_of(self.state.plan) if self.state.plan else None)

    @property
    def graph(self) -> Graph:
        """The plan that workers work under: the approved one, or before gate A the draft."""
        plan = self.state.approved or self.state.plan
        assert plan
        return self.graph_of(plan)

    def graph_of(self, plan: Plan) -> Graph:
        if not any(graph.plan is plan for graph in self._graphs):
            self._graphs = [*self._graphs[-1:], expand(self.state.team, plan)]
        return next(graph for graph in self._graphs if graph.plan is plan)

    def workspace(self, worktrees: Mapping[str, str] | None = None) -> Workspace:
        state, worktrees = self.state, worktrees or {}
        return Workspace(
            self.project,
            list(worktrees or state.base),
            state.team["caches"],
            state.leftovers_in(worktrees),
            worktrees,
            () if worktrees else state.rewritten,
            state.base,
            {} if worktrees else state.untracked,
        )

    @property
    def is_native(self) -> bool:
        """Whether the run was opened, or resumed, in this very folder."""
        return bool(self.state.seal) and self.state.seal == paths.seal(str(self.folder))

    def brief_file(self, task: str, attempt: int) -> Path:
        return self.folder / "briefs" / f"{task}-{attempt}.md"

    def next_brief(self, task: str) -> Path:
        return self.brief_file(task, len(self.state.progress(task).attempts) + 1)

    def report_file(self, attempt: str) -> Path:
        return self.folder / "reports" / f"{attempt}.md"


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
    raise TeamError("there are too many runs of this name. Remove old ones with `agent-team cleanup`.")
