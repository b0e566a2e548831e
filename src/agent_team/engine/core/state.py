"""What is known about a run. Only events change it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from agent_team.engine.core.feedback import Feedback, Waiver
from agent_team.engine.core.findings import Finding, ReviewFolders
from agent_team.engine.core.follow_up import FollowUp
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Criterion, Plan
from agent_team.engine.core.proof import Proof
from agent_team.engine.core.structs import Struct
from agent_team.engine.core.team import Role, Team
from agent_team.engine.core.tiers import BY_NAME, SUBAGENTS, ClientTeam, Teammate, Tier
from agent_team.engine.core.trees import (
    PROJECT,
    TARGET,
    Candidate,
    Change,
    Files,
    Heads,
    Overwritten,
    Trees,
    Untracked,
    Version,
    Write,
)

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
    """What one command did on one candidate."""

    command: str
    status: str  # pass, fail, timeout, missing (not installed) or unstable (the candidate changed under it)
    exit: int | None
    flaky: bool
    output: str
    seconds: float
    tree: str  # the identity of the candidate that it ran on
    log: str  # a file in the run's folder


class Evidence(TypedDict):
    """A candidate, and what the engine has seen of it."""

    candidate: Candidate
    trees: Trees  # what a trial runs on: the candidate, with the files that set-up and checks generated
    old: Trees  # the same without the team's work
    key: str  # a digest of the candidate and of its checks' results
    results: dict[str, Result]  # by command
    needs: list[str]  # files that are not in the candidate, though a check passes only with them
    not_tried_alone: list[str]  # commands that pass beside the user's other work, and in no copy
    tangled: list[str]  # the team's files in which the user's uncommitted lines cannot be left out
    changes: list[Change]  # the team's
    diff: str  # a file in the run's folder
    unreviewed: list[str]  # paths changed since the last review
    delta: str  # their diff


class Hold(TypedDict):
    """Why a task waits for the user."""

    reason: str  # blocked, question, red, worktree or failed
    text: str
    needs: list[str]  # paths that it asks for
    checks: list[str]  # commands that still fail


def hold(reason: str, text: str, needs: Sequence[str] = (), checks: Sequence[str] = ()) -> Hold:
    return Hold(reason=reason, text=text, needs=list(needs), checks=list(checks))


class Words(TypedDict):
    """Something that the user said after the request, as a hook heard it."""

    asked: str  # the lead's question, if this answers one
    said: str


class Worktree(Struct):
    """A builder's own git worktrees. Empty if it works in the project itself."""

    places: dict[str, str] = {}  # a folder for each repository
    start: Trees = {}  # the files before its work
    result: Trees = {}  # the same with its work
    merged: bool = False


class Worker(Struct):
    """One attempt at a task."""

    task: str
    role: str
    attempt: int
    round: int
    model: str
    call: str  # the tool call that started it
    spawned_at: float
    status: str = "spawned"  # LIVE, then done, held, lost, void, limited or dropped
    address: str = ""  # the name or id by which the lead can message it
    key: str = ""  # identifies the agent that read its brief, and so claimed the task
    transcript: str = ""
    active_at: float = 0
    ended_at: float = 0
    sent_back: int = 0
    continued: bool = False
    waiting: bool = False  # it ended its turn to wait for a command of its own
    abandoned: bool = False  # given up on, but perhaps still running
    note: str = ""  # why it was interrupted or ended early
    report: Report | None = None
    saw: Evidence | None = None  # what a reviewing worker was given
    files_at_spawn: dict[str, Version] = {}  # for a reviewing worker: the changed files when it started
    asked_to_claim: bool = False  # it was sent back to say which files are its own
    told_of_repro: bool = False  # it was sent back because the command of one of its findings passes
    tier: str = SUBAGENTS.name
    worktree: Worktree = Worktree()
    teammate: Teammate = Teammate()

    @property
    def name(self) -> str:
        return f"{self.task}-{self.attempt}"

    @property
    def traits(self) -> Tier:
        return BY_NAME[self.tier]


class Progress(Struct):
    status: str = "pending"  # then active, held, done or waived
    attempts: list[Worker] = []
    feedback: list[Feedback] = []
    granted: list[str] = []  # paths that the user let it write, beyond its `owns`
    conflicts: list[str] = []  # paths with merge conflicts for it to resolve
    failures: int = 0  # attempts lost in a row
    hold: Hold | None = None
    passed: bool = False  # the user approved it at the gate after it


class Lead(Struct):
    """The session that leads."""

    session: str
    seal: str  # see `paths.seal`
    transcripts: list[str]
    nudges: dict[str, int] = {}  # reminders, by what they were about
    ended_elsewhere: bool = False  # the run was ended from another session
    mode: str = ""  # its permission mode
    may_leave_plan_mode: bool = False  # the user has approved the plan while in that mode
    heard: dict[str, str] = {}  # the key of the gate that the lead and the user were each last told of


class Planning(Struct):
    latest: Plan | None = None  # the latest valid plan
    approved: Plan | None = None
    confirmed: bool = False  # whether the user's approval covers `latest`
    digest: str = ""  # of the plan file, as last read
    faults: list[str] = []
    warnings: list[str] = []
    revising: str | None = None  # the user's note, while they wait for a changed plan
    unattended: bool = False  # the user typed that a plan of trusted commands needs no gate A
    trusted: bool = False  # the run is unattended, and `latest` may skip gate A
    outside_sandbox: bool = False  # the client's sandbox is on and cannot be entered, and gate A says so
    resumed: bool = False  # another session took over, and its user has not approved the plan yet
    unreadable: list[str] = []  # the paths that the user's rules keep from agents; see `Rules`
    follow_up: FollowUp | None = None  # what the plan has to keep and to answer
    once_owned: list[str] = []  # the `owns` of writers that worked before the plan was amended

    @property
    def current(self) -> Plan | None:
        """The plan that workers work under: the approved one, or before gate A the draft."""
        return self.approved or self.latest


class Merging(TypedDict):
    tasks: list[str]
    writes: list[Write]
    conflicts: dict[str, str]


class Tree(Struct):
    opening: Trees  # the project when the run opened
    places: dict[str, Files] = {}  # the project and each worktree, from gate A on
    untracked: dict[str, Untracked] = {}
    disturbed: list[str] = []  # the team's or tracked files, changed from outside after the last writer ended
    hidden: list[str] = []  # added by a writer, but ignored by git or too large
    put_back: dict[str, list[str]] = {}  # stray files, by the ref that keeps them
    overwritten: dict[str, Overwritten] = {}  # the user's ignored data
    merging: Merging | None = None  # under way
    heads: Heads = Heads()
    is_wound_up: bool = False  # the run has ended, and its copies and merged worktrees are removed

    @property
    def files(self) -> Files:
        return self.places.get(PROJECT) or Files()

    @property
    def base(self) -> Trees:
        return self.files.base

    @property
    def shown(self) -> str:
        """The place that checks and reviewers see."""
        return TARGET if TARGET in self.places else PROJECT

    @property
    def target(self) -> dict[str, str]:
        """The worktree of a branch under review."""
        return self.places[TARGET].folders if TARGET in self.places else {}


class Commit(TypedDict):
    repository: str  # its label
    id: str
    branch: str  # empty on a detached HEAD
    began_on: str  # the branch that the user was on
    files: int
    index_is_behind: bool  # git's index could not be brought up to the commit


class CommitFailure(TypedDict):
    repository: str
    output: str  # the words of git and its hooks
    rewritten: list[str]  # the files that a hook changed
    step: str  # the earlier step whose commit it was, if any


class Shipping(Struct):
    branch: str | None = None  # the user's own choice, in place of the plan's
    message: str = ""  # the user's own commit message
    tries: int = 0  # how often the user has asked for the commit
    is_due: bool = False  # the latest try has not ended yet
    began_on: dict[str, str] = {}  # each repository's branch when that try began
    step: str = ""  # the pipeline's step that it commits; empty at gate B
    failure: CommitFailure | None = None  # why the latest try failed
    as_one: bool = False  # earlier steps cannot be committed as they were, so they go in with the current one
    commits: list[Commit] = []
    builds_next: bool = False  # the user has asked for a run that takes up the document


class PassedStep(Struct):
    """A step of a pipeline that the user has let through."""

    task: str
    message: str
    candidate: Candidate
    paths: list[str]  # the candidate's files
    passing: list[str]  # the commands that passed on it
    proof: Proof | None
    is_committed: bool = False


class Crossed(TypedDict):
    """A check that did not pass on a rival's code with another's tests. If both lists are empty, it could not run."""

    tests_of: str
    command: str
    failed: list[str]  # the tests that fail for a reason of behaviour
    private: list[str]  # those that only need names which their author made up
    output: str  # of those that failed, or else why it could not run
    repro: str


class Entry(TypedDict):
    """The work of a rival that passed its checks."""

    attempt: str
    evidence: Evidence
    crossed: list[Crossed]
    folder: str  # a copy, for the reviewer


class Contest(Struct):
    """The comparison of the rivals that build one task."""

    held_back: set[str] = set()  # the rivals whose work is not to be merged
    entries: dict[str, Entry] = {}  # by task
    winner: str = ""
    reason: str = ""  # the summary of the reviewer that chose it

    @property
    def losers(self) -> list[str]:
        return sorted(self.held_back) if self.winner else []


class Checks(Struct):
    """What the engine has found by running commands itself."""

    baseline: dict[str, Result] | None = None
    setup_failure: Result | None = None
    latest: Evidence | None = None
    subject: str = ""  # what `latest` is about; see `candidate.subject`
    reviewed: Evidence | None = None  # what the last review saw
    baseline_trees: Trees = {}  # what the baseline ran on
    proof: Proof | None = None  # the last that was made; see `verdicts.proof`
    proved: str = ""  # the key of the evidence that it is about
    document: str = ""  # the hash of the finished document
    assembled: str = ""  # the hash of the last document that the engine put together from reports
    passes: dict[str, Result] = {}  # by candidate and command
    failures: dict[str, Result] = {}
    flaky: list[str] = []
    running: dict[str, dict[str, Any]] = {}  # commands, by their log
    contest: Contest = Contest()


class User(Struct):
    """What the user saw, asked for and allowed."""

    shown: dict[str, Any] | None = None  # the gate that they last saw
    queued: list[float] = []  # when verbs that waited for a turn's end were typed
    wish: str = ""  # their note for the builders of the next round
    # The round and the work that they last sent back from gate B, and their note.
    revised: tuple[int, Evidence | None, str] | None = None
    passed_stages: list[int] = []
    waived: set[str] = set()  # criteria
    waivers: list[Waiver] = []
    lifted: list[str] = []  # the topics of caps and set-up failures that they waived
    allowance: int = 0  # how many more agents may start past a cap
    words: list[Words] = []
    paused: bool = False
    runs_through: bool = False  # a pipeline's remaining steps need no approval
    timeouts: dict[str, float] = {}  # for checks that needed longer


class Cost(Struct):
    usage: dict[str, Usage] = {}  # by attempt, and `lead/<round>`
    measured_at: float = 0
    limit: str = ""  # the words of a rate or usage limit that the run has met

    @property
    def tokens(self) -> int:
        return sum(map(spent, self.usage.values()))


class State(Struct):
    team: Team
    request: str
    opened_at: float
    last_event_at: float
    lead: Lead
    tree: Tree
    plan: Planning = Planning()
    tasks: dict[str, Progress] = {}
    evidence: Checks = Checks()
    findings: dict[str, Finding] = {}  # by id
    review_folders: ReviewFolders = ReviewFolders()
    user: User = User()
    cost: Cost = Cost()
    shipping: Shipping = Shipping()
    steps: list[PassedStep] = []
    teammates: ClientTeam = ClientTeam()

    round: int = 0
    rounds_at: list[float] = []
    extra_rounds: int = 0
    tier_off: bool = False  # the plan's tier failed in this client, so subagents stand in
    irregularities: list[str] = []
    refusals: int = 0
    outcome: str = ""
    ended_at: float = 0
    closed_at: float = 0  # when the lead's last turn ended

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
        """True for a task on demand that nothing has called yet."""
        latest = self.evidence.latest
        changed = (change["path"] for change in latest["changes"]) if latest else ()
        return task.on_demand and task.id not in self.tasks and not task.watched(changed)

    def open_criteria(self, graph: Graph) -> list[Criterion]:
        """Those that the user has not waived."""
        return [item for item in graph.plan["criteria"] if item["id"] not in self.user.waived]

    def gave_up(self, task: str) -> bool:
        """Whether the user chose to go on without this task's work."""
        worker = self.last(task)
        tried = worker and worker.report and worker.report["status"] == "done"
        return self.progress(task).status == "waived" and not tried

    def known_as(self, key: str) -> Worker | None:
        """The latest attempt that this agent claimed."""
        claimed = (worker for worker in self.workers() if key and worker.key == key)
        return max(claimed, key=lambda worker: worker.spawned_at, default=None)

    def role(self, worker: Worker) -> Role:
        return self.team["roles"][worker.role]

    def writes(self, worker: Worker) -> bool:
        return self.role(worker)["writes"]

    def owns(self, task: Task) -> list[str]:
        progress = self.progress(task.id)
        return task.owns + progress.granted + progress.conflicts

    def owned(self, graph: Graph) -> list[str]:
        """Every pattern that some writer of the run may write, or could while it worked."""
        writers = (task for task in graph.tasks.values() if task.role["writes"] and not self.is_idle(task))
        owned = [path for task in writers for path in self.owns(task)]
        return list(dict.fromkeys(owned + self.plan.once_owned))

    def unmerged(self) -> list[Worker]:
        last = (progress.attempts[-1] for progress in self.tasks.values() if progress.attempts)
        wanted = (worker for worker in last if worker.task not in self.evidence.contest.held_back)
        done = (worker for worker in wanted if self.tasks[worker.task].status in FINISHED)
        due = (worker for worker in done if worker.worktree.result and not worker.worktree.merged)
        return sorted(due, key=lambda worker: worker.ended_at)

    @property
    def max_rounds(self) -> int:
        plan = self.plan.current
        return (plan["max_rounds"] if plan else self.team["max_rounds"]) + self.extra_rounds

    @property
    def tier(self) -> str:
        """Scouts before gate A are always subagents."""
        return self.plan.approved["tier"] if self.plan.approved and not self.tier_off else SUBAGENTS.name

    @property
    def tier_traits(self) -> Tier:
        return BY_NAME[self.tier]
