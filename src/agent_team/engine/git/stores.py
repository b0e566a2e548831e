"""A run's own object store: a bare repository in `.git/agent-team/`, which borrows the user's objects.

Snapshots hold the user's untracked secrets. Here no push can carry them, `git gc` and `git clean` leave them
alone, and removing the folder removes them.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import text
from agent_team.engine.git import Repo, objects
from agent_team.errors import TeamError


def folder(top: Path) -> Path:
    """The folder of all runs' stores. A repository's worktrees share it."""
    return git.common_folder(top) / "agent-team"


def of(top: Path, run_folder: Path) -> Path:
    """A run's store for one repository. It records the path to the run's folder, so that `cleanup` finds its owner."""
    if not (top / ".git").exists():
        raise TeamError(
            f"{top} is no longer a git repository, and the run's snapshots were in it. Move it back."
        )
    store = create(top, run_folder.name)
    way = os.path.relpath(run_folder, store)
    if not (note := store / "runs" / text.digest(way)).exists():
        note.parent.mkdir(exist_ok=True)
        note.write_bytes(os.fsencode(way))
    return store


def users(store: Path) -> set[Path]:
    """The folders of the runs that need a store. Runs in two worktrees of a repository may have the same id."""
    noted = (store / os.fsdecode(note.read_bytes()) for note in store.glob("runs/*"))
    return {run_folder.resolve() for run_folder in noted if run_folder.exists()}


def was_used(store: Path) -> bool:
    return (store / "runs").exists()


def create(top: Path, run: str) -> Path:
    store = folder(top) / run
    if not store.exists():
        kind = git.run(top, "rev-parse", "--show-object-format")
        store.parent.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".", dir=store.parent))
        git.run(draft, "init", "--quiet", "--bare", "--template=", f"--object-format={kind}")
        (draft / "objects/info/alternates").write_text("../../../objects\n")
        # Ignored files are copied with the store as the repository, and must keep every byte.
        (draft / "info").mkdir()
        (draft / "info/attributes").write_text("* -text -filter -ident !eol !working-tree-encoding\n")
        try:
            draft.rename(store)
        except OSError:  # another hook was first
            shutil.rmtree(draft)
    return store


def run(store: Path, *args: str, stdin: bytes = b"") -> str:
    """Run git in the store itself. Two hooks may want the same ref at once."""
    return git.run(store, "--git-dir=.", "-c", "core.filesRefLockTimeout=5000", *args, stdin=stdin)


def keep(repo: Repo, ref: str, tree: str) -> None:
    """Put a tree on a ref of the store, safe from the user's `git gc`."""
    assert repo.store
    # Git does not write an object that the user's repository has, even one that `git gc` is about to drop.
    loose = repo.store / "objects"
    if borrowed := [oid for oid in _beyond_head(repo, tree) if not (loose / oid[:2] / oid[2:]).exists()]:
        git.run(repo, "pack-objects", "--quiet", os.fspath(loose / "pack/pack"), stdin=_lines(borrowed))
    run(repo.store, "update-ref", ref, tree)


def admit(repo: Repo, tree: str) -> None:
    """Copy one tree into the user's own repository, so that a commit or their index can name it."""
    pack = git.output(repo, "pack-objects", "--quiet", "--stdout", stdin=_lines(_beyond_head(repo, tree)))
    git.run(repo.top, "unpack-objects", "-q", stdin=pack)


def _beyond_head(repo: Repo, tree: str) -> list[str]:
    """The objects of `tree` that the user's last commit does not hold at the same path."""
    head = git.tree_of(repo.top, "HEAD")
    changed = git.fields(repo, "diff-tree", "-r", "-t", "-z", "--no-renames", "--diff-filter=d", head, tree)
    entries = (line.split() for line in changed[::2])
    return [] if tree == head else [tree, *(oid for _, mode, _, oid, _ in entries if mode != objects.GITLINK)]


def _lines(ids: list[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in ids).encode()
