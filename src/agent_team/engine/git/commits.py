"""The steps of committing a tree around the user's staged and unstaged work. Each is safe to repeat."""

from __future__ import annotations

import shlex
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.git import Repo, indexes, merging, objects
from agent_team.engine.git.objects import Changes
from agent_team.errors import TeamError

INDEX = "index"
ORIGIN = "refs/remotes/origin/"
UNDER_WAY = {
    "a merge": ("MERGE_HEAD",),
    "a cherry-pick or a revert": ("CHERRY_PICK_HEAD", "REVERT_HEAD"),
    "a rebase": ("rebase-merge", "rebase-apply"),
    "a bisection": ("BISECT_LOG",),
}


def under_way(top: Path) -> str:
    """The merge, rebase or the like that the user is in the middle of, if any. A commit would become part of it."""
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


def child(top: Path, base: str, tree: str) -> str:
    """The commit of `tree` on `base` that HEAD is or follows, if there is one."""
    head = git.commit_id(top, "HEAD")
    listed = git.probe(top, "rev-list", "--format=%T %P", f"{base}..{head}" if base else head).splitlines()
    found = zip(listed[::2], listed[1::2])
    matching = (commit.split()[1] for commit, about in found if about.strip() == f"{tree} {base}".strip())
    return next(matching, "")


def script(top: Path, tree: str, message: str, scratch: Path) -> str:
    """A shell command that commits exactly `tree`, with the project's hooks and the user's signing.

    Git opens the editor after the pre-commit hook and gives up if it fails. So a test stands in for the editor,
    and no commit is made if a hook has staged anything else, or if HEAD has moved.
    """
    index, file, log = (scratch / name for name in (INDEX, "message", "output"))
    Path(f"{index}.lock").unlink(missing_ok=True)
    git.run(top, "read-tree", tree, index=index)
    file.write_bytes(message.encode(errors="replace"))
    head = git.commit_id(top, "HEAD")
    editor = f'[ "$(git write-tree)" = {tree} ] && [ "$(git rev-parse -q --verify HEAD)" = "{head}" ] && :'
    unset = (f"-u{name}" for name in git.LOCATING)
    settings = ("env", *unset, f"GIT_INDEX_FILE={index}", f"GIT_EDITOR={editor}")
    commit = ("git", "commit", "--quiet", "--edit", "--no-status", "--cleanup=whitespace", f"--file={file}")
    # The output goes to a file first, so that git's hooks can finish even if our own process is killed.
    output = shlex.quote(str(log))
    return f"{shlex.join([*settings, *commit])} </dev/null >{output} 2>&1 || {{ cat {output}; exit 1; }}"


def staged_by_hooks(top: Path, tree: str, scratch: Path) -> list[str]:
    """The files that git's hooks staged during `script`, so that its index no longer equals `tree`."""
    staged = git.run(top, "write-tree", "--missing-ok", index=scratch / INDEX)
    return list(objects.differences(Repo(top), tree, staged))


def switch(top: Path, new: str, base: str) -> None:
    """Move to a new branch at `base`. No file is touched."""
    name, old = f"refs/heads/{new}", branch(top)
    if new in ("", old):
        return
    if git.commit_id(top, name) not in ("", base):
        raise TeamError(f"A branch `{new}` has been made meanwhile. Choose another with `branch:`.")
    if base:
        git.run(top, "update-ref", "-m", "branch: Created from HEAD", name, base)
    git.run(top, "symbolic-ref", "-m", f"checkout: moving from {old or base} to {new}", "HEAD", name)


def switch_back(top: Path, new: str, old: str, base: str) -> None:
    """Take back `switch`, unless the new branch has gained a commit."""
    if new in ("", old) or branch(top) != new or git.commit_id(top, "HEAD") != base:
        return
    if old:
        git.run(top, "symbolic-ref", "HEAD", f"refs/heads/{old}")
    else:
        git.run(top, "update-ref", "--no-deref", "HEAD", base)
    git.call(top, "update-ref", "-d", f"refs/heads/{new}", base)


def restage(top: Path, changes: Changes) -> bool:
    """Bring the user's index up to a new commit, around what they have staged. False if it is locked."""
    try:
        with indexes.scratch() as index:
            indexes.copy(top, index)
            staged = git.run(top, "write-tree", "--missing-ok", index=index)
        merged, tangled = merging.merge(Repo(top), staged, changes)
        indexes.stage(Repo(top), merged | {name: changes[name][1] for name in tangled}, None)
    except TeamError:
        return False
    return True
