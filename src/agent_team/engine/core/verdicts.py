"""What stands against the work, and who has to deal with it."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core import globs, text
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import Proof
from agent_team.engine.core.state import Report, Result, State
from agent_team.engine.core.structs import Struct

Finding = dict[str, Any]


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
    """The reviews that count."""
    taken_up = _taken_up(state, graph)
    done = (
        task for task in graph.tasks.values() if task.reviews and state.progress(task.id).status == "done"
    )
    workers = (state.reported(task.id) for task in done if task.id not in taken_up)
    return {worker.task: worker.report for worker in workers if worker and worker.report}


def _taken_up(state: State, graph: Graph) -> dict[str, str]:
    """Reviews that a later task has dealt with: an evaluator weighs any, and a writer acts on a critic's."""
    done = (task for task in graph.tasks.values() if state.progress(task.id).status == "done")
    return {
        review.id: task.id
        for task in done
        for review in (graph.tasks[name] for name in task.sees)
        if review.reviews and (task.role["weighs"] or (task.role["writes"] and not review.role["judges"]))
    }


def set_aside(state: State, graph: Graph) -> list[str]:
    """Blocking findings and failed criteria that no longer count, though no review has seen them fixed."""
    fates = {
        name: f"{'dropped by' if graph.tasks[other].role['weighs'] else 'handed to'} {other}"
        for name, other in _taken_up(state, graph).items()
    }
    fates |= {
        name: "its next review was waived" for name, task in state.tasks.items() if task.status == "waived"
    }
    kept = {place(item) for item in findings(state, graph, "blocking")}
    failing = {item["id"] for item, _ in problems(state, graph).failed}
    lines = []
    for name, fate in fates.items():
        reports = [w.report for w in state.progress(name).attempts if w.status == "done" and w.report]
        for report in reports[-1:]:
            blocking = (item for item in report.get("findings", []) if item["severity"] == "blocking")
            lines += [f"{describe(item)} ({fate})" for item in blocking if place(item) not in kept]
            failed = (
                item for item in report.get("criteria", []) if not item["pass"] and item["id"] not in failing
            )
            lines += [f"{item['id']} was judged failed: {item['evidence']} ({fate})" for item in failed]
    return lines


def place(finding: Finding) -> object:
    """An evaluator rewords what it confirms, so findings are matched by their place where they have one."""
    return (finding["file"], finding.get("line")) if finding.get("file") else finding["text"]


def findings(state: State, graph: Graph, severity: str) -> list[Finding]:
    return [
        {**finding, "task": task}
        for task, report in reviews_in_force(state, graph).items()
        for finding in report.get("findings", [])
        if finding["severity"] == severity and not (graph.writers and finding.get("preexisting"))
    ]


def preexisting(state: State, graph: Graph) -> list[Finding]:
    """Faults that the old code has too. The user is told, and they start no round."""
    reports = reviews_in_force(state, graph).values() if graph.writers else []
    return [item for report in reports for item in report.get("findings", []) if item.get("preexisting")]


def judgement(state: State, graph: Graph, criterion: Criterion) -> dict[str, Any] | None:
    """The judges' word on a criterion. One failure among them outweighs any number of passes."""
    said = [
        item
        for task, report in reviews_in_force(state, graph).items()
        if graph.tasks[task].role["judges"]
        for item in report.get("criteria", [])
        if item["id"] == criterion["id"]
    ]
    return min(said, key=lambda item: bool(item["pass"]), default=None)


def result(state: State, criterion: Criterion) -> Result | None:
    return state.evidence.latest["results"].get(criterion["check"]) if state.evidence.latest else None


def proof(state: State) -> Proof | None:
    """None unless it is about the latest evidence."""
    latest = state.evidence.latest
    return state.evidence.proof if latest and latest.get("key") == state.evidence.proved else None


def red(state: State, graph: Graph) -> list[Criterion]:
    """The criteria whose check failed or is missing, and which the user has not waived."""
    checked = (
        item for item in graph.plan["criteria"] if item["check"] and item["id"] not in state.user.waived
    )
    return [item for item in checked if not (ran := result(state, item)) or ran["status"] != "pass"]


def problems(state: State, graph: Graph) -> Problems:
    open_criteria = (item for item in graph.plan["criteria"] if item["id"] not in state.user.waived)
    judged = ((item, judgement(state, graph, item)) for item in open_criteria)
    return Problems(
        red(state, graph),
        [(item, said["evidence"]) for item, said in judged if said and not said["pass"]],
        [item for item in findings(state, graph, "blocking") if not state.progress(item["task"]).overruled],
    )


def describe(finding: Finding) -> str:
    where = ":".join(str(finding[key]) for key in ("file", "line") if finding.get(key))
    return f"{where}: {finding['text']}" if where else str(finding["text"])


def failure(ran: Result) -> str:
    """A failed command, for the worker who has to fix it."""
    end = text.ending(ran["output"], 20)
    rest = f"\nThe rest is in {ran['log']}" if end != ran["output"].strip() and "log" in ran else ""
    return f"`{text.command(ran['command'])}` {outcome(ran)}" + (
        f":\n{text.fenced(end)}{rest}" if end else "."
    )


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
    return {item["task"] for item in found.findings} | {
        name
        for name, report in reviews_in_force(state, graph).items()
        if any(not item["pass"] and item["id"] in found.criteria for item in report.get("criteria", []))
    }


def next_round(state: State, graph: Graph, note: str = "") -> dict[str, list[str]]:
    """A verdict that a later writer has overtaken is asked for again, before anyone is sent after it."""
    found = problems(state, graph)
    wrote_at = max((w.ended_at for w in state.workers() if state.writes(w)), default=0)
    ended = {
        name: worker.ended_at for name in reviews_in_force(state, graph) if (worker := state.reported(name))
    }
    against = _against(state, graph, found)
    overtaken = [name for name, at in ended.items() if at < wrote_at and name in against]
    if overtaken and against == set(overtaken) and not (found.red or note):
        weighed = [name for name, other in _taken_up(state, graph).items() if other in overtaken]
        return {name: [] for name in weighed + overtaken}
    return rework(state, graph, found, note and f"The user asks: {note}")


def rework(state: State, graph: Graph, found: Problems, note: str = "") -> dict[str, list[str]]:
    """The tasks of the next round, each with what it has to deal with."""
    back_to = {name for stage in graph.stages for name in stage.spec.get("back_to", [])}
    writers = [task for task in graph.writers if task.stage["id"] in back_to] or graph.writers
    joiners = [task for task in [graph.joiner] if task and not state.is_idle(task)]
    if graph.joiner and graph.has_several_builders:
        joiners = [graph.joiner]  # What is no one builder's takes one agent, and not all of them.
    willing = [[task for task in tasks if not state.gave_up(task.id)] for tasks in (joiners, writers)]
    everyone = willing[0] or willing[1] or writers or authors(graph)

    routed: list[tuple[list[Task], str]] = [(everyone, note)] if note else []
    for criterion in found.red:
        ran = result(state, criterion)
        routed.append((everyone, f"Criterion `{criterion['id']}`: {failure(ran) if ran else 'no result'}"))
    for criterion, evidence in found.failed:
        routed.append((everyone, f"Criterion `{criterion['id']}` was judged failed: {evidence}"))
    for finding in found.findings:
        path = finding.get("file") or "/"
        owners = [task for task in writers if task.builds and globs.covers(state.owns(task), path)]
        routed.append((owners[-1:] or everyone, f"Finding ({finding['severity']}): {describe(finding)}"))

    redo: dict[str, list[str]] = {}
    for tasks, item in routed:
        for task in tasks:
            redo.setdefault(task.id, []).append(item)
    outdated = _outdated(graph, set(redo))
    if graph.writers:
        against = _against(state, graph, found)
        for review in (graph.tasks[name] for name in reviews_in_force(state, graph)):
            # One that passed, and saw only what comes before the work to be redone, has nothing new to see.
            before_all = all(review.id in graph.ancestors(graph.tasks[name]) for name in redo)
            outdated += [review.id] if review.id in against or not before_all else []
    return {name: [] for name in outdated} | redo


def authors(graph: Graph) -> list[Task]:
    """Whose work a document is: those who draft it, the one whom they would have restated, or the last stage."""
    drafters = [task for task in graph.tasks.values() if task.role["drafts"]]
    if drafters and drafters[0].on_demand and drafters[0].sees:
        return [graph.tasks[drafters[0].sees[-1]]]  # There was nothing to merge.
    busy = [[task for task in stage.tasks if not task.on_demand] for stage in graph.stages]
    return drafters or [tasks for tasks in busy if tasks][-1]


def _outdated(graph: Graph, redone: set[str]) -> list[str]:
    """The reviews and documents that rest on work which is about to change."""
    first = min(index for index, stage in enumerate(graph.stages) if any(t.id in redone for t in stage.tasks))
    later = [
        task for stage in graph.stages[first:] for task in stage.tasks if task.reviews or task.role["drafts"]
    ]
    # A review that a writer builds on is an input, not a verdict.
    inputs = {name for task in graph.tasks.values() if task.id in redone for name in graph.ancestors(task)}
    return [task.id for task in later if task.id not in inputs and not task.on_demand]
