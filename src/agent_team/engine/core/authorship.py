"""Whose change is it? Review, gates, merging, commit, undo and the report all ask here."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping, Sequence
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
    pulled: Mapping[str, Version] = {}  # what came into the user's branch meanwhile, which no agent may move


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


def _is_meant(call: Call, path: str) -> bool:
    return _names(call, path) or _is_given(call, path)


def author(change: Seen, calls: Sequence[Call]) -> Call | None:
    """None for a change from outside. Among calls that overlap, it is the file's owner, and else the first."""
    path = change.path

    def claim(call: Call) -> tuple[bool, ...]:
        is_owner, is_writer = globs.covers(call.owns, path), bool(call.owns)
        return _names(call, path), _is_given(call, path), call.by == CHECKS, is_owner, is_writer

    running = (call for call in calls if change.at >= call.since and call.pulled.get(path) != change.new)
    return max(
        (call for call in running if not call.doubtful or _is_meant(call, path)), key=claim, default=None
    )


def record(files: Files, change: Seen, call: Call | None, merge: Merge, protected: Sequence[str]) -> Record:
    """What is known of a file once `call`, or nobody's call, has changed it."""
    if call and call.by != CHECKS and not _is_somebodys_log(files, change, call):
        return _by_agent(files, change, call, merge, protected)
    return _by_no_agent(files, change, call)


def _is_somebodys_log(files: Files, change: Seen, call: Call) -> bool:
    """Whether the file changes on its own, and only happened to do so during this call."""
    work, other = files.work.get(change.path), files.others.get(change.path)
    if not (other and change.is_untracked and change.new):
        return False
    if (work and work["named"]) or _is_meant(call, change.path):
        return False
    return other["by"] == CHECKS or change.is_appended or other["times"] > 2


def _by_agent(files: Files, change: Seen, call: Call, merge: Merge, protected: Sequence[str]) -> Record:
    path = change.path
    work, other, stray = files.work.get(path), files.others.get(path), files.strays.get(path)
    if call.owns:
        is_generated = bool(other and other["under_check"] and change.is_untracked)
        work = extend(work, change, call, merge, is_generated)
    if not stray or stray["by"] != call.by:
        stray = Stray(by=call.by, before=change.old)
    is_owned = globs.covers(call.owns, path) and not globs.is_protected(path, protected)
    is_put_back = stray["before"] == change.new or bool(call.owns and not work)
    stray = None if is_owned or is_put_back else stray
    return Record(path=path, version=change.new, work=work, other=other, stray=stray, matters=True)


def _by_no_agent(files: Files, change: Seen, during: Call | None) -> Record:
    path = change.path
    work, last, stray = files.work.get(path), files.others.get(path), files.strays.get(path)
    times = last["times"] + 1 if last else 1
    under_check = during is not None and during.by == CHECKS
    # A file that appears during a check may be the user's. One that checks write twice is their output.
    is_output = bool(last and during and (last["under_check"] if under_check else last["by"] == CHECKS))
    is_repeated = times > 1 or (change.is_appended and not during)
    keeps_changing = is_repeated and change.is_untracked and bool(change.new)
    if work and keeps_changing and change.old != change.new:
        is_made_anew = is_output and work["generated"] and change.old != work["after"]
        if is_made_anew or not work["named"]:
            work = stray = None
    is_log = keeps_changing and not work and (is_output or (change.is_appended and not _is_code(files, path)))
    by = CHECKS if is_output else OUTSIDE
    other = Other(by=by, times=times, under_check=under_check or is_output, is_log=is_log)
    is_new_output = under_check and not change.old
    matters = change.old != change.new and not is_log and not is_new_output
    return Record(path=path, version=change.new, work=work, other=other, stray=stray, matters=matters)


def _is_code(files: Files, path: str) -> bool:
    """Whether it is of a kind that the team works on."""
    suffix = posixpath.splitext(path)[1]
    return bool(suffix) and any(name.endswith(suffix) for name in files.work)


def extend(work: Work | None, change: Seen, call: Call, merge: Merge, generated: bool = False) -> Work | None:
    """The team's change to a file with one more added, and what others did there in between kept out."""
    path, old = change.path, change.old
    if work:
        work = work.copy()
    else:
        work = Work(task=call.by, before=old, after=old, named=False, generated=generated, mixed=False)
    work["named"] |= _names(call, path)
    if globs.covers(call.owns, path):
        work["task"] = call.by
    if old == work["after"]:
        work["after"] = change.new
    elif (before := merge(path, work["after"], old, work["before"])) is not None:
        work["before"], work["after"] = before, change.new  # their edit is now in both
    elif (after := merge(path, old, change.new, work["after"])) is not None:
        work["after"] = after  # their edit is in neither
    else:
        work["after"], work["mixed"] = change.new, True
    return work if work["before"] != work["after"] else None


def formatted(files: Files, path: str, old: Version, other: Other | None, merge: Merge) -> Record:
    """A check's rewrite of one of the team's files joins the work. `other` is what was known before it."""
    new = files.seen[path]
    work = extend(files.work[path], Seen(path, old, new, at=0), Call(CHECKS), merge)
    return Record(path=path, version=new, work=work, other=other, stray=files.strays.get(path), matters=False)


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
        return _whose_earlier(state, graph)
    team, writers = sorted(files.work), {worker.task for worker in state.workers() if state.writes(worker)}
    strays = {path: stray["by"] for path, stray in sorted(files.strays.items())}
    generated = {path for path in team if files.work[path]["generated"]}

    def by(source: str) -> list[str]:
        return sorted(path for path, other in files.others.items() if other["by"] == source)

    def is_beyond_plan(path: str) -> bool:
        return strays.get(path) in writers and not globs.covers(state.progress(strays[path]).granted, path)

    return Whose(
        team=team,
        beyond_plan=[path for path in team if is_beyond_plan(path)],
        mixed=[path for path in team if files.work[path]["mixed"]],
        edited_since=[path for path in team if files.work[path]["after"] != files.seen[path]],
        outside=[path for path in by(OUTSIDE) if path not in generated],
        disowned=by(DISOWNED),
        by_readers={path: agent for path, agent in strays.items() if agent not in writers},
        check_outputs=[path for path in by(CHECKS) if path not in files.work],
    )


def _whose_earlier(state: State, graph: Graph) -> Whose:
    shown = changed(state) if graph.writers else []
    team = [path for path in shown if is_earlier_work(state, graph, path)]
    outside, outputs = sorted({*shown} - {*team}), sorted(state.tree.earlier.check_outputs)
    return Whose(team, [], [], [], outside, [], {}, outputs)


def is_earlier_work(state: State, graph: Graph, path: str) -> bool:
    """By the rule of 0.1.0, for its runs: a file that a writer owned, and that changed while one was at work."""
    return path in state.tree.earlier.written and globs.covers(state.owned(graph), path)


def changed(state: State) -> list[str]:
    """The files in the diff."""
    return [change["path"] for change in state.evidence.latest["changes"]] if state.evidence.latest else []


def changed_tests(state: State) -> list[str]:
    return [path for path in changed(state) if globs.is_test(path, state.team["tests"])]
