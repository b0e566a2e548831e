"""Listing, and then removing, what finished runs left behind."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.proof import copies
from agent_team.engine.runtime.run import Run, folders
from agent_team.engine.runtime.workers import worktrees
from agent_team.engine.store import paths
from agent_team.engine.store.migration_refs import move_refs
from agent_team.errors import TeamError
from agent_team.housekeeping import closing, leftover_worktrees, processes, snapshot_stores, task_lists
from agent_team.housekeeping.removable import Removable
from agent_team.resources import command
from agent_team.views import layout, lookup

# A run's folder and snapshots are what `report` and `undo` work from, so they stay for a while.
DAYS = 7


def survey(project: Path, days: float = DAYS) -> list[Removable]:
    """All that runs have left, in the order in which it is to be removed."""
    move_refs(project)
    trash = Path(paths.trash(str(project))).glob("*")
    found = [
        Removable("an earlier cleanup", "folder", str(path), partial(shutil.rmtree, path)) for path in trash
    ]
    for folder in reversed(folders(project)):
        try:
            run = lookup.load(folder)
            with lookup.reading(run):
                found += list(_of_run(run, days))
        except TeamError:
            why = f"it cannot be read, as `{command()} status {folder.name}` shows; delete it by hand"
            found.append(Removable(folder.name, "run", str(folder), why_kept=why))
    return [*found, *snapshot_stores.without_a_run(project, days)]


def _of_run(run: Run, days: float) -> Iterator[Removable]:
    def kept(why: str) -> Removable:
        return Removable(run.id, "run", str(run.folder), why_kept=why)

    is_marked = paths.open_run(str(run.project)) == str(run.folder)
    if not run.is_native:
        yield kept("it was copied or moved, so what it names is not trusted; delete it by hand")
    elif not run.state.outcome:
        why = "it is open; /agent-team abort ends it" if is_marked else "it never ended; delete it by hand"
        yield kept(why)
    else:
        yield from processes.find(run)
        if is_marked:
            yield Removable(run.id, "marker", "it keeps the hooks running", partial(closing.close, run))
        yield from task_lists.find(run)
        for copy in copies.existing(run.folder):
            yield Removable(run.id, "copy", str(copy), partial(copies.discard, run.folder))
        trees = list(leftover_worktrees.find(run))
        yield from trees
        if why := _why_kept(run, days, trees):
            yield kept(why)
        else:
            discard = partial(worktrees.discard, run.project, run.folder)
            yield from snapshot_stores.of_run(run, Removable(run.id, "run", str(run.folder), discard))


def _why_kept(run: Run, days: float, trees: list[Removable]) -> str:
    age = time.time() - run.state.ended_at
    if age < days * 86400:
        return f"it ended {text.duration(age)} ago, and `report` and `undo` need it; see --older-than"
    if any(tree.why_kept for tree in trees):
        return "a worktree of it is kept"
    if lookup.own_events(run)[0][2] != "opened":
        return "it started over after a move, and may hold work from before; delete it by hand"
    # A worker's hook can die between making a worktree and recording it.
    known = {Path(tree.what).parent for tree in trees}
    if any(path.parents[1] not in known for path in run.folder.glob("trees/*/*/.git")):
        return "its trees/ holds a checkout that the ledger does not know; look at it, then delete it by hand"
    if os.path.lexists(run.document_file):
        return f"its result, {run.document_file.name}, is nowhere else; move that out first"
    return ""


def carry_out(found: list[Removable]) -> list[tuple[Removable, str]]:
    """Returns the failures. After one, the rest of that run stays, so that the next cleanup finds it again."""
    failures: list[tuple[Removable, str]] = []
    for item in found:
        if item.remove and any(failed.run == item.run for failed, _ in failures):
            failures.append((item, "left for the next cleanup"))
        elif item.remove:
            try:
                item.remove()
            except (OSError, TeamError) as error:
                failures.append((item, str(error)))
    return failures


def listing(heading: str, items: list[tuple[Removable, str]], most: int | None = None) -> list[str]:
    lines = []
    for item, note in items:
        what = "its folder" if item.kind == "run" else f"{item.kind}: {item.what}"
        lines.append(text.line(f"{item.run}, {what}" + (f" ({note})" if note else ""), most and 300))
    return [heading, *(f"  {line}" for line in layout.capped(lines, most))] if lines else []


def preview(found: list[Removable], go_ahead: str, most: int | None = None) -> str:
    going = listing("To remove:", [(item, "") for item in found if item.remove], most)
    ending = f"Nothing has been removed yet. To go ahead: {go_ahead}" if going else "Nothing to clean up."
    return "\n".join([*kept(found, most), *going, ending])


def kept(found: list[Removable], most: int | None = None) -> list[str]:
    return listing("Kept:", [(item, item.why_kept) for item in found if not item.remove], most)
