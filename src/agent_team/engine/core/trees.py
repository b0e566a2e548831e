"""What the ledger stores of working trees: snapshots, and who changed each file since."""

from __future__ import annotations

from typing import TypedDict

from agent_team.engine.core.structs import Struct

# A tree for each repository, under its label: the path from the project to its top folder.
Trees = dict[str, str]
# A file as git knows it, "<mode> <object>". Empty where there is no file.
Version = str

# The places that a run watches: the project, and a branch under review. A builder's worktree has its attempt's name.
PROJECT, TARGET = "", "."
# The authors of a change that are not tasks. Each holds a space, which a task's id cannot.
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
    """The team's change to a file. It leads from `before` to `after`, and holds no edit that anybody else made."""

    task: str
    before: Version
    after: Version
    named: bool  # an edit tool, the plan or the command itself named the file, so it cannot be disowned
    mixed: bool  # somebody else's lines are in `after` alone, because they could not be separated


class AgentChange(TypedDict):
    """A change that was made during an agent's call, and the version that it replaced."""

    by: str  # a task, or LEAD
    before: Version


class Record(TypedDict):
    """All that is known of a file after a change. `Files` says what each field means."""

    path: str
    version: Version
    work: Work | None
    other: str
    stray: AgentChange | None
    unclaimed: AgentChange | None
    is_tracked: bool


class Files(Struct):
    """One place's files that have changed since its `base`, by path."""

    base: Trees = {}  # the files on disk when work began, the user's uncommitted changes included
    folders: dict[str, str] = {}  # worktrees, by label; empty for the project
    seen: dict[str, Version] = {}  # at the last look
    tracked: set[str] = set()  # those of `seen` that were in HEAD when they last changed
    work: dict[str, Work] = {}  # the team's files
    others: dict[str, str] = {}  # changed by no agent: OUTSIDE, CHECKS or DISOWNED
    strays: dict[str, AgentChange] = {}  # certainly changed by an agent that does not own the file
    unclaimed: dict[str, AgentChange] = {}  # changed while an agent's command ran, so perhaps by the user
    told: dict[str, str] = {}  # the agent that has been told of a stray or unclaimed change
    at_step: dict[str, Version] = {}  # stands in for `base` once a pipeline's earlier steps are committed
    included: set[str] = set()  # by the user, to be committed whole
    excluded: set[str] = set()  # by the user, until a writer changes the file again


class Heads(Struct):
    """Where each repository's HEAD is, by label. A commit is empty where there is none yet."""

    first: dict[str, str] = {}  # when work began
    now: dict[str, str] = {}  # at the last look
    branch: str = ""  # of the project's own repository; empty on a detached HEAD
    under_way: str = ""  # a merge, rebase or the like that the user is in the middle of


class Candidate(TypedDict):
    """What "Approve and commit" would write: for each repository, a tree and the commit that it goes on."""

    base: dict[str, str]
    trees: Trees


class Overwritten(TypedDict):
    """An ignored file of the user's that changed under a command."""

    before: Version
    after: Version


class Write(TypedDict):
    """One file of a merge into the project."""

    path: str
    old: Version
    new: Version
    task: str
