"""Git indexes: scratch ones for the engine, and putting the user's back after an agent's `git mv` or `git add`."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core.trees import Version
from agent_team.engine.git import Repo, objects


def _users_index(top: Path) -> Path:
    return git.own_folder(top) / "index"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="agent-team-") as folder:
        yield Path(folder, "index")


def listed(repo: Repo, index: Path | None) -> dict[str, Version]:
    found = (line.partition("\t") for line in git.fields(repo, "ls-files", "-z", "--stage", index=index))
    return {name: about[:-2] for about, _, name in found}


def skipped(top: Path) -> list[str]:
    """The files that the user has marked skip-worktree or assume-unchanged."""
    return [line[2:] for line in git.fields(top, "ls-files", "-z", "-v") if line[0] in "Shs"]


def stage(repo: Repo, files: Mapping[str, Version], index: Path | None) -> None:
    removed = [name for name, version in files.items() if not version]
    added = [f"{version}\t{name}" for name, version in files.items() if version]
    for lines, how in ((removed, ("--force-remove", "--stdin")), (added, ("--index-info",))):
        if lines:
            git.run(repo, "update-index", "-z", *how, stdin=git.joined(lines), index=index)


def add(repo: Repo, names: Iterable[str], index: Path) -> None:
    """Stage files as they are on disk. Sorted, so that a file goes before a folder takes its name."""
    how = ("--add", "--remove", "--replace", "--stdin")
    git.run(repo, "update-index", "-z", *how, stdin=git.joined(sorted(names)), index=index)


def copy(top: Path, to: Path) -> None:
    """Copy the user's index with its time, so that git rereads only the files that may have changed."""
    to.unlink(missing_ok=True)
    if (real := _users_index(top)).exists():
        shutil.copy2(real, to)


def save(top: Path, to: Path) -> str:
    """Save the user's index, and return HEAD's tree. Git never edits an index in place, so a hard link will do."""
    try:
        os.link(_users_index(top), to)
    except OSError:
        copy(top, to)
    return git.tree_of(top, "HEAD")


def restore(top: Path, saved: Path, head: str, only: Collection[str] | None) -> list[str]:
    """Put back the entries that differ from the `saved` index, or `only` those among them."""
    real = _users_index(top)
    if not real.exists() or (saved.exists() and saved.samefile(real)):
        return []
    was, now = (set(git.fields(top, "ls-files", "-z", "--stage", index=index)) for index in (saved, None))
    names = {name for name in map(_name, was ^ now) if only is None or name in only}
    if names:
        # If HEAD has moved, the user committed or pulled meanwhile, and the index rightly followed.
        names -= set(objects.differences(Repo(top), head, git.tree_of(top, "HEAD")))
    if names:
        # One call, so that an interruption cannot leave the entries removed. Mode 0 removes all stages of a name.
        nothing = "0" * len(next(iter(was ^ now)).split()[1])
        lines = [f"0 {nothing}\t{name}" for name in names]
        lines += sorted(line for line in was if _name(line) in names)
        git.run(top, "update-index", "-z", "--index-info", stdin=git.joined(lines))
    return sorted(names)


def _name(line: str) -> str:
    return line.partition("\t")[2]
