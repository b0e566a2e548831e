"""The part of a migration that needs the run's state at each event: its evidence, its gate and its authors."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any, NamedTuple

from agent_team.engine.core import authorship, candidate, events, globs
from agent_team.engine.core.graph import expand
from agent_team.engine.core.state import State
from agent_team.engine.core.step import next_step
from agent_team.engine.core.trees import CHECKS, OUTSIDE, PROJECT, Files, Record, Trees, Work
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.store.migration_refs import move_refs
from agent_team.errors import TeamError

# Events that leave the open gate as it was.
HARMLESS = ("measured", "refused", "nudged", "user_said", "verb_queued", "lead_moved", "files_changed")


class Row(NamedTuple):
    at: float
    kind: str
    data: dict[str, Any]


def replay(rows: list[Row], folder: Path) -> list[Row]:
    if not rows:
        return rows
    run = _Replay(rows[0])
    for row in rows[1:]:
        run.take(row)
    move_refs(folder.parents[2], list(run.state.tree.base))
    was_checked = run.state.evidence.latest and candidate.is_checked(run.state)
    for place in sorted(run.unsorted):
        with contextlib.suppress(TeamError):  # Its snapshots may be gone, and the run must still open.
            run.add("files_changed", place=place, records=run.authors(place, folder))
    if was_checked and not candidate.is_checked(run.state):
        subject = candidate.subject(run.state)
        run.add("evidence_collected", evidence=run.state.evidence.latest, subject=subject)
    if next(row.kind for row in reversed(rows) if row.kind not in HARMLESS) == "gate_shown":
        run.keep_gate_shown()
    return run.rows


class _Replay:
    def __init__(self, opened: Row) -> None:
        self.rows, self.state = [opened], events.Opened(**opened.data).state(opened.at)
        # 0.1.0 recorded no authors. It knew only these things:
        self.unsorted: set[str] = set()  # the places that it watched
        self.at_rest: Trees = {}  # the project when no writer was last at work
        self.is_writing = False  # whether one has started since
        self.written: set[str] = set()  # paths that changed while one was at work
        self.outputs: set[str] = set()  # paths that checks wrote

    def add(self, kind: str, at: float = 0, **data: Any) -> None:
        self.rows.append(Row(at or self.rows[-1].at, kind, data))
        events.apply(self.state, self.rows[-1].at, events.decode(kind, data))

    def take(self, row: Row) -> None:
        kind, data, state = row.kind, row.data, self.state
        self._follow_authors(kind, data)
        if kind == "plan_approved" and data.get("reopened") is None:
            data["reopened"] = events.approval(state, {}, {}).reopened
        elif kind == "isolated":
            data["content"] = data.get("content") or data["start"]
        elif kind == "baselined" and (worktrees := data.pop("target", None)):
            self.add("target_checked_out", row.at, worktrees=worktrees)
        elif kind == "joined":
            kind, data = "evidence_collected", _evidence(state, data["evidence"])
        elif kind == "tree_moved":
            kind = "results_forgotten"
        for result in _results(data):
            result.setdefault("log", "")
        if kind not in ("looked", "reclaimed"):
            self.add(kind, row.at, **data)

    def _follow_authors(self, kind: str, data: dict[str, Any]) -> None:
        state = self.state
        if kind == "plan_approved":
            has_started = any(worker.round for worker in state.workers())
            self.at_rest = data["base"] | (self.at_rest if has_started else {})
            self.unsorted |= set() if data.pop("with_authors", False) or has_started else {PROJECT}
        elif kind == "isolated" and not data.get("content"):
            self.unsorted.add(f"{data['task']}-{len(state.progress(data['task']).attempts)}")
        elif kind == "files_changed":
            self.unsorted.discard(data["place"])
        elif kind == "merged" or (kind == "spawned" and state.team["roles"][data["role"]]["writes"]):
            self.is_writing = True
        elif kind == "checked":
            self.outputs.update(data.pop("leftovers", ()))
        elif kind == "reclaimed":
            self.outputs.difference_update(data["paths"])
            self.written.update([] if data["worktrees"] else data["paths"])
        elif kind == "looked":
            self.written.update(data.get("written") or ())
            self.at_rest, self.is_writing = data["trees"], self.is_writing and data.get("written") is None
        elif kind == "joined":
            self.written.update(data.get("moved", ()) if self.is_writing else ())
            self.at_rest, self.is_writing = data["evidence"]["trees"], False

    def authors(self, place: str, folder: Path) -> list[Record]:
        """By the rule of 0.1.0: a file is the team's if a writer owned it, and it changed while one was at work."""
        state, files = self.state, self.state.tree.places[place]
        assert state.plan.approved
        space = Workspace(
            folder.parents[2], list(files.base), state.team["caches"], files.folders, run_folder=folder
        )
        rested = space.differences(files.base, self.at_rest) if place == PROJECT else {}
        now = space.differences(files.base, space.snapshot()) if place or self.is_writing else rested
        writers = [w.task for w in state.workers() if state.writes(w) and place in (PROJECT, w.name)]
        owned, records = state.owned(expand(state.team, state.plan.approved)), []
        for path, (before, version) in {**rested, **now}.items():
            is_new = rested.get(path) != now.get(path)
            if is_new and state.outcome and os.path.lexists(space.file(path)):
                is_new = space.file(path).lstat().st_ctime < state.ended_at
            version = version if is_new else rested.get(path, (before, before))[1]
            is_work = (is_new or path in self.written) and (place != PROJECT or globs.covers(owned, path))
            found = authorship.known(Files(), path)
            found["version"] = version
            if writers and is_work and path not in self.outputs:
                found["work"] = Work(task=writers[-1], before=before, after=version, named=True, mixed=False)
            else:
                found["other"] = CHECKS if path in self.outputs else OUTSIDE
            if version != before:
                records.append(found)
        return records

    def keep_gate_shown(self) -> None:
        """A gate's key is made in another way now. The user has seen this gate, so their answer still counts.

        It does not if they have edited a file of the team's, since that edit was shown as left out of the commit.
        """
        state, files = self.state, self.state.tree.files
        gate = next_step(state, expand(state.team, state.plan.latest)).gate if state.plan.latest else None
        is_unedited = all(files.seen[path] == work["after"] for path, work in files.work.items())
        if gate and state.user.shown and is_unedited:
            shown = next(row for row in reversed(self.rows) if row.kind == "gate_shown")
            shown.data["key"] = gate.key


def _evidence(state: State, old: dict[str, Any]) -> dict[str, Any]:
    """Old evidence has no base commit, so the next look finds a new candidate, and checks it before any commit."""
    unknown = {"old": state.tree.base, "key": "", "needs": [], "not_tried_alone": [], "tangled": []}
    evidence = {**unknown, **old, "candidate": {"base": {}, "trees": old["trees"]}}
    return {"evidence": evidence, "subject": candidate.subject(state)}


def _results(data: dict[str, Any]) -> list[dict[str, Any]]:
    several = data.get("evidence", data).get("results") or {}
    found = (data.get("result"), data.get("setup_failure"), *several.values())
    return [one for one in found if one and "exit" in one]
