"""Leaving the user's index as it was, after an agent's `git mv`, `git rm` or `git add`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.engine import git


def restore(top: Path, saved: Path, is_theirs: Callable[[str], bool]) -> list[str]:
    """Put back the entries that differ from the `saved` index, but for those that the user may have changed."""
    was, now = (set(git.fields(top, "ls-files", "-z", "--stage", index=index)) for index in (saved, None))
    names = sorted(name for name in {line.partition("\t")[2] for line in was ^ now} if not is_theirs(name))
    if names:
        git.run(top, "update-index", "-z", "--force-remove", "--stdin", stdin=git.joined(names))
        lines = sorted(line for line in was if line.partition("\t")[2] in names)
        git.run(top, "update-index", "-z", "--index-info", stdin=git.joined(lines))
    return names
