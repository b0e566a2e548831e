"""The gates at which a run cannot go on by itself. Each says why, and what its answers would do."""

from __future__ import annotations

from agent_team.engine.core import answers, globs, text, verdicts
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.step import max_spawns
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup
from agent_team.views.gates import Page, work
from agent_team.views.layout import ALARM, MAIN, Item, Section
from agent_team.views.result import RunResult, checks

OUTPUT_LINES = 12
IN_A_WORKTREE = (
    "the worktree. The check may call a server or an install that reads your own tree, or need an ignored file that "
    ".worktreeinclude does not name. Revise can ask for a plan without worktrees."
)
HOLDS = {
    "blocked": "is blocked",
    "question": "has a question",
    "red": "cannot get its checks to pass",
    "worktree": "cannot get its checks to pass in its worktree",
    "failed": "did not finish",
}


def page(run: Run, gate: Gate) -> Page:
    state = run.state
    unfinished = {
        "rounds": f"Round {state.round} of {state.max_rounds} did not pass",
        "changed": f"Checks fail since {text.some(state.tree.disturbed)} changed with no builder at work",
        "waived": "What is still open is the work of a task that you waived",
    }
    if gate.topic in unfinished:
        return work.page(RunResult(run), f"{unfinished[gate.topic]}. What now?")
    what, sections = _task(run, gate) if gate.task else _other(run, gate)
    in_full, in_brief = [], []
    for ran in checks.behind(run, gate):
        said = f"It {verdicts.outcome(ran)}"
        output = [line for line in text.ending(ran["output"], OUTPUT_LINES).splitlines() if line.strip()]
        in_full.append(Item(ran["command"], "$", [said + (":" if output else ".")], output, is_code=True))
        failing = "; ".join(checks.failing_lines(ran["output"]))
        in_brief += [Item(text.command(ran["command"]), "$"), Item(f"{said}. {failing}", "✗")]
    whole, screen = ([Section("What ran", items, ALARM), *sections] for items in (in_full, in_brief))
    return Page(f"{what}. What now?", whole, screen)


def _task(run: Run, gate: Gate) -> tuple[str, list[Section]]:
    hold = run.state.progress(gate.task).hold
    assert hold
    granted = answers.grantable(run.state, run.graph, gate.task)
    shows_output = hold["checks"] and checks.behind(run, gate)
    return f"{lookup.task_name(run, gate.task)} {HOLDS[hold['reason']]}", [
        Section(
            "It asks" if gate.topic == "question" else "Why", [] if shows_output else [hold["text"]], ALARM
        ),
        Section("Likely cause", [IN_A_WORKTREE] if hold["reason"] == "worktree" else [], ALARM),
        Section("Notes", RunResult(run).notes),
        Section("Cannot be granted", [path for path in hold["needs"] if path not in granted], ALARM),
        Section(
            "Retry lets it write", [path + _other_owners(run, gate.task, path) for path in granted], ALARM
        ),
    ]


def _other_owners(run: Run, asker: str, path: str) -> str:
    builders = (task for task in run.graph.writers if task.builds and task.id != asker)
    names = [t.id for t in builders if any(globs.overlap(own, path) for own in run.state.owns(t))]
    return f" (which {text.some(names)} owns too)" if names else ""


def _other(run: Run, gate: Gate) -> tuple[str, list[Section]]:
    state, graph = run.state, run.graph
    if gate.topic == "setup":
        return "The set-up failed, before any work", []
    if gate.topic in ("baseline", "timeout"):
        what = "ran into its timeout" if gate.topic == "timeout" else "that should pass is already red"
        texts = [item["text"] for item in checks.red_before_the_work(run, gate)]
        return f"A check {what}, before any work", [Section("Waive goes on without", texts, MAIN)]
    if gate.topic == "limit":
        kept = Section("So far", ["Finished work is kept, and Retry goes on from there."])
        return "The team has met a rate or usage limit", [Section("It says", [state.cost.limit], ALARM), kept]
    if gate.topic == "budget":
        what = f"has used {state.cost.tokens:,} tokens of its budget of {graph.plan['budget_tokens']:,}"
    else:
        what = f"has reached its cap of {text.count(max_spawns(state, graph), 'agent')}"
    tasks = [task for task in graph.tasks.values() if not state.is_idle(task)]
    return f"The run {what}", [
        Section("So far", [f"{sum(map(state.is_finished, tasks))} of {text.count(len(tasks), 'task')} done"]),
        Section("Retry", [f"starts {text.count(gate.wanted, 'more agent')}, then asks again"]),
    ]
