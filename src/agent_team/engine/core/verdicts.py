"""What stands against the work, and who has to deal with it."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core import globs, text
from agent_team.engine.core.feedback import Feedback
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import Proof
from agent_team.engine.core.state import Report, Result, State
from agent_team.engine.core.structs import Struct

Redo = dict[str, list[Feedback]]  # the tasks of a round, each with what it has to deal with


class Problems(Struct):
    red: list[Criterion] = []
    failed: list[tuple[Criterion, str]] = []  # with the judge's evidence
    findings: list[Finding] = []

    def __bool__(self) -> bool:
        return bool(self.red or self.failed or self.findings)

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(item["id"] for item in [*self.red, *(item for item, _ in self.failed)]))


def reviews_in_force(state: State, graph: Graph) -> dict[str, Report]:
    """The finished reviews that no later task has dealt with, by task."""
    taken_up = _taken_up(state, graph)
    done = (
        task for task in graph.tasks.values() if task.reviews and state.progress(task.id).status == "done"
    )
    workers = (state.reported(task.id) for task in done if task.id not in taken_up)
    return {worker.task: worker.report for worker in workers if worker and worker.report}


def _taken_up(state: State, graph: Graph) -> dict[str, str]:
    """Each review that a later task has dealt with, and that task: an evaluator, or a writer that saw a critic's."""
    done = (task for task in graph.tasks.values() if state.progress(task.id).status == "done")
    return {
        review.id: task.id
        for task in done
        for review in (graph.tasks[name] for name in task.sees)
        if review.reviews and (task.role["weighs"] or (task.role["writes"] and not review.role["judges"]))
    }


def blocking(state: State, graph: Graph) -> list[Finding]:
    """The findings that start a round: those whose `repro` fails, or that a review in force has raised or upheld."""
    in_force = reviews_in_force(state, graph)
    return [
        finding
        for finding in state.findings.values()
        if finding.must_be_mended
        if any(name in in_force for name in finding.raised_by) or is_still_failing(finding)
    ]


def is_still_failing(finding: Finding) -> bool:
    """True if it counts as a red check does. One that a builder disputes goes to a reviewer instead."""
    return finding.must_be_mended and finding.is_reproducible and not finding.dispute


def fails_unreviewed(state: State, graph: Graph) -> bool:
    """True if a check fails, or the `repro` of a finding from an earlier round still does."""
    failing = (f for f in state.findings.values() if is_still_failing(f) and f.round < state.round)
    return bool(red(state, graph)) or any(failing)


def weigher_to_call(state: State, graph: Graph, tasks: list[Task]) -> Task | None:
    """The evaluator on demand that has to decide blocking findings which no command shows.

    None is needed if its only input is the review of a judge.
    """
    untried = (f for f in state.findings.values() if f.must_be_mended and not f.is_reproducible)
    raisers = {name for finding in untried for name in finding.raised_by}
    for task in tasks:
        is_decided = len(task.sees) == 1 and graph.tasks[task.sees[0]].role["judges"]
        if task.role["weighs"] and state.is_idle(task) and raisers & set(task.sees) and not is_decided:
            return task
    return None


def judgement(state: State, graph: Graph, criterion: Criterion) -> dict[str, Any] | None:
    """The judges' verdict on a criterion. One failure among them outweighs any number of passes."""
    judges = (task for task in reviews_in_force(state, graph) if graph.tasks[task].role["judges"])
    said = filter(None, (last_verdict(state, task, criterion) for task in judges))
    return min(said, key=lambda item: bool(item["pass"]), default=None)


def last_verdict(state: State, task: str, criterion: Criterion) -> dict[str, Any] | None:
    """This judge's latest. A pass whose evidence is just "unchanged" keeps the evidence of the pass before it."""
    reports = [w.report for w in state.progress(task).attempts if w.status == "done" and w.report]
    if not reports:
        return None
    rounds = [[item for item in r.get("criteria", []) if item["id"] == criterion["id"]] for r in reports]
    verdict: dict[str, Any] | None = min(rounds[-1], key=lambda item: bool(item["pass"]), default=None)
    if verdict and verdict["pass"] and verdict["evidence"] == "unchanged":
        passes = (item for said in reversed(rounds) for item in said if item["pass"])
        return next((item for item in passes if item["evidence"] != "unchanged"), verdict)
    return verdict


def result(state: State, criterion: Criterion) -> Result | None:
    return state.evidence.latest["results"].get(criterion["check"]) if state.evidence.latest else None


def proof(state: State) -> Proof | None:
    """None unless it is about the latest evidence."""
    latest = state.evidence.latest
    return state.evidence.proof if latest and latest["key"] == state.evidence.proved else None


def red(state: State, graph: Graph) -> list[Criterion]:
    """The criteria whose check failed or is missing, and which the user has not waived."""
    checked = (item for item in state.open_criteria(graph) if item["check"])
    return [item for item in checked if not (ran := result(state, item)) or ran["status"] != "pass"]


def problems(state: State, graph: Graph) -> Problems:
    judged = ((item, judgement(state, graph, item)) for item in state.open_criteria(graph))
    return Problems(
        red(state, graph),
        [(item, said["evidence"]) for item, said in judged if said and not said["pass"]],
        blocking(state, graph),
    )


def failure(ran: Result) -> str:
    """A failed command, for the worker who has to fix it."""
    end = text.ending(ran["output"], 20)
    rest = f"\nThe rest is in {ran['log']}" if end != ran["output"].strip() and ran["log"] else ""
    said = f"`{text.command(ran['command'])}` {outcome(ran)}"
    return f"{said}:\n{text.fenced(end)}{rest}" if end else f"{said}."


def outcome(ran: Result) -> str:
    return {
        "pass": "passed on a rerun (flaky)" if ran["flaky"] else "passed",
        "fail": f"failed with exit {ran['exit']}",
        "timeout": f"timed out after {ran['seconds']:.0f} s",
        "missing": "could not run: a program is not installed",
        "unstable": "does not count: files changed while it ran, twice",
    }[ran["status"]]


def _against(state: State, graph: Graph, found: Problems) -> set[str]:
    """The reviews that these problems come from."""
    return {name for finding in found.findings for name in finding.raised_by} | {
        name
        for name, report in reviews_in_force(state, graph).items()
        if any(not item["pass"] and item["id"] in found.criteria for item in report.get("criteria", []))
    }


def next_round(state: State, graph: Graph, note: str = "") -> Redo:
    """The tasks of the next round. If every problem comes from a review of older code, only those reviews repeat."""
    found = problems(state, graph)
    wrote_at = max((w.ended_at for w in state.workers() if state.writes(w)), default=0)
    ended = {
        name: worker.ended_at for name in reviews_in_force(state, graph) if (worker := state.reported(name))
    }
    against = _against(state, graph, found)
    is_shown = any(map(is_still_failing, found.findings))
    overtaken = [name for name, at in ended.items() if at < wrote_at and name in against]
    if overtaken and against == set(overtaken) and not (found.red or is_shown or note):
        weighed = [name for name, other in _taken_up(state, graph).items() if other in overtaken]
        return {name: [] for name in weighed + overtaken}
    return rework(state, graph, found, note or None)


def rework(state: State, graph: Graph, found: Problems, wish: str | None = None) -> Redo:
    """Each problem goes to whoever owns its file, or else to all who build. So does the user's `wish`."""
    writers = _reworkers(graph)
    joiners = [task for task in [graph.joiner] if task and not state.is_idle(task)]
    if graph.joiner and graph.has_several_builders:
        joiners = [graph.joiner]  # One agent deals with the problems that belong to no single builder.
    willing = [[task for task in tasks if not state.gave_up(task.id)] for tasks in (joiners, writers)]
    everyone = willing[0] or willing[1] or writers or authors(graph)

    shared = [] if wish is None else [Feedback(kind="wish", text=wish)]
    shared += [Feedback(kind="check", id=item["id"], result=result(state, item)) for item in found.red]
    shared += [Feedback(kind="verdict", id=item["id"], text=evidence) for item, evidence in found.failed]
    redo: Redo = {task.id: list(shared) for task in everyone if shared}
    for finding in found.findings:
        builder = owner(state, graph, finding)
        for task in [builder] if builder else everyone:
            redo.setdefault(task.id, []).append(Feedback(kind="finding", id=finding.id))

    outdated = _outdated(state, graph, set(redo))
    if graph.writers:
        against = _against(state, graph, found)
        for review in (graph.tasks[name] for name in reviews_in_force(state, graph)):
            # A review that passed, and that comes before all the tasks to be redone, need not repeat.
            before_all = all(review.id in graph.ancestors(graph.tasks[name]) for name in redo)
            outdated += [review.id] if review.id in against or not before_all else []
    return {name: [] for name in outdated} | redo


def _reworkers(graph: Graph) -> list[Task]:
    back_to = {name for stage in graph.stages for name in stage.spec.get("back_to", [])}
    return [task for task in graph.writers if task.stage["id"] in back_to] or graph.writers


def owner(state: State, graph: Graph, finding: Finding) -> Task | None:
    """The last builder that owns the finding's file."""
    builders = (task for task in reversed(_reworkers(graph)) if task.builds)
    return next((task for task in builders if globs.covers(state.owns(task), finding.file or "/")), None)


def is_concern_of(state: State, graph: Graph, task: Task, finding: Finding) -> bool:
    """True if the finding was sent to this task, or would be. A minor one starts no round, so is never sent."""
    is_sent = Feedback(kind="finding", id=finding.id) in state.progress(task.id).feedback
    return is_sent or graph.writers == [task] or (owner(state, graph, finding) or graph.joiner) is task


def authors(graph: Graph) -> list[Task]:
    """The tasks whose work a document is: those who draft it, or else the last stage that always runs."""
    drafters = [task for task in graph.tasks.values() if task.role["drafts"]]
    if drafters and not drafters[0].on_demand:
        return drafters
    # A drafter on demand has nothing to merge, so the document is made of the reports that it would see.
    sources = [graph.tasks[name] for name in drafters[0].sees] if drafters else []
    busy = [task for task in sources or graph.tasks.values() if not task.on_demand]
    return [task for task in busy if task.stage is busy[-1].stage]


def _outdated(state: State, graph: Graph, redone: set[str]) -> list[str]:
    """The reviews and documents that rest on work which is about to change."""
    first = min(index for index, stage in enumerate(graph.stages) if any(t.id in redone for t in stage.tasks))
    tasks = (task for stage in graph.stages[first:] for task in stage.tasks)
    later = [task for task in tasks if task.reviews or task.role["drafts"]]
    # A review that a redone task waits for is that task's input, so it stays valid.
    inputs = {name for task in graph.tasks.values() if task.id in redone for name in graph.ancestors(task)}
    return [task.id for task in later if task.id not in inputs and not state.is_idle(task)]
