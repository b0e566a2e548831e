"""Diffs as `git show` gives them: with the repository's own text conversion, which git-crypt relies on."""

from __future__ import annotations

import os

from agent_team.engine import git
from agent_team.engine.git import Repo


def patch(repo: Repo, *args: str) -> bytes:
    # A driver's cache is a ref in the user's repository, which must not name objects of the store.
    caches = git.probe(repo, "config", "--name-only", "--get-regexp", r"^diff\..*\.cachetextconv$")
    uncached = (word for key in caches.splitlines() for word in ("-c", f"{key}=false"))
    converted = git.call(repo, *uncached, "diff-tree", "-p", "--textconv", *args)
    # The converter may not be installed, or may reject a file. The raw diff is better than none.
    return git.output(repo, "diff-tree", "-p", *args) if converted.returncode else converted.stdout


def line_counts(repo: Repo, old: str, new: str) -> dict[str, tuple[int, int]]:
    """The lines added to and removed from each file that is not binary."""
    listed = git.output(repo, "diff-tree", "-r", "-z", "--no-renames", "--numstat", old, new)
    if b"-\t-\t" in listed:  # `--numstat` converts nothing, so count in the patch
        converted = patch(repo, "--no-renames", old, new)
        listed += git.call(repo, "apply", "--numstat", "-z", "--whitespace=nowarn", stdin=converted).stdout
    rows = (line.split("\t", 2) for line in os.fsdecode(listed).split("\0")[:-1])
    return {name: (int(added), int(removed)) for added, removed, name in rows if added != "-"}
