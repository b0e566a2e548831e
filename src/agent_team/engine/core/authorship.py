"""Deciding who made each change to a file: an agent, a check or the user.

A *look* compares the files on disk with what was last recorded of them; runtime/tracking does that.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Optional

from agent_team.engine.core import candidate, globs
from agent_team.engine.core.graph import Graph
from agent_team.engine.core.state import State
from agent_team.engine.core.trees import CHECKS, DISOWNED, OUTSIDE, AgentChange, Files, Record, Version, Work

# A three-way merge. `merge(path, old, new, onto)` applies the change from old to new, or gives None in a conflict.
Merge = Callable[[str, Version, Version, Version], Optional[Version]]


class Call(NamedTuple):
    """An edit or a command that was running since the last look."""

    by: str  # a task, LEAD or CHECKS
    owns: Sequence[str] = ()  # empty unless its caller is a writer
    named: Sequence[str] = ()  # the files and folders that its own text says it writes
    since: float = 0  # when it began
    doubtful: bool = False  # no hook has followed it, so the user may have declined it
    in_background: bool = False
    pulled: Mapping[str, Version] = {}  # the files that a pull or a commit changed in HEAD while it ran

    def names(self, path: str) -> bool:
        """Whether the call names this file, or the caller's `owns` lists this exact path."""
        by_plan = path in self.owns and not self.in_background
        return by_plan or any(path == name or path.startswith(f"{name}/") for name in self.named)


class Seen(NamedTuple):
    """A file that differs from the last look."""

    path: str
    old: Version
    new: Version
    at: float = 0
    is_tracked: bool = True
    rewrites_work: bool = (
        False  # it replaced the team's lines while a writer or a check ran, as a formatter does
    )


def author(change: Seen, calls: Sequence[Call]) -> Call | None:
    """The call during which a file changed. Of several, one that names it wins, then one that owns it."""
    path = change.path

    def closeness(call: Call) -> tuple[bool, ...]:
        is_given = globs.covers((pattern for pattern in call.owns if pattern != "."), path)
        return call.names(path), is_given, call.by == CHECKS, globs.covers(call.owns, path), bool(call.owns)

    running = (call for call in calls if change.at >= call.since and call.pulled.get(path) != change.new)
    likely = (call for call in running if not call.doubtful or call.names(path))
    return max(likely, key=closeness, default=None)


def known(files: Files, path: str) -> Record:
    """A file's current record, as a new dict that the caller may change."""
    return Record(
        path=path,
        version=files.seen.get(path, ""),
        work=files.work.get(path),
        other=files.others.get(path, ""),
        stray=files.strays.get(path),
        unclaimed=files.unclaimed.get(path),
        is_tracked=path in files.tracked,
    )


def record(files: Files, change: Seen, call: Call | None, merge: Merge, protected: Sequence[str]) -> Record:
    """A file's record after `change`. `call` is the one during which it changed, if any."""
    found = known(files, change.path)
    found["version"], found["is_tracked"] = change.new, change.is_tracked
    work, unclaimed = found["work"], found["unclaimed"]
    agent = call if call and call.by != CHECKS else None
    if agent and _is_certain(found, agent, in_worktree=bool(files.folders)):
        if unclaimed and unclaimed["by"] == agent.by:
            change, found["unclaimed"] = change._replace(old=unclaimed["before"]), None
        return by_agent(found, change, agent, merge, protected)
    is_tidying = change.rewrites_work or (call and call.by == CHECKS and call.names(change.path))
    # Any change to the work ends an exclusion, and only a writer's may do that.
    if work and is_tidying and change.path not in files.excluded:
        found["work"] = extend(work, change, Call(work["task"]), merge)
    elif not agent or (work and agent.owns):
        is_output = call and not agent and change.new and not change.is_tracked and found["other"] != OUTSIDE
        found["other"] = CHECKS if is_output else OUTSIDE
    if agent and not (work and agent.owns):
        before = unclaimed["before"] if unclaimed else change.old
        found["unclaimed"] = AgentChange(by=agent.by, before=before) if before != change.new else None
    return found


def _is_certain(found: Record, call: Call, in_worktree: bool) -> bool:
    """Whether the caller surely made the change. If not, the file is `unclaimed` and the caller is asked."""
    if call.names(found["path"]):
        return True
    if not call.owns:
        return False
    if work := found["work"]:
        is_callers = work["task"] == call.by or globs.covers(call.owns, found["path"])
        return in_worktree or (is_callers and not call.in_background)
    return in_worktree and not _has_another_writer(found)


def _has_another_writer(found: Record) -> bool:
    """True of an untracked file that has changed with no agent at work on it, as logs and reports do."""
    return bool(found["other"]) and not found["is_tracked"]


def by_agent(found: Record, change: Seen, call: Call, merge: Merge, protected: Sequence[str]) -> Record:
    """`found` with a change that is certainly the caller's."""
    path, stray = change.path, found["stray"]
    if call.owns:
        found["work"] = extend(found["work"], change, call, merge)
    if not stray or stray["by"] != call.by:
        stray = AgentChange(by=call.by, before=change.old)
    is_owned = globs.covers(call.owns, path) and not globs.is_protected(path, protected)
    is_put_back = stray["before"] == change.new or bool(call.owns and not found["work"])
    found["stray"] = None if is_owned or is_put_back else stray
    return found


def extend(work: Work | None, change: Seen, call: Call, merge: Merge) -> Work | None:
    """Add `change` to the team's work on a file. Edits that others made in between do not become part of it."""
    path, old = change.path, change.old
    work = work.copy() if work else Work(task=call.by, before=old, after=old, named=False, mixed=False)
    work["named"] |= call.names(path)
    if globs.covers(call.owns, path):
        work["task"] = call.by
    if old == work["after"]:
        work["after"] = change.new
    elif (before := merge(path, work["after"], old, work["before"])) is not None:
        work["before"], work["after"] = before, change.new  # the others' edit is now in both versions
    elif (after := merge(path, old, change.new, work["after"])) is not None:
        work["after"] = after  # the others' edit is in neither version
    else:
        work["after"], work["mixed"] = change.new, True
    return work if work["before"] != work["after"] else None


def unclaimed_by(files: Files, agent: str) -> list[str]:
    """The files that changed while the agent's commands ran. Only it knows whether it changed them."""
    paths = (path for path, change in files.unclaimed.items() if change["by"] == agent)
    return sorted(path for path in paths if not _has_another_writer(known(files, path)))


def may_put_back(files: Files, agent: str) -> list[str]:
    """The files that an agent may write though it does not own them, to take back what its command did."""
    return strays_of(files, agent) + unclaimed_by(files, agent)


def strays_of(files: Files, agent: str) -> list[str]:
    """The files that the agent surely changed, though it does not own them."""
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
    """The project's changed files, grouped by who changed them."""

    team: list[str]  # in the candidate
    beyond_plan: list[str]  # those of `team` that their author did not own
    outside: list[str]
    disowned: list[str]  # changed during a writer's command, which says that it did not change them
    by_readers: dict[str, str]  # changed during a command of the lead or of a read-only task; path to agent
    check_outputs: list[str]


def whose(state: State) -> Whose:
    files = state.tree.files
    team, writers = candidate.paths(files), {w.task for w in state.workers() if state.writes(w)}
    agents = {change["by"] for change in [*files.strays.values(), *files.unclaimed.values()]}
    by_readers = {path: agent for agent in agents - writers for path in may_put_back(files, agent)}
    left_out = sorted({*files.others, *files.unclaimed, *files.excluded}.difference(team, by_readers))

    def by(source: str) -> list[str]:
        return [path for path in left_out if files.others.get(path, OUTSIDE) == source]

    def is_beyond_plan(path: str) -> bool:
        task = files.strays[path]["by"] if path in files.strays else ""
        return task in writers and not globs.covers(state.progress(task).granted, path)

    beyond_plan = [path for path in team if is_beyond_plan(path)]
    return Whose(team, beyond_plan, by(OUTSIDE), by(DISOWNED), dict(sorted(by_readers.items())), by(CHECKS))


def changed(state: State) -> list[str]:
    """The files in the diff."""
    return [change["path"] for change in state.evidence.latest["changes"]] if state.evidence.latest else []


def changed_tests(state: State) -> list[str]:
    return [path for path in changed(state) if globs.is_test(path, state.team["tests"])]
