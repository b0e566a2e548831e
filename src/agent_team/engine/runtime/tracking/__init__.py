"""Looking at a tree before and after each call that may write, so that every change gets its author."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agent_team.engine import git
from agent_team.engine.core import authorship, events
from agent_team.engine.core.authorship import Call, Seen
from agent_team.engine.core.trees import CHECKS, PROJECT, TARGET, Files, Record, Trees, Version
from agent_team.engine.git import merging, objects, scanning, snapshots
from agent_team.engine.git.scanning import TICK_SECONDS
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import upgrade
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers, hidden
from agent_team.engine.store import open_calls

if TYPE_CHECKING:
    from agent_team.engine.store.open_calls import OpenCall

# From a call's end to its hook's first reading of the clock, on a busy machine.
LAG_SECONDS = 5
# Of a file that is known to be a log, no more copies go into the repository once it is this large.
LOG_BYTES = 200_000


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
    with _turn(run):
        upgrade.sort_changes(run, place)
        space, over = run.workspace(place), {call["id"] for call in leaving}
        # In this order, so that a call which begins during the scan is known.
        found = _scan(run, place, space, also)
        running = [call for call in callers.running(run, place) if call["id"] not in over]
        elsewhere = _recorded_elsewhere(run, space, running)
        now = {path: version for path, version in found.items() if path not in elsewhere}
        calls = [*([ending] if ending else []), *callers.commands(run, space, running)]
        records = _record(run, place, now, calls, _written_again(space, run.state.tree.places[place], ending))
        if ending and ending.owns:
            hidden.note_left_out(run, space, ending)
        for call in leaving:
            open_calls.end(str(run.project), call)
    return records


@contextlib.contextmanager
def _turn(run: Run) -> Iterator[None]:
    with run.turn("look"):
        run.refresh()
        run.cache_state()
        yield


def on_disk(run: Run, place: str, paths: Collection[str]) -> dict[str, Version]:
    """Just these files as they are now. Nothing is recorded."""
    with _turn(run):
        return _read(run, place, paths)


def _read(run: Run, place: str, paths: Collection[str]) -> dict[str, Version]:
    base = run.state.tree.places[place].base
    return scanning.read(run.workspace(place), base, _indexes(run, place), paths)


def _scan(run: Run, place: str, space: Workspace, also: Collection[str] = ()) -> dict[str, Version]:
    """All files that may differ from the last look, as they are now."""
    files, indexes = run.state.tree.places[place], _indexes(run, place)
    differing = scanning.differing(space, files.base, indexes, {} if place else run.state.tree.untracked)
    logs = (path for path, other in files.others.items() if other["is_log"])
    too_large = {path for path in logs if snapshots.size(space.file(path)) > LOG_BYTES} | space.too_large
    return scanning.read(space, files.base, indexes, {*differing, *files.seen, *also} - too_large)


def _indexes(run: Run, place: str) -> Path:
    return run.folder / "indexes" / (place or "project")


def _recorded_elsewhere(run: Run, space: Workspace, running: list[OpenCall]) -> set[str]:
    """A merge records its own files, and so does the hook that is about to follow an edit."""
    merge = run.state.tree.merging
    edited = (space.path_of(call["paths"][0]) for call in running if call["kind"] == "edit")
    just_edited = {path for path in edited if path and space.changed_at(path) > time.time() - LAG_SECONDS}
    return just_edited | {write["path"] for write in (merge["writes"] if merge else [])}


def _written_again(space: Workspace, files: Files, ending: Call | None) -> list[str]:
    """What a check has written a second time is known by its time, even if it reads the same."""
    if not ending or ending.by != CHECKS:
        return []
    once = (path for path, other in files.others.items() if other["under_check"] and other["by"] != CHECKS)
    return [path for path in once if files.seen[path] and space.changed_at(path) >= ending.since]


def _record(
    run: Run, place: str, now: Mapping[str, Version], calls: Sequence[Call], touched: Collection[str] = ()
) -> list[Record]:
    space, files = run.workspace(place), run.state.tree.places[place]
    # What checks write in the project, they write in a worktree too.
    outputs = {path: other for path, other in run.state.tree.files.others.items() if other["by"] == CHECKS}
    files = files.replace(others=outputs | files.others)
    last = last_seen(space, files, now)
    paths = [path for path, version in now.items() if version != last[path] or path in touched]
    untracked = _untracked(
        space, place, [path for path in paths if path in files.others or path in files.work]
    )
    records, overwritten, merge = [], {}, partial(merging.cleanly, space)
    for path in paths:
        old, is_untracked = last[path], path in untracked
        is_appended = is_untracked and _is_appended(space, path, old)
        change = Seen(path, old, now[path], space.changed_at(path, not old), is_untracked, is_appended)
        call, other = authorship.author(change, calls), files.others.get(path)
        records.append(authorship.record(files, change, call, merge, run.state.team["protected"]))
        if call and other and other["by"] != CHECKS and records[-1]["matters"]:
            overwritten[path] = old  # it may hold an edit of the user's that no snapshot has
    if records:
        space.keep_files(run.id, overwritten)
        if place == PROJECT:
            _keep_put_back(run, records)
        run.record(events.FilesChanged(place=place, records=records))
    return records


def last_seen(space: Workspace, files: Files, paths: Collection[str]) -> dict[str, Version]:
    unchanged = space.versions(files.base, [path for path in paths if path not in files.seen])
    return {path: files.seen[path] if path in files.seen else unchanged[path] for path in paths}


def _keep_put_back(run: Run, records: list[Record]) -> None:
    """A stray change may hold an edit that the user made during the command, so putting it back keeps a copy."""
    space, files = run.workspace(), run.state.tree.files
    mended = (record["path"] for record in records if record["matters"] and not record["stray"])
    replaced = {path: files.seen[path] for path in mended if path in files.strays and files.seen[path]}
    for label, ref in space.keep_files(run.id, replaced, "put-back-").items():
        run.record(events.PutBack(paths=list(space.names(label, replaced).values()), ref=ref))


def _untracked(space: Workspace, place: str, paths: list[str]) -> set[str]:
    """Those that are not in the user's last commit, or in the branch under review."""
    if not paths:
        return set()
    top = space.top if place == TARGET else space.home
    heads = {label: git.tree_of(top(label), "HEAD") for label in space.labels}
    return {path for path, version in space.versions(heads, paths).items() if not version}


def _is_appended(space: Workspace, path: str, old: Version) -> bool:
    file = space.file(path)
    if not (old.startswith("100") and file.is_file()):
        return False
    return file.read_bytes().startswith(objects.content(space.home_of(path), old))


def edited(run: Run, call: OpenCall) -> None:
    """After an edit. What the file held just before it may be news too, and is not the caller's."""
    place = callers.place_of(run, call["key"])
    with _turn(run):
        space = run.workspace(place)
        if place in run.state.tree.places and (path := space.path_of(call["paths"][0])):
            upgrade.sort_changes(run, place, but=path)
            files = run.state.tree.places[place]
            last = last_seen(space, files, [path])[path]
            if last or path in files.seen or not space.is_ignored(path):
                now = _read(run, place, [path])
                before = _before_edit(run, space, call, path, last)
                others = (other for other in callers.running(run, place) if other["key"] != call["key"])
                if before != last:
                    _record(run, place, {path: before}, callers.commands(run, space, others))
                _record(run, place, now, [callers.as_call(run, space, call)._replace(since=0)])
        open_calls.end(str(run.project), call)


def _before_edit(run: Run, space: Workspace, call: OpenCall, path: str, last: Version) -> Version:
    """The copy that the guard took."""
    copy, (label, name) = open_calls.saved(str(run.project), call, "before"), space.locate(path)
    if not os.path.exists(copy):
        return ""
    top, mode = space.top(label), last[:6] if last.startswith("100") else "100644"
    version = f"{mode} {git.run(top, 'hash-object', '-w', f'--path={name}', copy)}"
    # Git leaves the line endings alone in a file that it holds with CRLF, but `hash-object` does not know that.
    if version != last and b"\r\n" in objects.content(top, last):
        return f"{mode} {git.run(top, 'hash-object', '-w', '--no-filters', copy)}"
    return version


def catch_up(run: Run, key: str) -> None:
    """Look before an agent's next command, or when it stops. A call of its that never ended is over now."""
    place, project = callers.place_of(run, key), str(run.project)
    over = [
        call for call in open_calls.listed(project) if call["key"] == key and call["kind"] != "background"
    ]
    command = next((call for call in reversed(over) if call["kind"] != "edit"), None)
    look(
        run,
        place,
        callers.as_call(run, run.workspace(place), command, doubtful=True) if command else None,
        over,
    )
    for call in over:  # before gate A there is no look to end them
        open_calls.end(project, call)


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
    logs = {path for path, other in files.others.items() if other["is_log"]}
    others = {
        path: version for path, version in files.seen.items() if path not in logs and path not in files.work
    }

    def tree(side: Literal["before", "after"]) -> Trees:
        versions = others | {path: work[side] for path, work in files.work.items()}
        made = space.with_versions(files.base, versions)
        return made if made == files.base else space.keep(run.id, made)

    return tree("before"), tree("after")
