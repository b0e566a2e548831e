"""Adding and listing a repository's worktrees."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from agent_team.engine import git
from agent_team.errors import TeamError

NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
# git-crypt looks for its keys in a checkout's own git folder, and a new worktree's has none.
KEYS = "git-crypt"


def listed(repository: Path) -> list[str]:
    """All checkouts, the main one first."""
    lines = git.probe(repository, "worktree", "list", "--porcelain").split("\n")
    places = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    return list(map(os.path.realpath, places))


def are_plain(repository: Path) -> bool:
    """Whether the client can add a worktree itself. It needs a commit to start from, and copies no git-crypt keys."""
    bare = git.probe(git.common_folder(repository), "config", "--file=config", "--bool", "core.bare")
    has_keys = (git.own_folder(repository) / KEYS).exists()
    return bool(git.commit_id(repository, "HEAD")) and bare != "true" and not has_keys


def check_out(repository: Path, place: Path, commit: str) -> None:
    """Put a commit's files into the worktree at `place`, which is added if it is not there."""
    _add(repository, place, commit)
    git.run(place, *NO_HOOKS, "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit)


def _add(repository: Path, place: Path, commit: str) -> None:
    """Add the worktree without checking out its files, since a filter may need its keys first."""
    if not (place / ".git").exists():
        add = ("worktree", "add", "--quiet", "--force", "--detach", "--no-checkout", str(place), commit)
        git.run(repository, *NO_HOOKS, *add)
    keys, link = git.own_folder(repository) / KEYS, git.own_folder(place) / KEYS
    if keys.exists() and not link.exists():
        link.symlink_to(keys)


def obstacle(repository: Path) -> str:
    """Git's error, if a filter that the repository needs fails in a worktree. One file of each filter is tried."""
    names = git.output(repository, "ls-tree", "-r", "-z", "--name-only", git.tree_of(repository, "HEAD"))
    attributes = git.output(repository, "check-attr", "-z", "--stdin", "filter", stdin=names)
    found = os.fsdecode(attributes).split("\0")
    samples = {driver: name for name, driver in zip(found[::3], found[2::3]) if driver != "unspecified"}
    if not samples:
        return ""
    with tempfile.TemporaryDirectory(prefix="agent-team-") as folder:
        place = Path(folder, "trial")
        try:
            _add(repository, place, "HEAD")
            git.run(place, "read-tree", "HEAD")
            git.run(place, "checkout-index", "--", *samples.values())
        except TeamError as error:
            return str(error).splitlines()[-1]
        finally:
            git.call(repository, "worktree", "remove", "--force", str(place))
    return ""
