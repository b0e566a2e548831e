"""Running git."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from agent_team.errors import TeamError

# For the engine's own commits, which only worktrees see. The user may have no identity set.
IDENTITY = ("-c", "user.name=agent-team", "-c", "user.email=agent-team@localhost")
# Inherited from a git hook or alias, these would point every command at another repository.
LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Our own indexes are never split, and hashing a file for them must not fail over its line endings.
SETTINGS = ("-c", "core.quotePath=false", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
# A partial clone's fetch may start `git gc`, which would judge a store's objects by the user's refs.
NO_UPKEEP = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")
DISK_FULL = " Free some disk space, then type `/agent-team resume`."


class Repo(NamedTuple):
    """A checkout, with the run's store (see `stores`). Git reads objects from both, and writes only to the store."""

    top: Path
    store: Path | None = None


def _repo(where: Path | Repo) -> Repo:
    return where if isinstance(where, Repo) else Repo(where)


def call(
    where: Path | Repo, *args: str, stdin: bytes = b"", index: Path | None = None
) -> subprocess.CompletedProcess[bytes]:
    folder, store = _repo(where)
    env = {name: value for name, value in os.environ.items() if name not in LOCATING}
    env.update(GIT_OPTIONAL_LOCKS="0", GIT_LITERAL_PATHSPECS="1", GIT_TERMINAL_PROMPT="0")
    if index:
        env["GIT_INDEX_FILE"] = str(index)
    if store:
        env["GIT_OBJECT_DIRECTORY"] = str(store / "objects")
    command = ["git", "-C", str(folder), *SETTINGS, *(NO_UPKEEP if store else ()), *args]
    try:
        return subprocess.run(command, input=stdin, env=env, capture_output=True)
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, b"", b"git is not installed")


def output(where: Path | Repo, *args: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
    done = call(where, *args, stdin=stdin, index=index)
    if done.returncode:
        reason = (done.stderr or done.stdout).decode(errors="replace").strip()[-1000:]
        fix = DISK_FULL if "No space left" in reason else ""
        raise TeamError(f"git failed in {_repo(where).top}: {reason}{fix}")
    return done.stdout


def run(where: Path | Repo, *args: str, stdin: bytes = b"", index: Path | None = None) -> str:
    return os.fsdecode(output(where, *args, stdin=stdin, index=index)).removesuffix("\n")


def fields(where: Path | Repo, *args: str, index: Path | None = None) -> list[str]:
    """The output of a command that was given -z."""
    return os.fsdecode(output(where, *args, index=index)).split("\0")[:-1]


def joined(items: list[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def probe(where: Path | Repo, *args: str) -> str:
    """A command's output, or nothing if it fails."""
    done = call(where, *args)
    return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def toplevel(folder: Path) -> Path | None:
    done = call(folder, "rev-parse", "--show-toplevel")
    if b"safe.directory" in done.stderr:
        fix = os.fsdecode(done.stderr).strip().rpartition("\n")[2].strip()  # git's last line is the command
        raise TeamError(f"git does not trust {folder}, which another user owns. If you do, run: {fix}")
    return None if done.returncode else Path(os.fsdecode(done.stdout).removesuffix("\n")).resolve()


def own_folder(top: Path) -> Path:
    """Where git keeps a checkout's HEAD and index."""
    link = top / ".git"
    # In a linked worktree or a submodule, `.git` is a file that names the folder.
    named = os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").strip() if link.is_file() else ".git"
    return (top / named).resolve()


def common_folder(top: Path) -> Path:
    """Where git keeps the objects and refs that a repository's worktrees share."""
    link = own_folder(top) / "commondir"
    return (link.parent / os.fsdecode(link.read_bytes()).strip()).resolve() if link.exists() else link.parent


def commit_id(folder: Path, name: str) -> str:
    return probe(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def tree_of(folder: Path, commit: str) -> str:
    """A commit's tree; the empty tree for HEAD where there is no commit yet."""
    return probe(folder, "rev-parse", "--verify", "--quiet", f"{commit}^{{tree}}") or run(folder, "mktree")
