"""The files that git ignores, which a second checkout lacks unless it is given them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import globs
from agent_team.engine.git import objects

INCLUDE = ".worktreeinclude"


def listed(top: Path, also: Sequence[str] = ()) -> list[str]:
    """What git ignores, and what the patterns in `also` match. A folder stands for all in it, and ends in `/`."""
    names = _untracked(top, "--exclude-standard", "--directory", *globs.git_excludes(also))
    # git also lists a folder that merely holds nothing but ignored files, just before them.
    pairs = zip(names, [*names[1:], ""])
    return [name for name, following in pairs if not (name.endswith("/") and following.startswith(name))]


def included(top: Path) -> list[str]:
    """The ignored files that `.worktreeinclude` names."""
    if not (top / INCLUDE).is_file():
        return []
    ignored = set(listed(top))
    named = _untracked(top, f"--exclude-from={top / INCLUDE}")
    return [name for name in named if not name.endswith("/") and not ignored.isdisjoint(_places(name))]


def include(top: Path, folder: Path) -> None:
    """Copy what `.worktreeinclude` names into another checkout of the repository. Nothing there is replaced."""
    for name in included(top):
        if is_free(folder, name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (top / name).is_symlink() and not (top / name).is_file():
                relink(top, folder, name)
            else:
                shutil.copy2(top / name, folder / name)


def lacking(top: Path, caches: Sequence[str] = ()) -> list[str]:
    """What another checkout lacks even after `include`, less the `caches` (in .gitignore's syntax)."""
    given = {place for name in included(top) for place in _places(name)}
    return [name for name in listed(top) if name not in given and not globs.is_listed(name, caches)]


def is_free(folder: Path, name: str) -> bool:
    """Whether nothing is there yet, and no link or file is on the way."""
    on_the_way = (folder / parent for parent in Path(name).parents if parent.name)
    return not os.path.lexists(folder / name) and not any(p.is_symlink() or p.is_file() for p in on_the_way)


def relink(top: Path, folder: Path, name: str | Path) -> None:
    """Repeat a link in `folder`. If it leads into the repository, the new one leads into `folder`."""
    target = Path(os.path.normpath((top / name).parent / os.readlink(top / name)))
    (folder / name).symlink_to(folder / target.relative_to(top) if target.is_relative_to(top) else target)


def _untracked(top: Path, *options: str) -> list[str]:
    names = git.fields(top, "ls-files", "-z", "--others", "--ignored", *options)
    return [name for name in names if not globs.is_protected(name.rstrip("/"), ["**/.agent-team"])]


def _places(name: str) -> list[str]:
    return [name, *objects.parents(name)]
