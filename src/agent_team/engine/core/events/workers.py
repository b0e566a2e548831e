"""A worker's life, from its spawn to its report."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import end, fail, irregular, latest, reopen
from agent_team.engine.core.events.findings import forget_report, take_report
from agent_team.engine.core.events.rivals import take_choice
from agent_team.engine.core.feedback import Feedback
from agent_team.engine.core.state import LIVE, Hold, Progress, Report, State, Usage, Worker
from agent_team.engine.core.trees import CHECKS, Files, Trees


class Spawned(Event, stored_as="spawned"):
    task: str
    role: str
    model: str
    call: str
    tier: str

    def apply(self, state: State) -> None:
        progress = state.tasks.setdefault(self.task, Progress())
        at, attempt = state.last_event_at, len(progress.attempts) + 1
        worker = Worker(self.task, self.role, attempt, state.round, self.model, self.call, at, tier=self.tier)
        worker.active_at, worker.saw = at, state.evidence.latest
        if not state.writes(worker) and state.tree.places:
            worker.files_at_spawn = dict(state.tree.places[state.tree.shown].seen)
        if state.writes(worker) and state.steps and not state.tree.files.work:
            _rebase_on_the_users_files(state)
        progress.attempts.append(worker)
        progress.status = "active"
        if state.writes(worker):
            # A writer may change ignored files, so a check must run again even on the same candidate.
            state.evidence.passes.clear()
            state.tree.disturbed = []
        state.user.allowance = max(0, state.user.allowance - 1)
        state.lead.nudges.clear()

    def describe(self) -> str:
        return f"{self.task} started ({', '.join(filter(None, [self.role, self.model]))})."


def _rebase_on_the_users_files(state: State) -> None:
    """After a committed step, whatever is uncommitted on disk is the user's, as it was at gate A."""
    files, heads = state.tree.files, state.tree.heads
    files.at_step = {
        path: version for path, version in files.seen.items() if files.others.get(path) != CHECKS
    }
    heads.first = heads.now


class Launched(Event, stored_as="launched"):
    task: str
    address: str

    def apply(self, state: State) -> None:
        latest(state, self.task).address = self.address


class Claimed(Event, stored_as="claimed", says="{task} read its brief."):
    task: str
    key: str
    transcript: str

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.status, worker.key, worker.transcript = "running", self.key, self.transcript
        worker.active_at = state.last_event_at


class Isolated(Event, stored_as="isolated", says="{task} got a worktree."):
    task: str
    worktrees: dict[str, str]
    start: Trees  # the files that its changes are compared with
    content: Trees  # the files that the worktree holds at first
    follows: str = ""  # the earlier attempt whose unmerged work is in `content`
    is_rival: bool = False

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.worktree.places, worker.worktree.start = self.worktrees, self.start
        files = Files(self.content, self.worktrees)
        files.strays = dict(state.tree.places[self.follows].strays) if self.follows else {}
        state.tree.places[worker.name] = files
        if self.is_rival:
            state.evidence.contest.held_back.add(self.task)
            state.evidence.contest.entries = {}  # Any earlier crossing is about work that changes now.


class SentBack(Event, stored_as="sent_back", says="{task} was sent back: {why}"):
    task: str
    why: str
    to_claim: bool = False  # to say which files are its own; this does not count against the cap

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.sent_back += not self.to_claim
        worker.asked_to_claim |= self.to_claim
        worker.active_at, worker.waiting = state.last_event_at, False


class Waiting(Event, stored_as="waiting", says="{task} is waiting."):
    task: str

    def apply(self, state: State) -> None:
        latest(state, self.task).waiting = True


class Interrupted(Event, stored_as="interrupted", says="{task} was interrupted: {why}."):
    task: str
    why: str

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.status, worker.note = "interrupted", self.why


class Continued(Event, stored_as="continued", says="{task} was told to go on."):
    task: str

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.status = "running" if worker.key else "spawned"
        worker.continued, worker.waiting, worker.active_at = True, False, state.last_event_at
        worker.teammate.idle, worker.teammate.awaits = False, ""
        state.lead.nudges.pop("spawn", None)  # the lead has done as it was told


class Lost(Event, stored_as="lost", says="{task} was lost: {why}."):
    task: str
    why: str
    stray: bool = False  # it may still be running
    blameless: bool = False

    def apply(self, state: State) -> None:
        end(state, self.task, "lost", self.why).abandoned = self.stray
        if not self.blameless:
            fail(state, self.task, self.why)


class Voided(Event, stored_as="voided", says="The verdict of {task} is void: {why}."):
    task: str
    report: Report
    why: str

    def apply(self, state: State) -> None:
        end(state, self.task, "void", self.why).report = self.report
        state.irregularities.append(f"The verdict of {self.task} was void: {self.why}.")
        fail(state, self.task, self.why)


class Reported(Event, stored_as="reported"):
    task: str
    report: Report | None
    result: Trees
    hold: Hold | None = None

    def apply(self, state: State) -> None:
        status, note = ("held", self.hold["text"]) if self.hold else ("done", "")
        worker = end(state, self.task, status, note)
        worker.report, worker.worktree.result = self.report, self.result
        progress = state.tasks[self.task]
        progress.status, progress.hold, progress.failures = worker.status, self.hold, 0
        if self.report and "winner" in self.report:
            take_choice(state, worker, self.report)
        if self.report and not self.hold:
            take_report(state, worker, self.report)
        if not self.hold and worker.saw and state.role(worker)["finds"]:
            state.evidence.reviewed = worker.saw

    def describe(self) -> str:
        if self.hold:
            return f"{self.task} stopped ({self.hold['reason']}): {self.hold['text']}"
        report = self.report or {}
        found = f" ({text.count(len(report['findings']), 'finding')})" if report.get("findings") else ""
        return f"{self.task} reported{found}: {report.get('summary', '')}"


class Retried(Event, stored_as="retried", says="{task} gets another attempt."):
    task: str
    granted: list[str]
    feedback: list[Feedback]

    def apply(self, state: State) -> None:
        reopen(state, self.task, self.feedback)
        state.tasks[self.task].granted += self.granted


class Measured(Event, stored_as="measured"):
    usage: dict[str, Usage]

    def apply(self, state: State) -> None:
        state.cost.usage.update(self.usage)
        state.cost.measured_at = state.last_event_at


class LimitHit(Event, stored_as="limit_hit", says="{task} met a limit: {words}"):
    task: str
    words: str

    def apply(self, state: State) -> None:
        end(state, self.task, "limited", self.words)
        state.cost.limit = self.words


class Discarded(Event, stored_as="discarded", says="The attempt at {task} does not count: {why}."):
    """The attempt is void, even if it has reported already."""

    task: str
    why: str

    def apply(self, state: State) -> None:
        was_live = latest(state, self.task).status in LIVE
        end(state, self.task, "void", self.why).abandoned = was_live
        state.tasks[self.task].hold = None
        forget_report(state, latest(state, self.task))
        irregular(state, f"An attempt at {self.task} did not count: {self.why}.")
        fail(state, self.task, self.why)
