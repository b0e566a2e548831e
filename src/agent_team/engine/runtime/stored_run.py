"""A run as it is stored: its folder, and the state that its ledger gives. Nothing here records an event."""

from __future__ import annotations

import contextlib
from pathlib import Path

from agent_team.engine.core import events, pipeline
from agent_team.engine.core.graph import Graph, Task, expand
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.state import State
from agent_team.engine.core.step import Step, next_step
from agent_team.engine.core.trees import PROJECT, Files
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.store import paths
from agent_team.engine.store.ledger import VERSION, Damaged, Ledger

EVENTS_A_CACHE = 300


class StoredRun:
    state: State

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.project = folder.parents[2]
        self.plan_file = folder / "plan.json"
        self.document_file = folder / "document.md"
        self.ledger = Ledger(str(folder))
        if self.ledger.version < VERSION:
            from agent_team.engine.store import migrations  # few hooks meet an old run

            migrations.migrate(self.ledger)
        self._cache_file = folder / "state.cache"
        self._seq = self._cached_seq = 0
        self._graphs: list[Graph] = []
        self._narrowed: tuple[Graph, pipeline.Position, Graph] | None = None
        self._won: Graph | None = None
        self.refresh()
        if not self._seq:
            raise Damaged(str(folder), "it is empty")

    def refresh(self) -> None:
        """Catch up with what other hooks have recorded."""
        if not self._seq and self._cache_file.is_file():
            from agent_team.engine.store import state_cache  # most runs are too short to need it

            if cached := state_cache.load(self.ledger, self._cache_file):
                self._seq, self.state = cached
                self._cached_seq = self._seq
        for seq, at, kind, fields in self.ledger.events(self._seq):
            try:
                event = events.decode(kind, fields)
                if isinstance(event, events.Opened):
                    self.state = event.state(at)
                else:
                    events.apply(self.state, at, event)
            except (AttributeError, LookupError, TypeError, AssertionError) as error:
                raise Damaged(str(self.folder), f"event {seq}: {error!r}") from error
            self._seq = seq

    def cache_state(self) -> None:
        """Save the state every so many events, so that a hook is no slower in a long run than in a short one."""
        is_due = self._seq - self._cached_seq >= EVENTS_A_CACHE
        if is_due and self.is_native and not self.ledger.db.in_transaction:
            from agent_team.engine.store import state_cache

            with contextlib.suppress(OSError):
                state_cache.save(self.ledger, self._cache_file, self._seq, self.state)
            self._cached_seq = self._seq

    def step(self) -> Step:
        plan = self.state.plan
        graph = self.graph if plan.confirmed else self.graph_of(plan.latest) if plan.latest else None
        return next_step(self.state, graph)

    @property
    def graph(self) -> Graph:
        """The graph of the current plan.

        Of a pipeline, this is its current step. Of rivals, it has only the winner, once there is one.
        """
        plan = self.state.plan.current
        assert plan
        whole = self.graph_of(plan)
        if winner := self.state.evidence.contest.winner:
            if not self._won or self._won.plan is not plan:
                self._won = whole.won_by(winner)
            return self._won
        if not (at := self.state.plan.approved and pipeline.position(self.state, whole)):
            return whole
        if not self._narrowed or self._narrowed[:2] != (whole, at):
            self._narrowed = whole, at, pipeline.narrowed(self.state, whole, at)
        return self._narrowed[2]

    @property
    def tasks(self) -> dict[str, Task]:
        return self.graph.tasks if self.state.plan.latest else {}

    def graph_of(self, plan: Plan) -> Graph:
        if not any(graph.plan is plan for graph in self._graphs):
            self._graphs = [*self._graphs[-1:], expand(self.state.team, plan)]
        return next(graph for graph in self._graphs if graph.plan is plan)

    def workspace(self, place: str = PROJECT) -> Workspace:
        files, team = self.state.tree.places.get(place) or Files(), self.state.team
        limit = team["limits"]["max_untracked_bytes"]
        return Workspace(self.project, list(files.base), team["caches"], files.folders, limit, self.folder)

    @property
    def is_native(self) -> bool:
        """Whether the run was opened, or resumed, in this very folder."""
        return bool(self.state.lead.seal) and self.state.lead.seal == paths.seal(str(self.folder))

    def brief_file(self, task: str, attempt: int) -> Path:
        return self.folder / "briefs" / f"{task}-{attempt}.md"

    def next_brief(self, task: str) -> Path:
        return self.brief_file(task, len(self.state.progress(task).attempts) + 1)

    def report_file(self, attempt: str) -> Path:
        return self.folder / "reports" / f"{attempt}.md"
