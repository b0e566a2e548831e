"""What is known about a run. Only `events.apply` changes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.team import Team
from agent_team.engine.git.snapshots import Change, Trees, Untracked

Report = dict[str, Any]

LIVE = ("spawned", "running", "interrupted")
FINISHED = ("done", "waived")


class Usage(TypedDict):
    input: int
    output: int
    cache_write: int
    cache_read: int


def spent(used: Usage) -> int:
    """What counts against a budget. Cache reads do not: they repeat the whole context on every call."""
    return used["input"] + used["output"] + used["cache_write"]


class Result(TypedDict):
    """One command's outcome on one tree."""

    command: str
    status: str  # pass, fail, timeout, missing (not installed) or unstable (the tree changed under it)
    exit: int | None
    flaky: bool
    output: str
    seconds: float
    tree: str


class Evidence(TypedDict):
    """The joined work as the engine last saw it."""

    trees: Trees
    results: dict[str, Result]  # by command
    changes: list[Change]  # since the base
    diff: str  # a file in the run's folder
    unreviewed: list[str]  # paths changed since the last review
    delta: str  # their diff


class Hold(TypedDict):
    """Why a task waits for the user."""

    reason: str  # blocked, red or failed
    text: str
    needs: list[str]
    checks: list[str]


@dataclass
class Worker:
    """One attempt at a task."""

    task: str
    role: str
    attempt: int
    round: int
    model: str
    call: str  # the tool call that started it
    spawned_at: float
    status: str = "spawned"  # LIVE, then done, held, lost, void or dropped
    address: str = ""  # where the lead can reach it
    key: str = ""  # who holds the claim
    transcript: str = ""
    active_at: float = 0
    ended_at: float = 0
    sent_back: int = 0
    continued: bool = False
    waiting: bool = False  # stopped on purpose, for a command
    stray: bool = False  # given up on, but perhaps still running
    note: str = ""  # why it was interrupted or ended early
    report: Report | None = None
    saw: Evidence | None = None  # what a reviewing worker was given
    tier: str = "subagents"
    worktrees: dict[str, str] = field(default_factory=dict)
    start: Trees = field(default_factory=dict)
    result: Trees = field(default_factory=dict)
    merged: bool = False
    merged_at: float = 0
    leftovers: dict[str, str] = field(default_factory=dict)  # in its worktrees

    # A teammate outlives its turns, and its task.
    sent: int = 0  # messages
    wrote: bool = False  # it has sent one in this turn
    unread: bool = False  # one came in this turn, and will start its next
    woken_at: float = 0  # when a message last ended its rest
    awaits: str = ""  # what its last turn ended for: a message or a command
    idle: bool = False
    asked_at: float = 0  # to shut down
    dismissed: bool = False

    @property
    def name(self) -> str:
        return f"{self.task}-{self.attempt}"


@dataclass
class Progress:
    status: str = "pending"  # then active, held, done or waived
    attempts: list[Worker] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)
    granted: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    failures: int = 0
    hold: Hold | None = None
    accepted: bool = False  # the user passed its stage gate, or waived its verdict


@dataclass
class State:
    team: Team
    request: str
    lead: str  # the session that leads
    seal: str
    opened_at: float
    opening: Trees
    transcripts: list[str] = field(default_factory=list)  # the lead's

    plan: Plan | None = None  # the latest valid plan
    approved: Plan | None = None
    confirmed: bool = False  # whether the user's approval covers `plan`
    plan_digest: str = ""  # of the plan file, as last read
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    revising: str | None = None  # the user's note, while they wait for a changed plan
    wish: str = ""  # the user's note for the builders of the next round
    resumed: bool = False

    round: int = 0
    rounds_at: list[float] = field(default_factory=list)
    extra_rounds: int = 0
    allowance: int = 0  # spawns that the user allowed past a cap
    lifted: list[str] = field(default_factory=list)  # caps that the user waived
    tasks: dict[str, Progress] = field(default_factory=dict)
    once_owned: list[str] = field(default_factory=list)  # by writers that worked under an earlier plan
    passed_stages: list[int] = field(default_factory=list)

    base: Trees = field(default_factory=dict)
    untracked: dict[str, Untracked] = field(default_factory=dict)
    tip: Trees = field(default_factory=dict)  # what a new worktree starts from
    target: dict[str, str] = field(default_factory=dict)  # the worktree of a branch under review
    baseline: dict[str, Result] | None = None
    setup_failure: Result | None = None
    evidence: Evidence | None = None
    stale: bool = False  # whether the tree may have moved since `evidence`
    reviewed: Trees = field(default_factory=dict)
    rest: Trees = field(default_factory=dict)  # the project when no writer was last at work
    writing: bool = False  # whether one has started since
    written: set[str] = field(default_factory=set)  # paths that changed while one was
    disturbed: list[str] = field(default_factory=list)  # paths that changed after the last one ended
    document: str = ""  # its hash
    assembled: str = ""  # its hash, if the engine put it together from reports
    passes: dict[str, Result] = field(default_factory=dict)  # by tree and command
    failures: dict[str, Result] = field(default_factory=dict)
    flaky: list[str] = field(default_factory=list)
    checking: dict[str, dict[str, Any]] = field(default_factory=dict)  # commands now running
    leftovers: dict[str, str] = field(default_factory=dict)  # each with a hash of what a command left there
    rewritten: set[str] = field(default_factory=set)  # leftovers that the base has a version of

    waived: set[str] = field(default_factory=set)  # criteria
    waivers: list[str] = field(default_factory=list)
    irregularities: list[str] = field(default_factory=list)
    refusals: int = 0

    shown: dict[str, Any] | None = None  # the gate that the user last saw
    nudges: dict[str, int] = field(default_factory=dict)
    usage: dict[str, Usage] = field(default_factory=dict)  # by attempt, and `lead/<round>`
    measured_at: float = 0
    queued: list[float] = field(default_factory=list)  # when verbs that waited for a turn's end were typed
    tier_off: bool = False  # the plan's tier failed in this client, so subagents stand in
    client_team: str = ""  # the client's name for the teammates' team
    task_lists: list[str] = field(default_factory=list)  # the client's lists that the tasks were mirrored in
    paused: bool = False
    outcome: str = ""
    commit: str = ""  # what "Approve and commit" did
    ended_at: float = 0
    closed_at: float = 0  # when the lead's last turn ended
    last_event_at: float = 0

    def progress(self, task: str) -> Progress:
        return self.tasks.get(task) or Progress()

    def workers(self) -> Iterator[Worker]:
        return (worker for progress in self.tasks.values() for worker in progress.attempts)

    def live(self) -> list[Worker]:
        return [progress.attempts[-1] for progress in self.tasks.values() if progress.status == "active"]

    def last(self, task: str) -> Worker | None:
        return next(reversed(self.progress(task).attempts), None)

    def reported(self, task: str) -> Worker | None:
        """The task's latest attempt that gave a report which still counts."""
        attempts = reversed(self.progress(task).attempts)
        return next((worker for worker in attempts if worker.report and worker.status != "void"), None)

    def is_finished(self, task: Task) -> bool:
        return self.progress(task.id).status in FINISHED or self.is_idle(task)

    def is_idle(self, task: Task) -> bool:
        return task.on_demand and task.id not in self.tasks

    def gave_up(self, task: str) -> bool:
        """Whether the user chose to go on without this task's work."""
        worker = self.last(task)
        tried = worker and worker.report and worker.report["status"] == "done"
        return self.progress(task).status == "waived" and not tried

    def leftovers_in(self, worktrees: Mapping[str, str]) -> dict[str, str]:
        own = (worker.leftovers for worker in self.workers() if worktrees and worker.worktrees == worktrees)
        return next(own, self.leftovers)

    def owns(self, task: Task) -> list[str]:
        progress = self.progress(task.id)
        return task.owns + progress.granted + progress.conflicts

    def owned(self, graph: Graph) -> list[str]:
        """Every pattern that some writer of the run may write, or could while it worked."""
        writers = (task for task in graph.tasks.values() if task.role["writes"] and not self.is_idle(task))
        return list(
            dict.fromkeys([*(path for task in writers for path in self.owns(task)), *self.once_owned])
        )

    def unmerged(self) -> list[Worker]:
        last = (progress.attempts[-1] for progress in self.tasks.values() if progress.attempts)
        done = (worker for worker in last if self.tasks[worker.task].status in FINISHED)
        return sorted(
            (worker for worker in done if worker.result and not worker.merged), key=lambda w: w.ended_at
        )

    @property
    def max_rounds(self) -> int:
        plan = self.approved or self.plan
        return (plan["max_rounds"] if plan else self.team["max_rounds"]) + self.extra_rounds

    @property
    def tier(self) -> str:
        """Scouts before gate A are always subagents."""
        return self.approved["tier"] if self.approved and not self.tier_off else "subagents"

    @property
    def tokens(self) -> int:
        return sum(map(spent, self.usage.values()))
