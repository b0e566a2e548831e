"""The gates at which a run cannot go on by itself. Each says why, and what its answers would do."""

from __future__ import annotations

from collections.abc import Callable

from agent_team.engine.core import answers, globs, text, verdicts
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import Result
from agent_team.engine.core.step import already_red, max_spawns, timed_out
from agent_team.engine.runtime.run import Run
from agent_team.views import evidence_gaps, summary
from agent_team.views.gates import result
from agent_team.views.gates.page import Page, Recap, above, line, repeated
from agent_team.views.layout import ALARM, Item, Section

OUTPUT_LINES = 12
HOLDS = {"blocked": "is blocked", "red": "cannot get its checks to pass", "failed": "did not finish"}

Told = tuple[str, list[Section], list[Recap]]  # what happened, the whole text, and what the question repeats


def page(run: Run, gate: Gate) -> Page:
    what, sections, recap = TOPICS[gate.topic](run, gate)
    return Page(f"{what}. What now?", "", sections, recap)


def _task(run: Run, gate: Gate) -> Told:
    state, hold = run.state, run.state.progress(gate.task).hold
    assert hold
    granted = answers.grantable(state, run.graph, gate.task)
    by_command = {ran["command"]: ran for ran in state.evidence.failures.values()}
    failed = [ran for command, ran in by_command.items() if command in hold["checks"]]
    is_plain = hold["reason"] == "red" and failed  # from what ran
    why = Section("Why", [] if is_plain else [hold["text"]], ALARM, "Why: read above.")
    refused = _paths("Cannot be granted", [path for path in hold["needs"] if path not in granted])
    given = _paths("Retry lets it write", [path + _other_owners(run, gate.task, path) for path in granted])
    notes = summary.notes(run)
    what = f"{summary.name(run, gate.task)} {HOLDS[hold['reason']]}"
    recap = [above([notes]), *repeated(_ends(failed), why, refused, given)]
    return what, [why, _failures(failed), notes, refused, given], recap


def _paths(heading: str, paths: list[str]) -> Section:
    return Section(heading, paths, ALARM, f"{heading}: {text.count(len(paths), 'path')}; read above.")


def _other_owners(run: Run, asker: str, path: str) -> str:
    builders = (task for task in run.graph.writers if task.builds and task.id != asker)
    names = [t.id for t in builders if any(globs.overlap(own, path) for own in run.state.owns(t))]
    return f" (which {text.some(names)} owns too)" if names else ""


def _last_lines(output: str) -> list[str]:
    return [line for line in text.ending(output, OUTPUT_LINES).splitlines() if line.strip()]


def _failures(results: list[Result], excerpt: Callable[[str], list[str]] = _last_lines) -> Section:
    items = []
    for ran in results:
        lines = excerpt(ran["output"])
        said = f"It {verdicts.outcome(ran)}{':' if lines else '.'}"
        items.append(Item(ran["command"], "$", [said], lines, is_code=True))
    return Section("What ran", items, ALARM, f"{text.count(len(items), 'command')} failed; read above.")


def _ends(results: list[Result]) -> Section:
    return _failures(results, lambda output: evidence_gaps.failing_lines(output)[:3])


def failed_at_the_start(run: Run, gate: Gate) -> list[Result]:
    """The commands that this gate is about, if they failed before any work."""
    evidence = run.state.evidence
    if gate.topic not in ("baseline", "timeout"):
        return [*filter(None, [evidence.setup_failure])] if gate.topic == "setup" else []
    commands = dict.fromkeys(item["check"] for item in _stuck(run, gate))
    return [(evidence.baseline or {})[command] for command in commands]


def _stuck(run: Run, gate: Gate) -> list[Criterion]:
    return (timed_out if gate.topic == "timeout" else already_red)(run.state, run.graph)


def _setup(run: Run, gate: Gate) -> Told:
    failed = failed_at_the_start(run, gate)
    return "The set-up failed, before any work", [_failures(failed)], repeated(_ends(failed))


def _baseline(run: Run, gate: Gate) -> Told:
    is_slow, failed = gate.topic == "timeout", failed_at_the_start(run, gate)
    what = "A check ran into its timeout" if is_slow else "A check that should pass is already red"
    texts = [item["text"] for item in _stuck(run, gate)]
    waive = Section("Waive goes on without", texts, short="Waive goes on without them.")
    return f"{what}, before any work", [_failures(failed), waive], repeated(waive, _ends(failed))


def _unfinished(run: Run, gate: Gate) -> Told:
    state = run.state
    what = {
        "rounds": f"Round {state.round} of {state.max_rounds} did not pass",
        "changed": f"Checks fail since {text.some(state.tree.disturbed)} changed with no builder at work",
        "waived": "What is still open is the work of a task that you waived",
    }[gate.topic]
    # Red work goes to no reviewer, so that is no news.
    sections = summary.sections(run, without=[summary.unreviewed])
    return what, sections, result.recap(run, sections)


def _limit(run: Run, gate: Gate) -> Told:
    said = Section("It says", [run.state.cost.limit], ALARM, "Its words are above.")
    kept = "Finished work is kept, and Retry goes on from there."
    recap = [line(kept), *repeated(said)]
    return "The team has met a rate or usage limit", [said, Section("So far", [kept])], recap


def _cap(run: Run, gate: Gate) -> Told:
    state, graph = run.state, run.graph
    if gate.topic == "budget":
        what = f"has used {state.cost.tokens:,} tokens of its budget of {graph.plan['budget_tokens']:,}"
    else:
        what = f"has reached its cap of {text.count(max_spawns(state, graph), 'agent')}"
    tasks = [task for task in graph.tasks.values() if not state.is_idle(task)]
    told = [
        Section("So far", [f"{sum(map(state.is_finished, tasks))} of {text.count(len(tasks), 'task')} done"]),
        Section("Retry", [f"starts {text.count(gate.wanted, 'more agent')}, then asks again"]),
        Section("Waive", ["lifts the cap"]),
    ]
    return f"The run {what}", told, repeated(*told)


TOPICS: dict[str, Callable[[Run, Gate], Told]] = {
    "task": _task,
    "setup": _setup,
    "limit": _limit,
    **dict.fromkeys(("baseline", "timeout"), _baseline),
    **dict.fromkeys(("rounds", "changed", "waived"), _unfinished),
    **dict.fromkeys(("spawns", "budget"), _cap),
}
