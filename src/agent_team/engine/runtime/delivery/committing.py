"""Committing the approved candidate. The request is recorded first, so the next hook finishes an interrupted try."""

from __future__ import annotations

import fcntl
from pathlib import Path
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core import candidate, events, shipping, text
from agent_team.engine.core.state import Commit, CommitFailure
from agent_team.engine.core.trees import PROJECT
from agent_team.engine.git import commits, objects, stores
from agent_team.engine.runtime import process, tracking
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError

MOST_LINES = 40  # of git's output


def commit(run: Run) -> events.Event:
    state, space, made = run.state, run.workspace(), list[Commit]()
    if not state.shipping.began_on:
        branches = {label: commits.branch(space.home(label)) for label in space.labels}
        run.record(events.CommitBegun(branches=branches))
    scratch = run.folder / "commit"
    scratch.mkdir(exist_ok=True)
    with (scratch / "lock").open("a+") as lock:
        # An earlier try may still be running its hooks. It holds this lock until it ends.
        fcntl.flock(lock, fcntl.LOCK_EX)
        for label in space.labels:
            if failure := _commit_one(run, label, scratch, lock.fileno(), made):
                return events.CommitEnded(commits=made, failure=failure)
    return events.CommitEnded(commits=made, failure=None)


class Part(NamedTuple):
    """One commit to make."""

    tree: str
    message: str
    step: str = ""  # the earlier step of a pipeline that it stands for


def _parts(run: Run, label: str, base: str) -> list[Part]:
    """The candidate, after any earlier steps that were checked on this very base and have no commit yet."""
    state, top = run.state, run.workspace().home(label)
    assert state.evidence.latest
    steps = [step for step in state.steps if not step.is_committed]
    # A file that the user has excluded since must not reach the history through an earlier step's commit.
    if state.shipping.as_one or any(state.tree.files.excluded.intersection(step.paths) for step in steps):
        steps = []
    steps = [step for step in steps if label in step.candidate["trees"]]  # an amendment may add a repository
    trees = [git.tree_of(top, base), *(step.candidate["trees"][label] for step in steps)]
    if trees[0] in trees[1:]:  # a try that failed has committed some of them
        steps = steps[trees.index(trees[0], 1) :]
    else:
        steps = [step for step in steps if step.candidate["base"][label] == base]
    parts = [Part(step.candidate["trees"][label], step.message, step.task) for step in steps]
    parts.append(Part(state.evidence.latest["candidate"]["trees"][label], shipping.message(state)))
    parents = [trees[0], *(part.tree for part in parts)]
    return [part for part, parent in zip(parts, parents) if part.tree != parent]


def _commit_one(run: Run, label: str, scratch: Path, lock: int, made: list[Commit]) -> CommitFailure | None:
    """Make one repository's commits, and add them to `made`."""
    state, top = run.state, run.workspace().home(label)
    assert state.evidence.latest
    base, began_on = state.evidence.latest["candidate"]["base"][label], state.shipping.began_on[label]
    for part in _parts(run, label, base):
        failure = CommitFailure(repository=label, output="", rewritten=[], step=part.step)
        if not commits.child(top, base, part.tree):
            try:
                failure["output"], failure["rewritten"] = _run_git(run, label, base, part, scratch, lock)
            except TeamError as error:
                failure["output"] = str(error)
        if not (child := commits.child(top, base, part.tree)):
            if not any(commit["repository"] == label for commit in made):
                commits.switch_back(top, shipping.branch(state), began_on, base)
            return failure
        changes, base = objects.differences(git.Repo(top), git.tree_of(top, base), part.tree), child
        is_behind = not commits.restage(top, changes)
        made.append(
            Commit(
                id=child,
                files=len(changes),
                index_is_behind=is_behind,
                repository=label,
                branch=commits.branch(top),
                began_on=began_on,
            )
        )
    return None


def _run_git(run: Run, label: str, base: str, part: Part, scratch: Path, lock: int) -> tuple[str, list[str]]:
    """Returns git's output, and the files that its hooks changed."""
    state, space, tree = run.state, run.workspace(), part.tree
    top, before = space.home(label), candidate.on_disk(state.tree.files)
    if git.commit_id(top, "HEAD") != base:
        raise TeamError("HEAD has moved since the checks ran.")
    stores.admit(space.repo(label), tree)
    commits.switch(top, shipping.branch(state), base)
    script, seconds = commits.script(top, tree, part.message, scratch), state.team["limits"]["check_seconds"]
    with tracking.checking(run, PROJECT, named=list(before)):
        ran = process.run(script, top, seconds, "", scratch / "log", run.shell_for("git commit"), lock)
    staged = [space.path(label, name) for name in commits.staged_by_hooks(top, tree, scratch)]
    on_disk = (path for path, now in candidate.on_disk(state.tree.files).items() if now != before.get(path))
    said = ran.output if ran.exit is not None else f"git's hooks did not end within {seconds} s."
    # Git blames its editor when `commits.script` stops it, which would only puzzle the user.
    said = said.partition("error: There was a problem with the editor")[0]
    return text.ending(said, MOST_LINES), sorted({*staged, *on_disk})
