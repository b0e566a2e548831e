"""What each event does to a run's state. The kinds and their fields are the ledger's stored format."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agent_team.engine.graph import Plan, Task, expand
from agent_team.engine.snapshots import Trees
from agent_team.engine.state import FINISHED, Evidence, Hold, Progress, Report, Result, State, Usage, Worker
from agent_team.engine.team import Team

# Attempts at one task that may be lost before the user is asked: the first, and its replacement.
MAX_FAILURES = 2

KINDS: dict[str, Callable[..., None]] = {}


def event(effect: Callable[..., None]) -> Callable[..., None]:
    KINDS[effect.__name__] = effect
    return effect


def apply(state: State, at: float, kind: str, data: dict[str, Any]) -> None:
    state.last_event_at = at
    KINDS[kind](state, **data)


# The plan


@event
def plan_refused(state: State, digest: str, faults: list[str]) -> None:
    state.plan_digest, state.faults = digest, faults


@event
def plan_proposed(state: State, digest: str, plan: Plan, warnings: list[str]) -> None:
    state.confirmed = plan == state.approved and state.confirmed and state.revising is None
    state.plan, state.plan_digest, state.warnings = plan, digest, warnings
    state.faults, state.revising = [], None


@event
def plan_approved(state: State, base: Trees) -> None:
    assert state.plan
    if not state.approved:
        _next_round(state)
    elif state.plan != state.approved or not state.resumed:
        _amend(state, state.approved, state.plan)
    started = any(worker.round for worker in state.workers())
    # An amendment may add a repository; the others keep their base once work has begun.
    state.base = {**base, **state.base} if started else base
    state.tip = {**base, **state.tip} if started else base
    state.rest, state.disturbed = {**base, **state.rest} if started else base, []
    if not started or state.setup_failure:
        state.baseline = state.setup_failure = None
    state.approved, state.confirmed, state.resumed, state.stale = state.plan, True, False, True


def _amend(state: State, old: Plan, new: Plan) -> None:
    """Finished work stands, unless what was asked of it changed."""
    before, after = expand(state.team, old).tasks, expand(state.team, new).tasks
    kept = {item["id"] for item in new["criteria"] if item in old["criteria"]}
    state.waived &= kept
    changed = {
        name for name, task in after.items() if name not in before or _asks(task) != _asks(before[name])
    }
    new_work = any(after[name].role["writes"] for name in changed)
    new_contract = old["contract"] != new["contract"]
    new_terms = old["criteria"] != new["criteria"] or old["goal"] != new["goal"] or new_contract
    for name, task in after.items():
        outdated = (task.reviews and new_work) or (task.role["judges"] and new_terms)
        if (task.role["joins"] and new_contract) or not (task.builds or changed.isdisjoint(task.sees)):
            outdated = True
        if name in changed or outdated:
            changed.add(name)
        if name in state.tasks and (name in changed or state.tasks[name].hold):
            _reopen(state, name)
    for name in state.tasks.keys() - after.keys():
        _reopen(state, name)


def _asks(task: Task) -> tuple[object, ...]:
    return task.role_name, task.objective, task.check, task.sources


@event
def revision_asked(state: State, note: str, extra_round: bool = False) -> None:
    state.revising = note
    state.extra_rounds += extra_round
    state.wish = note if extra_round else state.wish


# Workers


def _worker(state: State, task: str) -> Worker:
    return state.tasks[task].attempts[-1]


def _end(state: State, task: str, status: str, note: str = "") -> Worker:
    worker = _worker(state, task)
    worker.status, worker.note, worker.ended_at = status, note, state.last_event_at
    worker.idle = False
    state.tasks[task].status = "pending"
    state.document = ""
    # Whatever became of it, a worker with a shell may have changed the tree.
    state.stale = state.stale or state.team["roles"][worker.role]["writes"] or status == "void"
    return worker


def _reopen(state: State, task: str, feedback: list[str] | None = None) -> None:
    progress = state.tasks.setdefault(task, Progress())
    if progress.status == "active":
        _end(state, task, "dropped", "its task was changed").stray = True
    if progress.status in FINISHED:
        progress.feedback = []
    progress.feedback = progress.feedback + (feedback or [])
    progress.status, progress.hold, progress.failures, progress.accepted = "pending", None, 0, False


def _fail(state: State, task: str, why: str) -> None:
    progress = state.tasks[task]
    progress.failures += 1
    if progress.failures >= MAX_FAILURES:
        text = f"Two attempts came to nothing; the last because {why}."
        progress.status, progress.hold = "held", Hold(reason="failed", text=text, needs=[], checks=[])


@event
def spawned(state: State, task: str, role: str, model: str, call: str, tier: str) -> None:
    progress = state.tasks.setdefault(task, Progress())
    at = state.last_event_at
    worker = Worker(task, role, len(progress.attempts) + 1, state.round, model, call, at, tier=tier)
    worker.active_at, worker.saw = at, state.evidence
    progress.attempts.append(worker)
    progress.status = "active"
    if state.team["roles"][role]["writes"]:
        # It may change what git ignores, so an equal tree no longer stands for an equal result.
        state.passes.clear()
        state.writing, state.disturbed = True, []
    state.allowance = max(0, state.allowance - 1)
    state.nudges.clear()


@event
def launched(state: State, task: str, address: str) -> None:
    _worker(state, task).address = address


@event
def claimed(state: State, task: str, key: str, transcript: str) -> None:
    worker = _worker(state, task)
    worker.status, worker.key, worker.transcript = "running", key, transcript
    worker.active_at = state.last_event_at


@event
def isolated(state: State, task: str, worktrees: dict[str, str], start: Trees) -> None:
    worker = _worker(state, task)
    worker.worktrees, worker.start, worker.leftovers = worktrees, start, dict(state.leftovers)


@event
def sent_back(state: State, task: str, why: str) -> None:
    worker = _worker(state, task)
    worker.sent_back += 1
    worker.active_at, worker.waiting = state.last_event_at, False


@event
def waiting(state: State, task: str, value: bool = True) -> None:
    _worker(state, task).waiting = value


@event
def interrupted(state: State, task: str, why: str) -> None:
    worker = _worker(state, task)
    worker.status, worker.note = "interrupted", why


@event
def continued(state: State, task: str) -> None:
    worker = _worker(state, task)
    worker.status = "running" if worker.key else "spawned"
    worker.continued, worker.waiting, worker.active_at = True, False, state.last_event_at
    worker.idle, worker.awaits = False, ""


@event
def lost(state: State, task: str, why: str, stray: bool = False, blameless: bool = False) -> None:
    _end(state, task, "lost", why).stray = stray
    if not blameless:
        _fail(state, task, why)


@event
def voided(state: State, task: str, report: Report, why: str) -> None:
    _end(state, task, "void", why).report = report
    state.irregularities.append(f"The verdict of {task} was void: {why}.")
    _fail(state, task, why)


@event
def reported(state: State, task: str, report: Report | None, result: Trees, hold: Hold | None = None) -> None:
    worker = _end(state, task, "held" if hold else "done", hold["text"] if hold else "")
    worker.report, worker.result = report, result
    progress = state.tasks[task]
    progress.status, progress.hold, progress.failures = worker.status, hold, 0
    if not hold and worker.saw and state.team["roles"][worker.role]["finds"]:
        state.reviewed = worker.saw["trees"]


@event
def retried(state: State, task: str, granted: list[str], feedback: list[str]) -> None:
    _reopen(state, task, feedback)
    state.tasks[task].granted += granted


@event
def measured(state: State, usage: dict[str, Usage]) -> None:
    state.usage.update(usage)
    state.measured_at = state.last_event_at


# Teammates


@event
def team_joined(state: State, team: str, task_list: str) -> None:
    state.client_team = team
    if task_list:
        state.task_lists = [*(name for name in state.task_lists if name != task_list), task_list]


@event
def messaged(state: State, sender: str, recipient: str) -> None:
    """Each is a task, or empty for anyone but a live teammate."""
    if sender:
        worker = _worker(state, sender)
        worker.sent += 1
        worker.wrote, worker.idle, worker.awaits = True, False, ""
    if recipient:
        worker = _worker(state, recipient)
        worker.unread, worker.idle, worker.awaits = not worker.idle, False, ""
        worker.active_at = state.last_event_at


@event
def turn_ended(state: State, task: str, awaits: str) -> None:
    worker = _worker(state, task)
    worker.awaits, worker.wrote, worker.idle = awaits, False, False


@event
def went_idle(state: State, task: str, attempt: int) -> None:
    worker = state.tasks[task].attempts[attempt - 1]
    worker.idle, worker.awaits = (False, "") if worker.unread else (True, worker.awaits)
    worker.unread = False


@event
def asked_to_leave(state: State, task: str, attempt: int) -> None:
    state.tasks[task].attempts[attempt - 1].asked_at = state.last_event_at


@event
def dismissed(state: State, task: str, attempt: int) -> None:
    state.tasks[task].attempts[attempt - 1].dismissed = True


# Checks and the tree


@event
def check_started(state: State, command: str, timeout: float, log: str) -> None:
    state.checking[log] = {"command": command, "timeout": timeout, "at": state.last_event_at}


@event
def checked(
    state: State, result: Result, log: str, leftovers: dict[str, str], rewritten: list[str], worktrees: Trees
) -> None:
    state.checking.pop(log, None)
    state.leftovers_in(worktrees).update(leftovers)
    state.rewritten.update([] if worktrees else rewritten)
    key = f"{result['tree']} {result['command']}"
    if result["status"] == "pass":
        state.passes[key] = result
    else:
        state.failures[key] = result
    if result["flaky"] and result["command"] not in state.flaky:
        state.flaky.append(result["command"])


@event
def reclaimed(state: State, paths: list[str], worktrees: dict[str, str]) -> None:
    for path in paths:
        state.leftovers_in(worktrees).pop(path, None)


@event
def baselined(
    state: State, results: dict[str, Result], setup_failure: Result | None, target: dict[str, str]
) -> None:
    state.baseline, state.setup_failure, state.target = results, setup_failure, target


@event
def baseline_retried(state: State) -> None:
    state.baseline = state.setup_failure = None


@event
def merged(state: State, tasks: list[str], tip: Trees, conflicts: dict[str, str], joiner: str) -> None:
    for task in tasks:
        _worker(state, task).merged = True
    state.tip, state.stale = tip, True
    notes = [f"Merge conflict in {path}, with the work of {source}." for path, source in conflicts.items()]
    state.irregularities += notes
    if conflicts and joiner:
        _reopen(state, joiner, notes)
        state.tasks[joiner].conflicts += conflicts


@event
def joined(state: State, evidence: Evidence, moved: list[str]) -> None:
    """`moved` are the paths that differ from `state.rest`."""
    if state.writing:
        state.written.update(moved)
    elif state.evidence:
        state.disturbed = list(dict.fromkeys(state.disturbed + moved))
    state.evidence, state.stale, state.writing = evidence, False, False
    state.tip = state.rest = evidence["trees"]


@event
def looked(state: State, trees: Trees) -> None:
    state.rest = trees


@event
def tree_moved(state: State) -> None:
    state.stale = True


@event
def document_assembled(state: State, digest: str) -> None:
    state.assembled = digest


@event
def document_sealed(state: State, digest: str) -> None:
    state.document = digest


@event
def irregular(state: State, text: str) -> None:
    if text not in state.irregularities:
        state.irregularities.append(text)


# Rounds and gates


def _next_round(state: State) -> None:
    state.round += 1
    state.rounds_at.append(state.last_event_at)
    state.extra_rounds += max(0, state.round - state.max_rounds)


@event
def round_started(state: State, redo: dict[str, list[str]]) -> None:
    _next_round(state)
    state.wish, state.disturbed = "", []
    for task, feedback in redo.items():
        _reopen(state, task, feedback)


@event
def gate_shown(state: State, key: str, call: str) -> None:
    same = state.shown is not None and state.shown["key"] == key
    since = state.shown["at"] if state.shown and same else state.last_event_at
    state.shown = {"key": key, "at": since, "call": call}


@event
def answered(state: State, gate: str, answer: str, note: str, how: str) -> None:
    state.shown = None
    state.nudges.clear()


@event
def stage_passed(state: State, task: str, stage: int) -> None:
    if task:
        state.tasks[task].accepted = True
    else:
        state.passed_stages.append(stage)


@event
def cap_raised(state: State, spawns: int) -> None:
    state.allowance += spawns


@event
def waived(
    state: State, text: str, criteria: list[str], verdicts: list[str], task: str = "", cap: str = ""
) -> None:
    state.waivers.append(text)
    state.waived.update(criteria)
    for name in verdicts:
        state.tasks[name].accepted = True
    if task:
        state.tasks[task].status, state.tasks[task].hold = "waived", None
    if cap:
        state.lifted.append(cap)


# The run itself


@event
def nudged(state: State, step: str) -> None:
    state.nudges[step] = state.nudges.get(step, 0) + 1


@event
def verb_queued(state: State, typed_at: float) -> None:
    state.queued.append(typed_at)


@event
def tier_failed(state: State, why: str) -> None:
    irregular(state, f"Subagents stood in for the {state.tier} tier: {why}.")
    state.tier_off = True


@event
def refused(state: State, who: str, what: str, why: str) -> None:
    state.refusals += 1


@event
def paused(state: State) -> None:
    state.paused = True
    if state.approved:
        irregular(state, "The run was paused, and nothing was guarded meanwhile.")


@event
def unpaused(state: State) -> None:
    state.paused = False
    state.nudges.clear()


@event
def adopted(state: State, lead: str, transcript: str, seal: str, team: Team | None) -> None:
    """Another session takes the lead. Nothing runs until its user has approved the plan for themselves."""
    state.lead, state.seal, state.shown = lead, seal, None
    state.confirmed, state.resumed = False, state.approved is not None
    state.transcripts.append(transcript)
    state.passes.clear()
    state.checking.clear()
    if team:
        # The folder came from elsewhere. Nothing in it can be trusted, so the run starts over from its plan file.
        fresh = State(team, state.request, lead, seal, state.last_event_at, {}, [transcript])
        vars(state).update(vars(fresh))
        irregular(state, "This run's folder was copied or moved, so the run started over from its plan.")


@event
def ended(state: State, outcome: str) -> None:
    for worker in state.live():
        _end(state, worker.task, "dropped", "the run ended").stray = True
    state.outcome, state.ended_at, state.paused = outcome, state.last_event_at, False


@event
def committed(state: State, text: str) -> None:
    state.commit = text


@event
def closed(state: State) -> None:
    state.closed_at = state.last_event_at
