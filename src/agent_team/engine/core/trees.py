"""What the ledger stores of working trees: snapshots, and who changed each file since."""

from __future__ import annotations

from typing import TypedDict

from agent_team.engine.core.structs import Struct

# A tree for each repository, under its label: the path from the project to its top folder.
Trees = dict[str, str]
# A file as git knows it, "<mode> <object>". Empty where there is no file.
Version = str

# The places that a run watches. A builder's worktree goes by its attempt's name.
PROJECT, TARGET = "", "."
# Authors that are no task. A task's id cannot hold a space.
LEAD, CHECKS, OUTSIDE, DISOWNED = "the lead", "the checks", "from outside", "not mine"


class Change(TypedDict):
    path: str
    status: str  # A, M or D
    added: int
    removed: int


class Untracked(TypedDict):
    """What git ignored at gate A. A later change to .gitignore does not make those files look new."""

    at: float
    ignored: list[str]  # files, and folders with a trailing slash


class Work(TypedDict):
    """The team's change to a file. What others changed there is in both versions, or in neither."""

    task: str
    before: Version
    after: Version
    named: bool  # an edit tool, the plan or the command's own words named the file, so it is no by-product
    generated: bool  # `before` came from one of the plan's commands
    mixed: bool  # it holds somebody else's edit, which could not be taken out


class Other(TypedDict):
    """A file that changed with no agent behind it."""

    by: str  # OUTSIDE, DISOWNED, or CHECKS once the plan's commands have written it twice
    times: int
    under_check: bool  # the last time
    is_log: bool  # it cannot affect the checks


class Stray(TypedDict):
    """An agent's change to a file that it does not own."""

    by: str
    before: Version


class Record(TypedDict):
    """All that is known of a file after a change."""

    path: str
    version: Version
    work: Work | None
    other: Other | None
    stray: Stray | None
    matters: bool  # the change can affect the checks


class Files(Struct):
    """One place's files that have changed since its `base`."""

    base: Trees = {}
    folders: dict[str, str] = {}  # worktrees, by label; empty for the project
    seen: dict[str, Version] = {}  # at the last look
    work: dict[str, Work] = {}
    others: dict[str, Other] = {}
    strays: dict[str, Stray] = {}
    mattered: dict[str, int] = {}  # each one's changes that can affect checks
    unsorted: bool = False  # 0.1.0 recorded no authors; see runtime/upgrade.py

    @property
    def changes(self) -> int:
        return sum(self.mattered.values())


class Write(TypedDict):
    """One file of a merge into the project."""

    path: str
    old: Version
    new: Version
    task: str
