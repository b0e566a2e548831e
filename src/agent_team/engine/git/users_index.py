"""Leaving the user's index as it was, after an agent's `git mv`, `git rm` or `git add`."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.git import snapshots


def save(top: Path, to: Path) -> str:
    """Returns HEAD's tree. Git replaces an index whole, so a link to it is as good as a copy."""
    try:
        os.link(git.index_file(top), to)
    except OSError:
        snapshots.copy_index(top, to)
    return git.tree_of(top, "HEAD")


def restore(top: Path, saved: Path, head: str, only: Collection[str] | None) -> list[str]:
    """Put back the entries that differ from the `saved` index, or `only` those among them."""
    real = git.index_file(top)
    if not real.exists() or (saved.exists() and saved.samefile(real)):
        return []
    was, now = (set(git.fields(top, "ls-files", "-z", "--stage", index=index)) for index in (saved, None))
    names = {name for name in map(_name, was ^ now) if only is None or name in only}
    if names:
        # If HEAD has moved, the user committed or pulled meanwhile, and the index rightly followed.
        names -= {entry.name for entry in snapshots.entries(top, head, git.tree_of(top, "HEAD"))}
    if names:
        # One call, so that no kill leaves the entries out. Mode 0 removes all stages of a name.
        nothing = "0" * len(next(iter(was ^ now)).split()[1])
        lines = [f"0 {nothing}\t{name}" for name in names] + sorted(
            line for line in was if _name(line) in names
        )
        git.run(top, "update-index", "-z", "--index-info", stdin=git.joined(lines))
    return sorted(names)


def _name(line: str) -> str:
    return line.partition("\t")[2]
