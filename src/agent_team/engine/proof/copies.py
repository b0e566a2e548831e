"""Scratch copies of a project, at any trees.

A copy lies in a temporary folder: the system's, or the sandbox's. Inside the project, the user's test runner would
collect it, and tools that search upwards (git, node, cargo, pytest) would find the user's files from it.
It is a repository of its own that borrows the user's objects, so the user's repository has no record of it.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from agent_team.engine import git
from agent_team.engine.core import globs, text
from agent_team.engine.core.trees import Trees
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import ignored, packages

# The user's repository does the checkout, so that its filters apply. These turn off its hooks and its file monitor.
SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=", "core.splitIndex=false", "index.sparse=false")
OPTIONS = [word for setting in SETTINGS for word in ("-c", setting)]
# Some tools make their folders read-only, and a command that is being killed may still be writing.
REMOVE = 'for _ in 1 2 3; do rm -rf -- "$@" && break; chmod -R u+rwX "$1"; sleep 1; done'
NAME = re.compile(r"/agent-team-[0-9a-f]{8}-")  # in the path of any copy
TEMPORARY = "trial-tmp"  # beside the repositories in a copy: the temporary folder of its commands


class Copy:
    def __init__(self, space: Workspace, root: Path, own_packages: bool, unreadable: Sequence[str]) -> None:
        self.space, self.root, self.own_packages = space, root, own_packages
        self.unreadable = unreadable  # patterns of absolute paths that the user keeps from agents
        self.is_kept = False
        self._lent: dict[str, list[str]] = {}

    @property
    def folder(self) -> Path:
        """The project's counterpart, where commands run."""
        return self.top(".")

    @property
    def links_to_packages(self) -> bool:
        return not self.own_packages and any(self._lent.values())

    def top(self, label: str) -> Path:
        """Repositories keep their names, and their places relative to each other."""
        shared = Path(os.path.commonpath([self.space.home(other) for other in self.space.labels]))
        return self.root / self.space.home(label).relative_to(shared.parent)

    def show(self, trees: Trees, keep_builds: bool = False) -> None:
        """Check out `trees`, and remove what earlier commands left. With `keep_builds`, ignored files stay."""
        shutil.rmtree(self.root / TEMPORARY, ignore_errors=True)
        (self.root / TEMPORARY).mkdir(exist_ok=True)
        for label in sorted(trees, key=lambda label: len(self.top(label).parts)):
            home, top = self.space.home(label), self.top(label)
            if label in self._lent:
                self._clean(label, keep_builds)
            else:
                _borrow(self.space.repo(label), top)
            read = ("read-tree", "--reset", "-u", "--no-recurse-submodules", trees[label])
            git.run(
                self.space.repo(label), *OPTIONS, f"--work-tree={top}", *read, index=top / ".git" / "index"
            )
            if label not in self._lent:
                self._lent[label] = packages.installed(home)
                for name in self._lent[label]:
                    packages.lend(home, top, name, self.own_packages)
            ignored.include(home, top)

    def keep(self) -> None:
        """Let the copy outlast its `with` block, until `discard`. It is for agents to read."""
        self.hide_unreadable()
        self.is_kept = True

    def hide_unreadable(self) -> None:
        """The user's rules name the project's paths, so they would not protect the copy's."""
        for label in self._lent if self.unreadable else ():
            top, home = self.top(label), self.space.home(label)
            for folder, inner, files in os.walk(top):
                inner[:] = [name for name in inner if name != ".git"]
                original = str(home / Path(folder).relative_to(top)).lstrip("/")
                for name in files:
                    if globs.is_listed(f"{original}/{name}", self.unreadable):
                        Path(folder, name).unlink()

    def _clean(self, label: str, keep_builds: bool) -> None:
        top = self.top(label)
        inner = (other.relative_to(top) for other in map(self.top, self._lent) if top in other.parents)
        spared = (re.sub(r"[][*?\\ ]", r"\\\g<0>", str(name)) for name in (*self._lent[label], *inner))
        options = ("-ffdq" if keep_builds else "-ffdqx", *(f"--exclude=/{name}" for name in spared))
        # Named outright, so that git searches no further if a command has removed the copy's repository.
        git.run(top, *OPTIONS, f"--git-dir={top / '.git'}", f"--work-tree={top}", "clean", *options)


@contextmanager
def scratch(
    space: Workspace,
    trees: Trees,
    owner: Path,
    purpose: str,
    own_packages: bool = False,
    parent: Path | None = None,
    unreadable: Sequence[str] = (),
) -> Iterator[Copy]:
    """A copy of `trees`, with the project's installed packages and what `.worktreeinclude` names.

    It is removed when the block ends or this process dies. `owner`, such as a run's folder, and `purpose`, a
    word, name it for `discard`. Ask for `own_packages` if a command may install some.
    """
    root = _new_folder(owner, purpose, parent)
    copy = Copy(space, root, own_packages, unreadable)
    # However this process ends, its end of the pipe closes.
    watcher = _shell(f"read -r _ || {REMOVE}", Path(tempfile.gettempdir(), root.name))
    try:
        copy.show(trees)
        yield copy
    finally:
        watcher.communicate(b"keep\n" if copy.is_kept else b"")


def root_of(folder: Path) -> Path:
    """The whole copy that a folder is in."""
    return next(parent for parent in folder.parents if (parent / TEMPORARY).is_dir())


def reviewers_folder(owner: Path, parent: Path | None = None) -> Path:
    """Where the reviewers of a run keep their scripts. It goes when the run's copies do."""
    found = [folder.resolve() for folder in existing(owner, "scripts") if folder.exists()]
    return min(found) if found else _new_folder(owner, "scripts", parent)


def existing(owner: Path, purpose: str = "") -> list[Path]:
    own = []
    for folder in Path(tempfile.gettempdir()).glob(_prefix(owner, purpose) + "*"):
        with suppress(FileNotFoundError):  # The background search may be removing its copy.
            own += [folder] if folder.lstat().st_uid == os.getuid() else []
    return own


def discard(owner: Path, purpose: str = "") -> None:
    """Remove the owner's copies: those that were kept, and any that a power cut left."""
    for folder in existing(owner, purpose):
        _shell(REMOVE, folder).communicate()


def _new_folder(owner: Path, purpose: str, parent: Path | None) -> Path:
    """A folder outside the system's temporary folder gets a link there, so that `existing` finds it."""
    folder = Path(tempfile.mkdtemp(prefix=_prefix(owner, purpose), dir=parent)).resolve()
    if not (link := Path(tempfile.gettempdir(), folder.name)).exists():
        link.symlink_to(folder)
    return folder


def _prefix(owner: Path, purpose: str) -> str:
    return f"agent-team-{text.digest(os.path.realpath(owner))[:8]}-{purpose and purpose + '-'}"


def _shell(script: str, folder: Path) -> Popen[bytes]:
    """The script gets the real folder, and then the link to it if there is one."""
    command = ["sh", "-c", script, "sh", str(folder.resolve()), str(folder)]
    return Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _borrow(repo: git.Repo, top: Path) -> None:
    """Start a repository at the user's commit, so that a check may ask git about files and history."""
    asked = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow", "--revs-only", "HEAD")
    kind, objects, shallow, *head = git.run(repo, "rev-parse", *asked).split("\n")
    top.mkdir(parents=True, exist_ok=True)
    git.run(top, "init", "--quiet", "--template=", f"--object-format={kind}")
    (top / ".git/objects/info/alternates").write_bytes(os.fsencode(repo.top / objects) + b"\n")
    if (repo.top / shallow).exists():
        shutil.copy(repo.top / shallow, top / ".git")
    if head:
        (top / ".git/HEAD").write_text(f"{head[0]}\n")
