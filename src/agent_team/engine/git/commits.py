"""Committing some changes around the user's staged and unstaged work. Each step can be done twice."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import text
from agent_team.engine.core.trees import Version
from agent_team.engine.git import indexes, merging, objects
from agent_team.engine.git.objects import Changes
from agent_team.errors import TeamError

ORIGIN = "refs/remotes/origin/"
UNDER_WAY = {
    "a merge": ("MERGE_HEAD",),
    "a cherry-pick or a revert": ("CHERRY_PICK_HEAD", "REVERT_HEAD"),
    "a rebase": ("rebase-merge", "rebase-apply"),
    "a bisection": ("BISECT_LOG",),
}


def under_way(top: Path) -> str:
    """What the user is in the middle of, and a commit would become part of."""
    folder = git.own_folder(top)
    return next((what for what, names in UNDER_WAY.items() if any((folder / n).exists() for n in names)), "")


def branch(top: Path) -> str:
    """Empty on a detached HEAD."""
    return git.probe(top, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")


def default_branch(top: Path) -> str:
    """What origin's HEAD leads to, or else the first of the usual names that there is."""
    usual = ("main", "master", "trunk")
    refs = (f"{ORIGIN}HEAD", *(f"refs/heads/{name}" for name in usual))
    found = git.probe(top, "for-each-ref", "--format=%(symref) %(refname)", *refs).split()
    origins = [name.removeprefix(ORIGIN) for name in found if name.startswith(ORIGIN) and name not in refs]
    return next(iter(origins + [name for name in usual if f"refs/heads/{name}" in found]), "")


def commit(top: Path, changes: Changes, message: str, onto: str, began: tuple[str, str]) -> str:
    """The new commit's name; empty if HEAD has the changes.

    `began` is the branch and the commit that HEAD was on at the first try, and `onto` a new branch, if any.
    """
    head = git.commit_id(top, "HEAD")
    if head == began[1] or not _is_made(top, changes, began[1]):
        if what := under_way(top):
            raise TeamError(f"{what} is in progress.")
        # Applied to HEAD and to the index as a merge, so that what the user had changed stays uncommitted.
        old = git.tree_of(top, "HEAD")
        tree = objects.tree_with(top, old, _applied(top, old, changes))
        if tree == old:
            return ""
        _applied(top, _staged(top), changes)
        with _on_branch(top, onto, began[0] if head == began[1] else branch(top), head):
            _make(top, tree, message)
    return git.run(top, "rev-parse", "--short", "HEAD") + _restage(top, changes)


def _is_made(top: Path, changes: Changes, parent: str) -> bool:
    """Whether HEAD is the commit of an earlier try."""
    return git.commit_id(top, "HEAD^") == parent and not _last_commit(top).keys().isdisjoint(changes)


def _last_commit(top: Path) -> Changes:
    return objects.differences(top, git.tree_of(top, "HEAD^"), git.tree_of(top, "HEAD"))


def _staged(top: Path) -> str:
    with indexes.scratch() as index:
        indexes.copy(top, index)
        return git.run(top, "write-tree", "--missing-ok", index=index)


def _applied(top: Path, tree: str, changes: Changes) -> dict[str, Version]:
    merged, tangled = merging.merge(top, tree, changes)
    if tangled:
        raise TeamError(f"they cannot be told apart from your own in {text.some(tangled)}.")
    return merged


@contextmanager
def _on_branch(top: Path, new: str, old: str, head: str) -> Iterator[None]:
    """Switch to a new branch at `head`, and back if the commit fails. No file is touched."""
    if new in ("", old):
        yield
        return
    name = f"refs/heads/{new}"
    if git.commit_id(top, name) not in ("", head):
        raise TeamError(f"a branch `{new}` has been made meanwhile.")
    if head:
        git.run(top, "update-ref", "-m", "branch: Created from HEAD", name, head)
    git.run(top, "symbolic-ref", "-m", f"checkout: moving from {old or head} to {new}", "HEAD", name)
    try:
        yield
    except TeamError:
        if old:
            git.run(top, "symbolic-ref", "HEAD", f"refs/heads/{old}")
        else:
            git.run(top, "update-ref", "--no-deref", "HEAD", head)
        git.call(top, "update-ref", "-d", name)
        raise


def _make(top: Path, tree: str, message: str) -> None:
    with indexes.scratch() as index:
        git.run(top, "read-tree", tree, index=index)
        # `git commit`, not `commit-tree`: the project's hooks and the user's signing apply.
        # The hooks inherit how git reads paths, and theirs may be patterns such as '*.py'.
        how = ("--no-literal-pathspecs", "commit", "--quiet", "--cleanup=whitespace", "--file=-")
        git.run(top, *how, stdin=message.encode(errors="replace"), index=index)


def _restage(top: Path, changes: Changes) -> str:
    """Bring the user's index up to the new commit. Returns what they should know about it."""
    made = _last_commit(top)
    meant = merging.merge(top, git.tree_of(top, "HEAD^"), changes)[0]
    altered = [name for name, (_, new) in made.items() if meant.get(name) != new]
    notes = [f"a commit hook changed {text.some(altered)}"] if altered else []
    try:
        merged, tangled = merging.merge(top, _staged(top), made)
        indexes.stage(top, {name: version for name, version in merged.items() if name not in tangled}, None)
    except TeamError:
        notes.append("git's index was locked or unwritable: `git restore --staged` on these files updates it")
    return f" ({'; '.join(notes)})" if notes else ""
