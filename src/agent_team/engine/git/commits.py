"""Committing some changes around the user's staged and unstaged work. Each step can be done twice."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import text
from agent_team.engine.core.trees import Version
from agent_team.engine.git import merging, snapshots
from agent_team.errors import TeamError

Changes = Mapping[str, tuple[Version, Version]]

UNDER_WAY = {
    "a merge": ("MERGE_HEAD",),
    "a cherry-pick or a revert": ("CHERRY_PICK_HEAD", "REVERT_HEAD"),
    "a rebase": ("rebase-merge", "rebase-apply"),
    "a bisection": ("BISECT_LOG",),
}


def under_way(top: Path) -> str:
    """What the user is in the middle of, and a commit would become part of."""
    folder = top / git.run(top, "rev-parse", "--git-dir")
    return next((what for what, names in UNDER_WAY.items() if any((folder / n).exists() for n in names)), "")


def branch(top: Path) -> str:
    """Empty on a detached HEAD."""
    return git.probe(top, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")


def default_branch(top: Path) -> str:
    remote = git.probe(top, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").partition("/")[
        2
    ]
    usual = (name for name in ("main", "master", "trunk") if git.commit_id(top, f"refs/heads/{name}"))
    return remote or next(usual, "")


def commit(top: Path, changes: Changes, message: str, onto: str, began: tuple[str, str]) -> str:
    """The new commit's name; empty if HEAD has the changes.

    `began` is the branch and the commit that HEAD was on at the first try, and `onto` a new branch, if any.
    """
    head = git.commit_id(top, "HEAD")
    if head == began[1] or git.commit_id(top, "HEAD^") != began[1] or not _touches(top, changes):
        if what := under_way(top):
            raise TeamError(f"{what} is in progress.")
        # Applied to HEAD and to the index as a merge, so that what the user had changed stays uncommitted.
        tree, _ = _applied(top, git.tree_of(top, "HEAD"), changes), _applied(top, _staged(top), changes)
        if tree == git.tree_of(top, "HEAD"):
            return ""
        _make(top, tree, message, onto, began[0] if head == began[1] else branch(top))
    return git.run(top, "rev-parse", "--short", "HEAD") + _restage(top, changes)


def _touches(top: Path, changes: Changes) -> bool:
    made = snapshots.entries(top, git.tree_of(top, "HEAD^"), git.tree_of(top, "HEAD"))
    return any(entry.name in changes for entry in made)


def _staged(top: Path) -> str:
    with git.scratch_index(top) as index:
        snapshots.copy_index(top, index)
        return git.run(top, "write-tree", "--missing-ok", index=index)


def _applied(top: Path, tree: str, changes: Changes) -> str:
    merged, tangled = merging.merge(top, tree, changes)
    if tangled:
        raise TeamError(f"they cannot be told apart from your own in {text.some(tangled)}.")
    return snapshots.tree_with(top, tree, merged)


def _make(top: Path, tree: str, message: str, onto: str, old: str) -> None:
    head, name = git.commit_id(top, "HEAD"), f"refs/heads/{onto}"
    if moves := bool(onto) and onto != old:
        if git.commit_id(top, name) not in ("", head):
            raise TeamError(f"a branch `{onto}` has been made meanwhile.")
        if head:
            git.run(top, "update-ref", "-m", "branch: Created from HEAD", name, head)
        git.run(top, "symbolic-ref", "-m", f"checkout: moving from {old or head} to {onto}", "HEAD", name)
    try:
        with git.scratch_index(top, tree) as index:
            # `git commit`, not `commit-tree`: the project's hooks and the user's signing apply.
            # The hooks inherit how git reads paths, and theirs may be patterns such as '*.py'.
            how = ("--no-literal-pathspecs", "commit", "--quiet", "--cleanup=whitespace", "--file=-")
            git.run(top, *how, stdin=message.encode(errors="replace"), index=index)
    except TeamError:
        if moves:
            git.run(
                top,
                *(
                    ("symbolic-ref", "HEAD", f"refs/heads/{old}")
                    if old
                    else ("update-ref", "--no-deref", "HEAD", head)
                ),
            )
            git.call(top, "update-ref", "-d", name)
        raise


def _restage(top: Path, changes: Changes) -> str:
    """Bring the user's index up to the new commit. Says what a commit hook changed on the way."""
    parent, head = git.tree_of(top, "HEAD^"), git.tree_of(top, "HEAD")
    made = {
        e.name: (" ".join(e.old or ()), " ".join(e.new or ())) for e in snapshots.entries(top, parent, head)
    }
    merged, tangled = merging.merge(top, _staged(top), made)
    snapshots.stage(top, {name: version for name, version in merged.items() if name not in tangled}, None)
    meant = merging.merge(top, parent, changes)[0]
    altered = [name for name, (_, new) in made.items() if meant.get(name) != new]
    return f" (a commit hook changed {text.some(altered)})" if altered else ""
