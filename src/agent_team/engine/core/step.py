"""The next step of a run: a pure function of its state."""

from __future__ import annotations

from typing import Literal

from agent_team.engine.core import candidate, findings, proof, text, verdicts
from agent_team.engine.core.gates import Gate, Topic
from agent_team.engine.core.graph import Graph, Stage, StageSpec, Task
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import State, Worker
from agent_team.engine.core.structs import Struct

Job = Literal[
    "approve",
    "baseline",
    "cross_rivals",
    "keep_rival",
    "merge",
    "call_joiner",
    "call_weigher",
    "collect_evidence",
    "reproduce",
    "prepare_review",
    "prove",
    "search",
    "rework",
    "document",
    "pass_step",
    "commit",
    "wind_up",
]


class Step(Struct):
    action: str  # plan, spawn, work, wait, ask, paused or done
    start: list[Task] = []
    resume: list[Worker] = []
    work: Task | None = None  # the lead's own
    gate: Gate | None = None
    job: Job | None = None  # the engine's own work that has to come first; see runtime/job_table.py
    stage: str = ""


def next_step(state: State, graph: Graph | None) -> Step:
    """`graph` is that of the latest valid plan."""
    if state.outcome:
        if state.tree.merging:
            return Step("done", job="merge")
        return Step("done", job=None if state.tree.is_wound_up else "wind_up")
    if state.shipping.is_due:
        return Step("wait", job="commit")
    if state.user.paused:
        return Step("paused")
    if not graph or state.plan.faults or state.plan.revising is not None:
        return Step("plan")
    if state.cost.limit:
        at_work = any(worker.status != "interrupted" and worker.traits.is_agent for worker in state.live())
        return Step("wait") if at_work else _ask("limit", sum(1 for _ in state.workers()))
    gate_a = next(index for index, stage in enumerate(graph.stages) if stage.spec.get("gate") == "plan")
    if not state.plan.confirmed and state.plan.approved:
        return _gate_a(state, graph)
    if step := _walk(state, graph, range(gate_a)):
        return step
    if not state.plan.confirmed:
        return Step("plan") if graph.is_draft else _gate_a(state, graph)
    if state.evidence.setup_failure and "setup" not in state.user.lifted:
        return _ask("setup", state.evidence.setup_failure)
    if timed_out(state, graph):
        return _ask("timeout", state.evidence.baseline)
    if already_red(state, graph):
        return _ask("baseline", state.evidence.baseline)
    step = _walk(state, graph, range(gate_a + 1, len(graph.stages))) or _ship(state, graph)
    if state.evidence.baseline is None:
        # The first spawn's hook can take the baseline, so that a typed approval need not wait for it.
        action = step.action if step.start or step.work else "wait"
        return Step(action, step.start, work=step.work, job="baseline", stage=step.stage)
    return step


def _gate_a(state: State, graph: Graph) -> Step:
    return Step("wait", job="approve") if state.plan.trusted else _ask("plan", graph.plan)


def already_red(state: State, graph: Graph) -> list[Criterion]:
    """Regression checks that failed before any work, which would send builders after old faults."""
    return [item for item, status in _baseline(state, graph) if item["regression"] and status != "pass"]


def timed_out(state: State, graph: Graph) -> list[Criterion]:
    """Checks that ran out of time before any work, as they would for every builder."""
    slow = (item for item, status in _baseline(state, graph) if status == "timeout")
    return [item for item in slow if item["regression"] or item["check"] not in state.user.timeouts]


def _baseline(state: State, graph: Graph) -> list[tuple[Criterion, str]]:
    """Each unwaived criterion with its check's status before the work. Empty once a worker has started."""
    ran = state.evidence.baseline
    if not (graph.writers and ran and state.plan.approved) or any(w.round for w in state.workers()):
        return []
    return [
        (item, ran[item["check"]]["status"]) for item in state.open_criteria(graph) if item["check"] in ran
    ]


def _ask(topic: Topic, subject: object, task: str = "", stage: int = -1, wanted: int = 0) -> Step:
    return Step("ask", gate=Gate(topic, text.digest(subject), task, stage, wanted))


def _walk(state: State, graph: Graph, indexes: range) -> Step | None:
    """The next step of the first of these stages that is unfinished."""
    for index in indexes:
        stage = graph.stages[index]
        step = None
        if "gate" in stage.spec and "step" in stage.spec:
            step = _between_steps(state, graph, stage.spec)
        elif stage.spec.get("gate") == "stage" and index not in state.user.passed_stages:
            step = _catch_up(state) or _ask("stage", [state.round, _seen(state)], stage=index)
        elif any(task.is_rival for task in stage.tasks):
            step = _contest(state, graph, stage)
        elif "gate" not in stage.spec:
            step = _work(state, graph, stage)
        if not step and stage.spec.get("back_to"):
            step = _catch_up(state) or _judge(state, graph)
        if step:
            step.stage = stage.spec.get("id", "")
            return step
    return None


def _between_steps(state: State, graph: Graph, gate: StageSpec) -> Step | None:
    task, progress = gate["step"], state.progress(gate["step"])
    if progress.passed or (state.user.runs_through and gate["gate"] == "stage"):
        return None
    if gate["gate"] == "stage":
        return _catch_up(state) or _ask("stage", [len(progress.attempts), _seen(state)], task=task)
    step = _ship(state, graph)
    if not step.gate or step.gate.topic != "ship":
        return step
    # A step that passes only with the user's own files is shown to them even after "Run the rest".
    if state.user.runs_through and state.evidence.latest and not state.evidence.latest["needs"]:
        return Step("wait", job="pass_step")
    return Step("ask", gate=step.gate._replace(topic="step", task=task))


def _contest(state: State, graph: Graph, stage: Stage) -> Step:
    """Rivals build, are crossed, and are compared by one reviewer. Once one is kept, the graph has no rivals."""
    # A rival that cannot finish drops out. The user is asked only if all do, or if one has a question.
    standing = [
        t for t in stage.tasks if not (held := state.progress(t.id).hold) or held["reason"] == "question"
    ]
    if step := _work(state, graph, Stage(stage.spec, standing or stage.tasks)):
        return step
    attempts, chooser = [worker.name for worker in survivors(state, graph)], graph.chooser
    if len(attempts) < 2 or not chooser:
        return Step("wait", job="keep_rival")
    if attempts != [entry["attempt"] for entry in state.evidence.contest.entries.values()]:
        return Step("wait", job="cross_rivals")
    choosing = _work(state, graph, Stage(chooser.stage, [chooser.replace(after=[])]))
    return choosing or Step("wait", job="keep_rival")  # The user went on without that reviewer.


def survivors(state: State, graph: Graph) -> list[Worker]:
    """The last attempts of the rivals whose checks passed."""
    done = (task for task in graph.rivals if state.progress(task.id).status == "done")
    return [state.tasks[task.id].attempts[-1] for task in done]


def _work(state: State, graph: Graph, stage: Stage) -> Step | None:
    for task in stage.tasks:
        progress = state.progress(task.id)
        if progress.hold:
            topic: Topic = "question" if progress.hold["reason"] == "question" else "task"
            return _ask(topic, len(progress.attempts), task=task.id)
        between = stage.spec.get("approve_each") and task is not stage.tasks[-1]
        if between and progress.status == "done" and not progress.passed and not state.live():
            subject = [len(progress.attempts), _seen(state)]
            return _catch_up(state) or _ask("stage", subject, task=task.id)
    if any(task.role["joins"] for task in stage.tasks) and state.unmerged() and not state.live():
        return Step("wait", job="merge")  # its conflicts decide whether a joiner is needed
    if not state.live() and _needs_reproduction(state):
        return Step("wait", job="reproduce")
    if not state.live() and verdicts.weigher_to_call(state, graph, stage.tasks):
        return Step("wait", job="call_weigher")
    if all(state.is_finished(task) for task in stage.tasks):
        return None

    ready = _ready(state, graph, stage)
    if not state.live() and not graph.rivals:
        if state.unmerged() and not all(task.isolated for task in ready):
            return Step("wait", job="merge")
        joiner, building = graph.joiner, any(task.builds for task in ready)
        called = joiner and joiner.on_demand and not state.is_finished(joiner)
        if joiner and called and joiner.stage is not stage.spec and not building:
            return _work(state, graph, Stage(joiner.stage, [joiner]))  # Merge conflicts are resolved first.
        is_review_due = any(task.reviews for task in ready)
        needs_evidence = is_review_due or any(task.role["joins"] for task in ready)
        if state.plan.approved and needs_evidence and not candidate.is_checked(state):
            return Step("wait", job="collect_evidence")
        built = graph.writers and all(state.is_finished(task) for task in graph.writers)
        if built and is_review_due and verdicts.fails_unreviewed(state, graph):
            return _judge(state, graph)  # no review is spent on work whose checks or reproductions fail
        if built and is_review_due and _needs_proof(state):
            return Step("wait", job="prove")
        if is_review_due and state.review_folders.round != state.round:
            return Step("wait", job="prepare_review")
    resume = [worker for worker in state.live() if worker.status == "interrupted"]
    # The lead starts the others before it turns to a task of its own.
    others, own = [task for task in ready if not task.by_lead], [task for task in ready if task.by_lead]
    if others or resume:
        return _capped(state, graph, others) or Step("spawn", others, resume)
    begun = [task for task in stage.tasks if task.by_lead and state.progress(task.id).status == "active"]
    step = Step("work", work=[*own, *begun][0]) if own or begun else Step("wait")
    return _capped(state, graph, own) or step


def _ready(state: State, graph: Graph, stage: Stage) -> list[Task]:
    """The tasks that can start now."""
    ready = [
        task
        for task in stage.tasks
        if state.progress(task.id).status == "pending" and not state.is_idle(task)
        if all(state.is_finished(graph.tasks[name]) for name in task.after)
    ]
    busy = [graph.tasks[worker.task] for worker in state.live() if worker.task in graph.tasks]
    # Files must not change during a review, so writers and reviewers take turns.
    if any(task.reviews for task in busy):
        ready = [task for task in ready if not task.role["writes"]]
    if any(task.role["writes"] for task in busy + ready) or (
        busy and state.plan.approved and not candidate.is_checked(state)
    ):
        ready = [task for task in ready if not task.reviews]
    if busy and state.unmerged():
        ready = [task for task in ready if task.isolated]
    # The client queues a workflow's agents itself. A budget is checked only between calls, so it needs small ones.
    if state.tier_traits.has_queue and not graph.plan["budget_tokens"]:
        return ready
    return ready[: max(0, state.team["limits"]["parallel"] - len(busy))]


def _capped(state: State, graph: Graph, ready: list[Task]) -> Step | None:
    """The gate to ask first, if starting these tasks would pass the cap on agents or tokens."""
    if not ready:
        return None
    spawns = sum(worker.status != "limited" for worker in state.workers())
    budget = graph.plan["budget_tokens"]
    over: dict[Topic, bool] = {
        "budget": 0 < budget <= state.cost.tokens,
        "spawns": spawns + len(ready) > max_spawns(state, graph),
    }
    for cap, reached in over.items():
        if reached and cap not in state.user.lifted and state.user.allowance < len(ready):
            return _ask(cap, spawns, wanted=len(ready))
    return None


def max_spawns(state: State, graph: Graph) -> int:
    tasks = len(graph.tasks) + len(state.evidence.contest.losers)
    return tasks * max(state.team["limits"]["spawns_per_task"], state.max_rounds)


def _catch_up(state: State) -> Step | None:
    """Bring the tree and the evidence up to date before anything is decided on them."""
    if state.live():
        return Step("wait")
    if state.unmerged():
        return Step("wait", job="merge")
    if not candidate.is_checked(state):
        return Step("wait", job="collect_evidence")
    return Step("wait", job="reproduce") if _needs_reproduction(state) else None


def _judge(state: State, graph: Graph) -> Step | None:
    """If anything stands against the work, start another round or ask the user."""
    if not graph.writers or not (found := verdicts.problems(state, graph)):
        return None
    reason: Topic
    if found.red and state.tree.disturbed:
        reason = "changed"  # perhaps by the user, whose unfinished edit is not for a builder to mend
    elif found.red and graph.has_several_builders and graph.joiner and state.is_idle(graph.joiner):
        return Step("wait", job="call_joiner")  # Joining the parts is still the first round's work.
    elif any(state.gave_up(name) and graph.tasks[name].builds for name in verdicts.next_round(state, graph)):
        reason = "waived"
    elif state.round >= state.max_rounds:
        reason = "rounds"
    else:
        return Step("wait", job="rework")
    return _ask(reason, [state.round, _seen(state)])


def _ship(state: State, graph: Graph) -> Step:
    if step := _catch_up(state) or _judge(state, graph):
        return step
    if graph.writers and _needs_proof(state):
        return Step("wait", job="prove")
    if proof.is_unfinished(verdicts.proof(state)):
        return Step("wait", job="search")
    if not graph.writers and not state.evidence.document:
        return Step("wait", job="document")
    result = _seen(state) if graph.writers else state.evidence.document
    waivers = [vars(waiver) for waiver in state.user.waivers]
    subject = text.digest([state.round, result, waivers, state.shipping.tries])
    can_commit = bool(graph.writers) and candidate.can_be_committed(state)
    return Step("ask", gate=Gate("ship", subject, can_commit=can_commit))


def _needs_proof(state: State) -> bool:
    latest = state.evidence.latest
    return latest is not None and latest["key"] != state.evidence.proved


def _needs_reproduction(state: State) -> bool:
    latest = state.evidence.latest
    return bool(latest and findings.to_try(state.findings, latest["trees"]) and candidate.is_checked(state))


def _seen(state: State) -> object:
    """What the user decides on. It leaves out the base, so that an answer stands after a harmless pull."""
    latest, files = state.evidence.latest, state.tree.files
    statuses = {command: ran["status"] for command, ran in latest["results"].items()} if latest else {}
    return latest and [candidate.on_disk(files), sorted(files.included), statuses, latest["needs"]]
