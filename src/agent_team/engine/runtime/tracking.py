"""Looking at a tree before and after each call that may write, so that every change gets its author."""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.engine import git
from agent_team.engine.core import authorship, events
from agent_team.engine.core.authorship import Call, Seen
from agent_team.engine.core.trees import CHECKS, LEAD, PROJECT, Record, Trees, Version
from agent_team.engine.git import merging, scanning, snapshots
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import upgrade
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import open_calls

if TYPE_CHECKING:
    from agent_team.engine.store.open_calls import OpenCall

# The clock that stamps files runs up to a tick behind the real one.
TICK_SECONDS = 0.02


def place_of(run: Run, key: str) -> str:
    """Where an agent works."""
    worker = run.state.known_as(key)
    return worker.name if worker and worker.worktree.places else run.state.tree.shown


def look(
    run: Run,
    place: str = PROJECT,
    ending: Call | None = None,
    leaving: Collection[OpenCall] = (),
    also: Collection[str] = (),
) -> list[Record]:
    """Record what has changed since the last look. `leaving` are over, and `ending` stands for them."""
    if place not in run.state.tree.places:
        return []
    with run.turn("look"):
        run.refresh()
        upgrade.sort_changes(run, place)
        space, files, over = (
            run.workspace(place),
            run.state.tree.places[place],
            {call["id"] for call in leaving},
        )
        running = [call for call in _running(run, place) if call["id"] not in over]
        # An edit's own hook, and a merge, record their files themselves.
        busy = {space.path_of(call["paths"][0]) for call in running if call["kind"] == "edit"}
        busy |= (
            {write["path"] for write in run.state.tree.merging["writes"]} if run.state.tree.merging else set()
        )
        now = {path: version for path, version in on_disk(run, place, also).items() if path not in busy}
        calls = [ending] if ending else []
        calls += [as_call(run, space, call) for call in running if call["kind"] != "edit"]
        # Output that a check wrote again is known by its time, even if it reads the same.
        since = ending.since if ending and ending.by == CHECKS else math.inf
        again = [p for p, other in files.others.items() if other["under_check"] and other["by"] != CHECKS]
        records = _record(
            run, place, now, calls, [p for p in again if now.get(p) and _time(space, p) >= since]
        )
        for call in leaving:
            open_calls.end(str(run.project), call)
    return records


def on_disk(run: Run, place: str, also: Collection[str] = (), only: bool = False) -> dict[str, Version]:
    """The caller has the `look` turn."""
    state, space = run.state, run.workspace(place)
    files = state.tree.places[place]
    logs = [] if only else [path for path, other in files.others.items() if other["is_log"]]
    known, ignored = also if only else {*files.seen, *also}, {} if place else state.tree.untracked
    return scanning.scan(
        space, files.base, run.folder / "indexes" / (place or "project"), known, logs, ignored, only
    )


def _running(run: Run, place: str) -> Iterator[OpenCall]:
    live = {worker.key for worker in run.state.live()}
    for call in open_calls.listed(str(run.project)):
        worker = run.state.known_as(call["key"])
        is_over = (
            not _is_alive(call["pid"])
            if call["kind"] == "check"
            else worker and call["key"] not in live and not call.get("lead")
        )
        if is_over and call["kind"] != "command":
            open_calls.end(str(run.project), call)
        elif not is_over and call.get("place", place_of(run, call["key"])) == place:
            yield call


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def as_call(run: Run, space: Workspace, call: OpenCall, since: float = 0, doubtful: bool = False) -> Call:
    worker = run.state.known_as(call["key"]) if not call.get("lead") else None
    task = run.tasks.get(worker.task) if worker else None
    return Call(
        by=CHECKS if call["kind"] == "check" else worker.task if worker else LEAD,
        owns=run.state.owns(task) if task and task.role["writes"] else [],
        named=[path for path in map(space.path_of, call["paths"]) if path and path != "."],
        since=max(call["at"] - TICK_SECONDS, since),
        doubtful=doubtful,
    )


def _record(
    run: Run, place: str, now: Mapping[str, Version], calls: Sequence[Call], touched: Collection[str] = ()
) -> list[Record]:
    space, files = run.workspace(place), run.state.tree.places[place]
    last = {**space.versions(files.base, [path for path in now if path not in files.seen]), **files.seen}
    paths = [path for path, version in now.items() if version != last[path] or path in touched]
    repeated = [path for path in paths if path in files.others or path in files.work]
    untracked, records = _untracked(space, repeated), []
    for path in paths:
        is_appended = path in untracked and _is_appended(space, path, last[path])
        change = Seen(
            path, last[path], now[path], _time(space, path, not last[path]), path in untracked, is_appended
        )
        call, merge = authorship.author(change, calls), partial(merging.cleanly, space)
        records.append(authorship.record(files, change, call, merge, run.state.team["protected"]))
    if records:
        _keep_replaced(run, place, records)
        run.record(events.FilesChanged(place=place, records=records))
    return records


def _keep_replaced(run: Run, place: str, records: list[Record]) -> None:
    """A stray change may hold an edit that the user made during the command, so putting it back keeps a copy."""
    space, files = run.workspace(place), run.state.tree.places[place]
    gone = (r["path"] for r in records if not r["stray"] and r["matters"] and r["path"] in files.strays)
    replaced = {path: files.seen[path] for path in gone if files.seen[path] and not place}
    for label in space.labels:
        if names := space.names(label, replaced):
            tree = snapshots.tree_with(
                space.home(label), None, {name: replaced[p] for name, p in names.items()}
            )
            ref = snapshots.ref(run.id, f"put-back-{tree[:8]}")
            git.run(space.home(label), "update-ref", ref, tree)
            run.record(events.PutBack(paths=list(names.values()), ref=ref))


def _untracked(space: Workspace, paths: list[str]) -> set[str]:
    """Those that are not in the user's last commit."""
    if not paths:
        return set()
    heads = {label: git.tree_of(space.home(label), "HEAD") for label in space.labels}
    return {path for path, version in space.versions(heads, paths).items() if not version}


def _is_appended(space: Workspace, path: str, old: Version) -> bool:
    file = space.file(path)
    if not (old.startswith("100") and file.is_file()):
        return False
    return file.read_bytes().startswith(merging.content(space.home(space.locate(path)[0]), old))


def _time(space: Workspace, path: str, is_new: bool = False) -> float:
    """When a file last changed. Moving a folder leaves its files' times alone, and so does removing them."""
    label, name = space.locate(path)
    file, top = space.file(path), space.top(label)
    if not os.path.lexists(file):
        return next(folder for folder in file.parents if os.path.lexists(folder)).lstat().st_ctime
    folders = [(top / parent).lstat() for parent in Path(name).parents if parent.name]
    moved = (folder.st_ctime for folder in folders if is_new or folder.st_ctime != folder.st_mtime)
    return max([file.lstat().st_ctime, *moved])


def edited(run: Run, call: OpenCall) -> list[Record]:
    """After an edit. What the file held just before it may be news too, and is not the caller's."""
    place, project = place_of(run, call["key"]), str(run.project)
    with run.turn("look"):
        run.refresh()
        space, records = run.workspace(place), []
        if place in run.state.tree.places and (path := space.path_of(call["paths"][0])):
            upgrade.sort_changes(run, place, but=path)
            files, (label, name) = run.state.tree.places[place], space.locate(path)
            last = files.seen.get(path) or space.versions(files.base, [path])[path]
            if last or path in files.seen or not is_ignored(space, path):
                copy, now = open_calls.saved(project, call, "before"), on_disk(run, place, [path], only=True)
                blob = os.path.exists(copy) and git.run(
                    space.top(label), "hash-object", "-w", f"--path={name}", copy
                )
                before = f"{(now.get(path) or last or '100644')[:6]} {blob}" if blob else ""
                others = (
                    other
                    for other in _running(run, place)
                    if other["kind"] != "edit" and other["key"] != call["key"]
                )
                _record(run, place, {path: before}, [as_call(run, space, other) for other in others])
                records = _record(run, place, now, [as_call(run, space, call)._replace(since=0)])
        open_calls.end(project, call)
    return records


def is_ignored(space: Workspace, path: str) -> bool:
    label, name = space.locate(path)
    return (
        git.call(space.top(label), "--no-literal-pathspecs", "check-ignore", "-q", "--", name).returncode == 0
    )


def settle(run: Run, key: str) -> None:
    """Look before an agent's next command, or when it stops. A call of its that never ended is over now."""
    place = place_of(run, key)
    calls = [call for call in open_calls.listed(str(run.project)) if call["key"] == key]
    over = [call for call in calls if call["kind"] != "background"]
    command = next((call for call in reversed(over) if call["kind"] != "edit"), None)
    space = run.workspace(place)
    look(run, place, as_call(run, space, command, doubtful=True) if command else None, over)
    for call in over:
        open_calls.end(str(run.project), call)


@contextlib.contextmanager
def checking(run: Run, place: str) -> Iterator[None]:
    """Around one of the plan's own commands. The caller has just looked."""
    call = open_calls.begin(str(run.project), os.urandom(4).hex(), "", "check", place=place, pid=os.getpid())
    try:
        yield
        look(run, place, Call(CHECKS, since=call["at"] - TICK_SECONDS), [call])
    finally:
        open_calls.end(str(run.project), call)


def note_activity(run: Run) -> None:
    """A writer's call may change what git ignores, so no check's result from before it stands for one after."""
    (run.folder / ".acted").write_text(str(time.time()))


def activity(run: Run) -> str:
    return (run.folder / ".acted").read_text() if (run.folder / ".acted").exists() else ""


def trees(run: Run, place: str = PROJECT) -> tuple[Trees, Trees]:
    """The place without the team's work, and with it. Both hold all that others changed, but for logs."""
    space, files = run.workspace(place), run.state.tree.places[place]
    noise = {path for path, other in files.others.items() if other["is_log"]}
    new = {p: version for p, version in files.seen.items() if p not in noise}
    with_work = space.with_versions(
        files.base, new | {path: work["after"] for path, work in files.work.items()}
    )
    without = space.with_versions(with_work, {path: work["before"] for path, work in files.work.items()})
    return space.keep(run.id, without), space.keep(run.id, with_work)
