"""Whose change is it? Review, gates, merging, commit, undo and the report all ask here."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple, Optional

from agent_team.engine.core import globs
from agent_team.engine.core.graph import Graph
from agent_team.engine.core.state import State
from agent_team.engine.core.trees import CHECKS, DISOWNED, OUTSIDE, Files, Other, Record, Stray, Version, Work

# Given a path, applies the change from its second version to its third to its fourth. None if they conflict.
Merge = Callable[[str, Version, Version, Version], Optional[Version]]


class Call(NamedTuple):
    """An edit or a command that was running since the last look."""

    by: str  # a task, LEAD or CHECKS
    owns: Sequence[str] = ()  # empty unless its caller is a writer
    named: Sequence[str] = ()  # what it plainly writes
    since: float = 0
    doubtful: bool = False  # it never ended, so it may never have run


class Seen(NamedTuple):
    """A file that differs from the last look."""

    path: str
    old: Version
    new: Version
    at: float
    is_untracked: bool = False
    is_appended: bool = False


def _names(call: Call, path: str) -> bool:
    return path in call.owns or any(path == name or path.startswith(f"{name}/") for name in call.named)


def _is_given(call: Call, path: str) -> bool:
    """Whether the plan gave it this file, and not just all that there is."""
    return globs.covers((pattern for pattern in call.owns if pattern != "."), path)


def author(change: Seen, calls: Sequence[Call]) -> Call | None:
    """None for a change from outside. Among calls that overlap, it is the file's owner, and else the first."""
    path = change.path
    running = [
        call
        for call in calls
        if change.at >= call.since and (not call.doubtful or _names(call, path) or _is_given(call, path))
    ]
    return max(
        running,
        key=lambda c: (
            _names(c, path),
            _is_given(c, path),
            c.by == CHECKS,
            globs.covers(c.owns, path),
            bool(c.owns),
        ),
        default=None,
    )


def record(files: Files, change: Seen, call: Call | None, merge: Merge, protected: Sequence[str]) -> Record:
    path = change.path
    work, other, stray = files.work.get(path), files.others.get(path), files.strays.get(path)
    if call and call.by != CHECKS and not _is_somebodys_log(change, call, work, other):
        if call.owns:
            work = extend(work, change, call, merge, generated=_is_generated(other, change))
        if globs.covers(call.owns, path) and not globs.is_protected(path, protected):
            stray = None
        else:
            stray = stray if stray and stray["by"] == call.by else Stray(by=call.by, before=change.old)
        if stray and (stray["before"] == change.new or (call.owns and not work)):
            stray = None  # it is put back
        return Record(path=path, version=change.new, work=work, other=other, stray=stray, matters=True)

    under_check = call is not None and call.by == CHECKS
    # A file that appears during a check may be the user's. One that checks write twice is their output.
    is_output = bool(other and (other["under_check"] if under_check else call and other["by"] == CHECKS))
    times = (other["times"] if other else 0) + 1
    is_restless = (
        change.is_untracked and bool(change.new) and (times > 1 or (change.is_appended and not call))
    )
    if work and is_restless and not work["named"] and change.old != change.new:
        work = stray = None  # it only happened to change during a builder's command
    is_code = posixpath.splitext(path)[1] in {posixpath.splitext(name)[1] or None for name in files.work}
    is_log = is_restless and not work and (is_output or (change.is_appended and not is_code))
    other = Other(
        by=CHECKS if is_output else OUTSIDE, times=times, under_check=under_check or is_output, is_log=is_log
    )
    matters = change.old != change.new and not is_log and bool(change.old or not under_check)
    return Record(path=path, version=change.new, work=work, other=other, stray=stray, matters=matters)


def _is_somebodys_log(change: Seen, call: Call, work: Work | None, other: Other | None) -> bool:
    if not (other and change.is_untracked and change.new) or (work and work["named"]):
        return False
    if _names(call, change.path) or _is_given(call, change.path):
        return False
    return other["by"] == CHECKS or change.is_appended or other["times"] > 2


def _is_generated(other: Other | None, change: Seen) -> bool:
    return bool(other and other["under_check"] and change.is_untracked)


def extend(work: Work | None, change: Seen, call: Call, merge: Merge, generated: bool = False) -> Work | None:
    """The team's change to a file with one more added, and what others did there in between kept out."""
    path, named = change.path, _names(call, change.path)
    if not work:
        work = Work(
            task=call.by, before=change.old, after=change.old, named=named, generated=generated, mixed=False
        )
    work = {
        **work,
        "named": named or work["named"],
        "task": call.by if globs.covers(call.owns, path) else work["task"],
    }
    if change.old == work["after"]:
        work["after"] = change.new
    elif (before := merge(path, work["after"], change.old, work["before"])) is not None:
        work["before"], work["after"] = before, change.new
    elif (after := merge(path, change.old, change.new, work["after"])) is not None:
        work["after"] = after
    else:
        work["after"], work["mixed"] = change.new, True
    return work if work["before"] != work["after"] else None


def disown(files: Files, path: str) -> Record:
    other = Other(by=DISOWNED, times=1, under_check=False, is_log=False)
    return Record(path=path, version=files.seen[path], work=None, other=other, stray=None, matters=False)


def strays_of(files: Files, agent: str) -> list[str]:
    return sorted(path for path, stray in files.strays.items() if stray["by"] == agent)


def may_keep(state: State, graph: Graph, task: str, path: str) -> bool:
    """Whether a writer may leave its change to a file that it does not own."""
    others = (other for other in graph.writers if other.builds and other.id != task)
    return not (
        globs.is_protected(path, state.team["protected"])
        or globs.is_test(path, state.team["tests"])
        or any(globs.covers(state.owns(other), path) for other in others)
    )


class Whose(NamedTuple):
    """The project's changed files, sorted for the user. A file can be in `team` and in another list."""

    team: list[str]
    beyond_plan: list[str]  # of the team's: those that their author did not own
    mixed: list[str]  # of the team's: somebody else's edit is in the diff too
    edited_since: list[str]  # of the team's: on disk they hold a later edit, which is not in the diff
    outside: list[str]
    disowned: list[str]  # changed during a writer's command, and not by it, as it says
    by_readers: dict[str, str]  # by the lead or a role that only reads, with its name; never the team's work
    check_outputs: list[str]


def whose(state: State, graph: Graph) -> Whose:
    files = state.tree.files
    if files.unsorted:
        shown = changed(state) if graph.writers else []
        team = [path for path in shown if is_earlier_work(state, graph, path)]
        return Whose(
            team, [], [], [], sorted({*shown} - {*team}), [], {}, sorted(state.tree.earlier.leftovers)
        )

    def by(source: str) -> list[str]:
        return sorted(path for path, other in files.others.items() if other["by"] == source)

    writers, team = {worker.task for worker in state.workers() if state.writes(worker)}, sorted(files.work)
    strays = {path: stray["by"] for path, stray in sorted(files.strays.items())}
    return Whose(
        team=team,
        beyond_plan=[
            path
            for path in team
            if strays.get(path) in writers and not globs.covers(state.progress(strays[path]).granted, path)
        ],
        mixed=[path for path in team if files.work[path]["mixed"]],
        edited_since=[path for path in team if files.work[path]["after"] != files.seen[path]],
        outside=[path for path in by(OUTSIDE) if not (path in files.work and files.work[path]["generated"])],
        disowned=by(DISOWNED),
        by_readers={path: agent for path, agent in strays.items() if agent not in writers},
        check_outputs=[path for path in by(CHECKS) if path not in files.work],
    )


def is_earlier_work(state: State, graph: Graph, path: str) -> bool:
    """By the rule of 0.1.0, for its runs: a file that a writer owned, and that changed while one was at work."""
    return path in state.tree.earlier.written and globs.covers(state.owned(graph), path)


def changed(state: State) -> list[str]:
    """The files in the diff."""
    return [change["path"] for change in state.evidence.latest["changes"]] if state.evidence.latest else []


def changed_tests(state: State) -> list[str]:
    return [path for path in changed(state) if globs.is_test(path, state.team["tests"])]
