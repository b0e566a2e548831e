"""The user's ignored data, such as `.env` or a local database, of which git has no copy.

It is set aside at gate A. What an agent's command removes is put back at once. What a command overwrites is
recorded, for gate B and `undo`. A change at any other time is the user's, and only renews the copy.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core import events, globs, text
from agent_team.engine.core.trees import Overwritten, Version
from agent_team.engine.git import objects, snapshots, stores
from agent_team.engine.git.backups import Backup
from agent_team.engine.git.scanning import TICK_SECONDS
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import ignored, packages
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import open_calls, paths
from agent_team.engine.store.open_calls import OpenCall

# The most files that are set aside. Git checks each of them before and after every command.
MOST_FILES = 20_000
# The client writes its settings there while a command waits for permission.
CLIENTS = ["**/.claude/", f"**/{paths.FOLDER}/"]
MOST_COMMANDS = 10


class Survey(NamedTuple):
    """Paths from the project. A folder ends in `/`, and stands for all in it."""

    covered: list[str]
    past_limit: list[str]
    uncovered: list[str]  # those past the limit, and caches, packages and the like


def survey(run: Run, space: Workspace) -> Survey:
    """What would be set aside: the smallest files first, up to the limit."""
    groups = {entry: files for label in space.labels for entry, files in _data(run, space, label).items()}
    few = (path for files in groups.values() if len(files) <= MOST_FILES for path in files)
    by_size = sorted((snapshots.size(run.project / path), path) for path in few)
    covered, room = set(), run.state.team["limits"]["max_ignored_bytes"]
    for size, path in by_size[:MOST_FILES]:
        if (room := room - size) >= 0:
            covered.add(path)
    past_limit, others = [], []
    for entry, files in groups.items():
        left = [path for path in files if path not in covered or path.endswith("/")]
        if not files:
            others.append(entry)
        else:
            past_limit += [entry] if left == files else left
    return Survey(sorted(covered.difference(past_limit)), past_limit, past_limit + others)


def _data(run: Run, space: Workspace, label: str) -> dict[str, list[str]]:
    """Each file or folder that git ignores, with the files in it that no tool would make again."""
    top, team = space.home(label), run.state.team
    groups: dict[str, list[str]] = {entry: [] for entry in ignored.listed(top)}
    if groups:
        installed = [f"/{name}/" for name in packages.installed(top)]
        excludes = globs.git_excludes([*team["caches"], *team["build_output"], *installed, *CLIENTS])
        for name in git.fields(top, "ls-files", "-z", "--others", *excludes):
            entry = next((place for place in (*objects.parents(name), name) if place in groups), None)
            if entry and not name.endswith("/"):  # which is a repository, with a history of its own
                groups[entry].append(space.path(label, name))
    return {space.path(label, e.rstrip("/")) + "/" * e.endswith("/"): files for e, files in groups.items()}


def set_aside(run: Run, space: Workspace) -> None:
    found = survey(run, space)
    for label in space.labels:
        if names := space.names(label, found.covered):
            backup = _backup(run, space, label)
            backup.listing.parent.mkdir(exist_ok=True)
            backup.renew(names)
            stores.keep(space.repo(label), snapshots.ref(run.id, "ignored"), backup.tree())
    paths.write(paths.ignored_without_copy(str(run.folder)), git.joined(found.uncovered))


def watch(run: Run, ending: OpenCall | None = None, since: float = 0) -> list[str]:
    """Handle the changes to ignored data since the last call. Returns notes for the agent whose call is `ending`."""
    space, notes = run.workspace(), []
    for label in space.labels:
        if not (backup := _backup(run, space, label)).listing.exists():
            continue
        with run.turn("ignored-data"):
            if not (changed := backup.changed()):
                continue
            calls = [call for call in open_calls.listed(str(run.project)) if call["kind"] != "background"]
            by_caller, settled = {}, set()
            for name, version in changed.items():
                path = space.path(label, name)
                if ending and _may_have_changed(space, ending, path, since):
                    by_caller[name] = version
                elif any(_may_have_changed(space, call, path) for call in calls):
                    continue  # that call's own hook will see to it
                settled.add(name)
            # A file that grows or changes without end would fill the disk with copies, so it is given up.
            too_busy = backup.past_limit(settled, run.state.team["limits"]["max_ignored_bytes"])
            if ending and by_caller:
                notes += _mend(run, label, ending, by_caller, too_busy)
            backup.renew(settled - too_busy)
            if too_busy:
                backup.forget(too_busy)
                with open(paths.ignored_without_copy(str(run.folder)), "ab") as listing:
                    listing.write(git.joined([space.path(label, name) for name in too_busy]))
    return notes


def _mend(run: Run, label: str, call: OpenCall, before: dict[str, Version], too_busy: set[str]) -> list[str]:
    """Put back the files that a call removed, and record those that it overwrote."""
    run.refresh()
    space, known = run.workspace(), run.state.tree.overwritten
    backup = _backup(run, space, label)
    # No look precedes an edit, so the user's latest version is the one that the guard saved.
    if os.path.exists(saved := open_calls.saved(str(run.project), call, "before")):
        before = {name: version[:7] + backup.read_elsewhere(saved) for name, version in before.items()}
    # The user approved the plan's own commands, which may well clear a folder in order to fill it again.
    removed = [name for name in before if call["kind"] != "check" and ignored.is_free(backup.top, name)]
    if removed:
        backup.write({name: before.pop(name) for name in removed})
    now, overwritten = backup.read(before.keys() - too_busy), {}
    for name, version in before.items():
        path = space.path(label, name)
        if now.get(name) != version and (path in known or not _is_log(space, call, path, version)):
            overwritten[path] = Overwritten(before=version, after=now.get(name, ""))
    put_back = [space.path(label, name) for name in removed]
    if overwritten or put_back:
        run.record(events.IgnoredDataChanged(overwritten=overwritten, put_back=put_back))
    return _tell(run, put_back, [path for path in overwritten if path in run.state.tree.overwritten])


def _names(space: Workspace, call: OpenCall, path: str) -> bool:
    return str(space.file(path)) in call["paths"]


def _may_have_changed(space: Workspace, call: OpenCall, path: str, since: float = 0) -> bool:
    if call["kind"] == "edit":
        return _names(space, call, path)
    return bool(space.changed_at(path) >= max(since, call["at"] - TICK_SECONDS))


def _is_log(space: Workspace, call: OpenCall, path: str, before: Version) -> bool:
    """Whether the file has only grown at its end, under a call that does not name it. That loses nothing."""
    file = space.file(path)
    if _names(space, call, path) or file.is_symlink() or not os.access(file, os.R_OK) or not file.is_file():
        return False
    old = objects.content(space.repo_of(path), before)
    with file.open("rb") as now:
        return now.read(len(old)) == old


def _tell(run: Run, put_back: list[str], overwritten: list[str]) -> list[str]:
    notes = []
    if put_back:
        notes.append(
            f"{text.some(put_back, 20)} went missing during that command. It is the user's data, which git "
            "ignores, so it was put back. Leave it in place, and work on a copy in a temporary folder."
        )
    if overwritten:
        space, commands = run.workspace(), []
        for path in overwritten[:MOST_COMMANDS]:
            label, name = space.locate(path)
            before = run.state.tree.overwritten[path]["before"]
            commands.append(_backup(run, space, label).write_command(name, before))
        notes.append(
            f"{text.some(overwritten, 20)} changed during that call. It is the user's data, which git ignores, "
            "so they will be told. If you changed it and the work does not need that, run:\n"
            + text.fenced(" && ".join(commands))
        )
    return notes


def on_disk(run: Run) -> dict[str, Version | None]:
    """The overwritten files as they are now. None where something else, such as a folder, is in the way."""
    space, found = run.workspace(), dict[str, "Version | None"]()
    for label in space.labels:
        if names := space.names(label, run.state.tree.overwritten):
            backup = _backup(run, space, label)
            for name, now in backup.read(names).items():
                found[names[name]] = now if now or ignored.is_free(backup.top, name) else None
    return found


def restore(run: Run, files: Collection[str]) -> None:
    space = run.workspace()
    before = {path: run.state.tree.overwritten[path]["before"] for path in files}
    for label in space.labels:
        if wanted := space.by_name(label, before):
            _backup(run, space, label).write(wanted)


def _backup(run: Run, space: Workspace, label: str) -> Backup:
    index = run.folder / "indexes" / f"ignored-{text.digest(label)}"
    return Backup(space.home(label), stores.of(space.home(label), run.folder), index)
