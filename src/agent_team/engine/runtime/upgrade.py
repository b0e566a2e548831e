"""Runs that 0.1.0 began. It recorded no authors, so what changed until now is sorted once, by its rule."""

from __future__ import annotations

import os

from agent_team.engine.core import authorship, events, globs
from agent_team.engine.core.trees import CHECKS, OUTSIDE, PROJECT, Other, Record, Work
from agent_team.engine.runtime.run import Run


def sort_changes(run: Run, place: str, but: str = "") -> None:
    state, space = run.state, run.workspace(place)
    files, earlier = state.tree.places[place], state.tree.earlier
    if not files.unsorted:
        return
    rested = space.differences(files.base, earlier.rest) if place == PROJECT else {}
    now = space.differences(files.base, space.snapshot()) if place != PROJECT or earlier.writing else rested
    writers = [
        worker for worker in state.workers() if state.writes(worker) and place in (PROJECT, worker.name)
    ]
    records = []
    for path, (before, version) in {**rested, **now}.items():
        is_new = path != but and rested.get(path) != now.get(path)
        if is_new and state.outcome and os.path.lexists(space.file(path)):
            is_new = space.file(path).lstat().st_ctime < state.ended_at
        if not is_new:
            version = rested.get(path, (before, before))[1]
        is_owned = place != PROJECT or globs.covers(state.owned(run.graph), path)
        is_work = is_owned if is_new else authorship.is_earlier_work(state, run.graph, path)
        work, by = None, CHECKS if path in earlier.check_outputs else OUTSIDE
        if writers and is_work and by != CHECKS and version != before:
            work = Work(
                task=writers[-1].task, before=before, after=version, named=True, generated=False, mixed=False
            )
        other = None if work else Other(by=by, times=1, under_check=by == CHECKS, is_log=by == CHECKS)
        if version != before:
            records.append(
                Record(path=path, version=version, work=work, other=other, stray=None, matters=is_new)
            )
    run.record(events.FilesChanged(place=place, records=records))
