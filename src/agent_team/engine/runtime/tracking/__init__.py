"""Finding who changed each file.

A *look* compares the files on disk with the last look, and records the changes. One is taken before and after each
call that may write, so that a change can be attributed to the call during which it happened.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import authorship, events
from agent_team.engine.core.authorship import Call, Seen
from agent_team.engine.core.trees import CHECKS, PROJECT, TARGET, Files, Record, Trees, Version, Work
from agent_team.engine.git import commits, merging, objects, scanning, snapshots
from agent_team.engine.git.scanning import TICK_SECONDS
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers, hidden, ignored_data
from agent_team.engine.store import open_calls
from agent_team.engine.store.open_calls import OpenCall

# How long after a call's end its hook may start, on a busy machine.
LAG_SECONDS = 5
# An untracked file that is not the team's, such as a log, is no longer copied at each look once it is this large.
LARGE_BYTES = 200_000


def look(
    run: Run,
    place: str = PROJECT,
    author: Call | None = None,
    finished: Collection[OpenCall] = (),
    also: Collection[str] = (),
) -> list[Record]:
    """Record what has changed since the last look. The files in `also` are read even if git would skip them.

    The `finished` calls are closed here, and what changed during them is attributed to `author`.
    """
    if place not in run.state.tree.places:
        return []
    with _turn(run):
        space, over = run.workspace(place), {call["id"] for call in finished}
        # In this order, so that a call which begins during the scan is known.
        found = _scan(run, place, space, also)
        running = [call for call in callers.running(run, place) if call["id"] not in over]
        elsewhere = _recorded_elsewhere(run, space, running)
        now = {path: version for path, version in found.items() if path not in elsewhere}
        calls = [*([author] if author else []), *callers.commands(run, space, running)]
        records = _record(run, place, now, calls)
        if author and author.owns:
            hidden.note_left_out(run, space, author)
        for call in finished:
            open_calls.end(str(run.project), call)
    return records


def look_at_heads(run: Run) -> None:
    """The user may commit, pull or switch branches at any time, which gives the candidate another base."""
    space, heads = run.workspace(), run.state.tree.heads
    now = {label: git.commit_id(space.home(label), "HEAD") for label in space.labels}
    under_way = next(filter(None, (commits.under_way(space.home(label)) for label in space.labels)), "")
    branch = commits.branch(run.project)
    if (now, branch, under_way) != (heads.now, heads.branch, heads.under_way):
        run.record(events.HeadMoved(commits=now, branch=branch, under_way=under_way))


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
    logs = {*files.others}.difference(files.tracked, files.work, files.included, also)
    too_large = {path for path in logs if snapshots.size(space.file(path)) > LARGE_BYTES} | space.too_large
    wanted = {*differing, *files.seen, *files.included, *also}
    return scanning.read(space, files.base, indexes, wanted - too_large)


def _indexes(run: Run, place: str) -> Path:
    return run.folder / "indexes" / (place or "project")


def _recorded_elsewhere(run: Run, space: Workspace, running: list[OpenCall]) -> set[str]:
    """A merge records its own files, and so does the hook that is about to follow an edit."""
    merge = run.state.tree.merging
    edited = (space.path_of(call["paths"][0]) for call in running if call["kind"] == "edit")
    just_edited = {path for path in edited if path and space.changed_at(path) > time.time() - LAG_SECONDS}
    return just_edited | {write["path"] for write in (merge["writes"] if merge else [])}


def _record(run: Run, place: str, now: Mapping[str, Version], calls: Sequence[Call]) -> list[Record]:
    space, files = run.workspace(place), run.state.tree.places[place]
    # What checks and other plugins write in the project, they write in a worktree too.
    files = files.replace(others=run.state.tree.files.others | files.others)
    last = last_seen(space, files, now)
    paths = [path for path, version in now.items() if version != last[path]]
    unnamed = [path for path in paths if not any(call.names(path) for call in calls)]
    untracked = _untracked(run, place, unnamed)
    is_building = any(map(run.state.writes, run.state.live()))
    records, overwritten, merge = [], {}, partial(merging.cleanly, space)
    for path in paths:
        change = Seen(
            path, last[path], now[path], space.changed_at(path, not last[path]), path not in untracked
        )
        call = authorship.author(change, calls)
        if path in unnamed and path in files.work and (call.by == CHECKS if call else is_building):
            change = change._replace(rewrites_work=_rewrites(space, files.work[path], change))
        records.append(authorship.record(files, change, call, merge, run.state.team["protected"]))
        if change.rewrites_work or (call and call.names(path) and path in files.others):
            # Either version may hold an edit of the user's that no snapshot has.
            overwritten[path] = change.new if change.rewrites_work else change.old
    if records:
        space.keep_files(run.id, overwritten)
        if place == PROJECT:
            _keep_put_back(run, records)
        run.record(events.FilesChanged(place=place, records=records))
    return records


def _rewrites(space: Workspace, work: Work, change: Seen) -> bool:
    """Whether a change replaces lines of the team's, as a formatter does, and so cannot outlast an `undo`."""
    if merging.cleanly(space, change.path, change.old, change.new, work["before"]) is not None:
        return False
    old, new = (objects.content(space.repo_of(change.path), side).splitlines() for side in change[1:3])
    remaining = iter(new)
    return not all(line in remaining for line in old)  # lines that were only added can stay


def last_seen(space: Workspace, files: Files, paths: Collection[str]) -> dict[str, Version]:
    unchanged = space.versions(files.base, [path for path in paths if path not in files.seen])
    return {path: files.seen[path] if path in files.seen else unchanged[path] for path in paths}


def _keep_put_back(run: Run, records: list[Record]) -> None:
    """A stray change may hold an edit that the user made during the command, so putting it back keeps a copy."""
    space, files = run.workspace(), run.state.tree.files
    mended = (one["path"] for one in records if not (one["stray"] or one["unclaimed"] or one["work"]))
    replaced = {path: files.seen[path] for path in mended if path in files.strays or path in files.unclaimed}
    for label, ref in space.keep_files(run.id, replaced, "put-back-").items():
        run.record(events.PutBack(paths=list(space.names(label, replaced).values()), ref=ref))


def _untracked(run: Run, place: str, paths: list[str]) -> set[str]:
    """The paths that are in neither HEAD nor the HEAD of the last look. A pull may just have removed a file."""
    space, earlier = run.workspace(place), run.state.tree.heads.now
    top = space.top if place == TARGET else space.home
    for commits_by_label in ({}, earlier):
        if paths:
            heads = {
                label: git.tree_of(top(label), commits_by_label.get(label, "HEAD")) for label in space.labels
            }
            paths = [path for path, version in space.versions(heads, paths).items() if not version]
    return set(paths)


def written_for_the_user(run: Run, file: Path) -> None:
    """Record a change that the user asked the engine for, so that no agent whose command runs is asked about it."""
    with _turn(run):
        space = run.workspace()
        path = space.path_of(str(file))
        if PROJECT in run.state.tree.places and path and not space.is_ignored(path):
            _record(run, PROJECT, _read(run, PROJECT, [path]), [])


def edited(run: Run, call: OpenCall) -> None:
    """Record an edit as its caller's. If the file had changed since the last look, that is recorded as another's."""
    place = callers.place_of(run, call["key"])
    with _turn(run):
        space = run.workspace(place)
        if place in run.state.tree.places and (path := space.path_of(call["paths"][0])):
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
    """The file's version just before the edit, from the copy that the guard took."""
    copy, (label, name) = open_calls.saved(str(run.project), call, "before"), space.locate(path)
    if not os.path.exists(copy):
        return ""
    top, mode = space.checkout(label), last[:6] if last.startswith("100") else "100644"
    version = f"{mode} {git.run(top, 'hash-object', '-w', f'--path={name}', copy)}"
    # Git leaves the line endings alone in a file that it holds with CRLF, but `hash-object` does not know that.
    if version != last and b"\r\n" in objects.content(top, last):
        return f"{mode} {git.run(top, 'hash-object', '-w', '--no-filters', copy)}"
    return version


def catch_up(run: Run, key: str) -> None:
    """Look before an agent's next command, or when it stops. Its calls that no hook closed are closed now."""
    place, project = callers.place_of(run, key), str(run.project)
    over = [
        call for call in open_calls.listed(project) if call["key"] == key and call["kind"] != "background"
    ]
    command = next((call for call in reversed(over) if call["kind"] != "edit"), None)
    author = callers.as_call(run, run.workspace(place), command, doubtful=True) if command else None
    look(run, place, author, over)
    for call in over:  # before gate A there is no look to end them
        open_calls.end(project, call)


@contextlib.contextmanager
def checking(run: Run, place: str, named: Sequence[str] = ()) -> Iterator[None]:
    """Wraps a command that the engine runs just after a look. Its changes to `named` become the team's work."""
    ignored_data.watch(run)
    call = open_calls.begin(str(run.project), os.urandom(4).hex(), "", "check", place=place, pid=os.getpid())
    try:
        yield
        ignored_data.watch(run, call)
        look(run, place, Call(CHECKS, named=named, since=call["at"] - TICK_SECONDS), [call])
    finally:
        open_calls.end(str(run.project), call)


def as_seen(run: Run, place: str = PROJECT) -> Trees:
    """A place at the last look, with everybody's changes."""
    files = run.state.tree.places[place]
    return run.workspace(place).with_versions(files.base, files.seen)
