"""Committing the approved candidate. The wish is on record first, so the next hook finishes a try that is cut off."""

from __future__ import annotations

import fcntl
from pathlib import Path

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
        run.record(
            events.CommitBegun(branches={label: commits.branch(space.home(label)) for label in space.labels})
        )
    scratch = run.folder / "commit"
    scratch.mkdir(exist_ok=True)
    with (scratch / "lock").open("a+") as lock:
        # An earlier try may still be running its hooks. It holds this lock until it ends.
        fcntl.flock(lock, fcntl.LOCK_EX)
        for label in space.labels:
            if failure := _commit_one(run, label, scratch, lock.fileno(), made):
                return events.CommitEnded(commits=made, failure=failure)
    return events.CommitEnded(commits=made, failure=None)


def _commit_one(run: Run, label: str, scratch: Path, lock: int, made: list[Commit]) -> CommitFailure | None:
    """Commit one repository's part, and add it to `made`."""
    state, repo = run.state, run.workspace().repo(label)
    top = repo.top
    assert state.evidence.latest
    base, tree = (state.evidence.latest["candidate"][part][label] for part in ("base", "trees"))
    changes, began_on = (
        objects.differences(repo, git.tree_of(top, base), tree),
        state.shipping.began_on[label],
    )
    if not changes:
        return None
    failure = CommitFailure(repository=label, output="", rewritten=[])
    if not commits.is_made(top, base, tree):
        try:
            failure["output"], failure["rewritten"] = _run_git(run, label, base, tree, scratch, lock)
        except TeamError as error:
            failure["output"] = str(error)
    if not commits.is_made(top, base, tree):
        commits.switch_back(top, shipping.branch(state), began_on, base)
        return failure
    made.append(
        Commit(
            repository=label,
            id=git.commit_id(top, "HEAD"),
            branch=commits.branch(top),
            began_on=began_on,
            files=len(changes),
            index_is_behind=not commits.restage(top, changes),
        )
    )
    return None


def _run_git(run: Run, label: str, base: str, tree: str, scratch: Path, lock: int) -> tuple[str, list[str]]:
    """Returns git's words, and the files that its hooks changed."""
    state, space = run.state, run.workspace()
    top, before = space.home(label), candidate.on_disk(state.tree.files)
    if git.commit_id(top, "HEAD") != base:
        raise TeamError("HEAD has moved since the checks ran.")
    stores.admit(space.repo(label), tree)
    commits.switch(top, shipping.branch(state), base)
    script, seconds = (
        commits.script(top, tree, shipping.message(state), scratch),
        state.team["limits"]["check_seconds"],
    )
    with tracking.checking(run, PROJECT, named=list(before)):
        ran = process.run(script, top, seconds, "", scratch / "log", run.shell_for("git commit"), lock)
    staged = [space.path(label, name) for name in commits.staged_by_hooks(top, tree, scratch)]
    on_disk = (path for path, now in candidate.on_disk(state.tree.files).items() if now != before.get(path))
    said = ran.output if ran.exit is not None else f"git's hooks did not end within {seconds} s."
    # Git blames its editor when `commits.script` stops it, which would only puzzle the user.
    return text.ending(said.partition("error: There was a problem with the editor")[0], MOST_LINES), sorted(
        {*staged, *on_disk}
    )
