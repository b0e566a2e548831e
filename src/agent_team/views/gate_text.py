"""What the user reads at a gate. The engine writes it, so that the lead cannot soften it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from agent_team.engine.core import answers, globs, text, verdicts
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.graph import Graph
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.step import already_red, max_spawns, timed_out
from agent_team.engine.runtime import workers
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.views import summary

# The client refuses a longer question.
MAX_QUESTION = 2000
HEADERS = {"plan": "Gate A", "stage": "Stage gate", "ship": "Gate B", "escalation": "Escalation"}


@dataclass
class Page:
    title: str
    sections: list[summary.Section]
    # Last, because a small terminal shows only a question's end. Never shortened, only left to the file.
    commands: list[str] = field(default_factory=list)
    commands_heading: str = ""

    def render(self, width: int | None = None, most: int | None = None, commands: bool = True) -> str:
        lines = [text.line(self.title, width and width * 2), *summary.render(self.sections, width, most)]
        if self.commands and commands:
            lines += [self.commands_heading, *(f"  $ {text.command(command)}" for command in self.commands)]
        elif self.commands:
            lines.append(
                f"{self.commands_heading} {len(self.commands)}, too long for here. Read them in the file."
            )
        return "\n".join(lines)


def file(run: Run) -> Path:
    return run.folder / "gate.md"


def how_to_type(run: Run, gate: Gate) -> str:
    return "Type " + " · ".join(
        f"/agent-team {answer.verb}" for answer in answers.offered(gate, run.graph).values()
    )


def write(run: Run, gate: Gate) -> None:
    paths.write(file(run), f"{_page(run, gate).render()}\n\n{how_to_type(run, gate)}\n")


def question(run: Run, gate: Gate) -> str:
    """As much of the gate's page as fits."""
    page = _page(run, gate)
    page.sections.insert(0, ("In full", [file(run).relative_to(run.project).as_posix()]))
    for commands in (True, False):
        for width, most in ((400, 12), (200, 8), (120, 4), (70, 2), (60, 1)):
            asked = page.render(width, most, commands)
            if len(asked.encode("utf-16-le")) // 2 <= MAX_QUESTION:
                return asked
    return Page(page.title, page.sections[:1]).render(200, 1)


def _page(run: Run, gate: Gate) -> Page:
    return {"plan": _plan, "stage": _stage, "ship": _ship, "escalation": _escalation}[gate.kind](run, gate)


def _plan(run: Run, gate: Gate) -> Page:
    state, plan = run.state, run.state.plan.latest
    assert plan
    graph = run.graph_of(plan)
    amended = _difference(state.plan.approved, plan) if state.plan.approved else []
    ask = (
        "this change of plan" if amended else "going on with this plan" if state.plan.resumed else "this plan"
    )
    target = plan["target"]
    sections = [
        ("Approach", [plan["approach"]]),
        ("Context for every worker", [plan["context"]]),
        ("Contract", [plan["contract"]]),
        ("Risks", plan["risks"]),
        ("Criteria", [f"{item['id']}: {item['text']}" for item in plan["criteria"]]),
        ("Tasks", [f"{task['id']}: {task['objective']}" for task in plan["tasks"]]),
        ("Team", [_team(graph)]),
        ("May write", _files(plan, graph)),
        (
            "Reviews",
            [f"{target['head']} ({target['head_commit'][:9]}) from {target['base']}"] if target else [],
        ),
        ("Caps", [_caps(run, graph)]),
        ("Note", _cost(run, graph) + state.plan.warnings),
        ("Changed since your approval", amended),
    ]
    checks = [item["check"] for item in plan["criteria"]] + [task["check"] for task in plan["tasks"]]
    wrapper = state.team["check_wrapper"]
    where = f"inside `{text.command(wrapper)}`" if wrapper else "outside the permission prompts and sandbox"
    commands = plan["setup"] + list(dict.fromkeys(filter(None, checks)))
    return Page(f"Approve {ask}? {plan['goal']}", sections, commands, f"Commands that will run, {where}:")


def _team(graph: Graph) -> str:
    tasks = [task for task in graph.tasks.values() if not task.on_demand]
    kinds = Counter(
        (task.role_name, " on ".join(filter(None, [task.agent, workers.model(task)]))) for task in tasks
    )
    listed = ", ".join(f"{text.count(number, role)} ({who})" for (role, who), number in kinds.items())
    plan = graph.plan
    how = [plan["pattern"], plan["tier"], *(["worktrees"] if plan["isolation"] == "worktree" else [])]
    return f"{text.count(len(tasks), 'agent')}: {listed}; {', '.join(how)}"


def _files(plan: Plan, graph: Graph) -> list[str]:
    writers = {task.origin for task in graph.tasks.values() if task.role["writes"]}
    lines = []
    for task in plan["tasks"]:
        if task["id"] in writers:
            size = sum(map(len, task["batches"]))
            batched = [f"{task['files']} ({size} files, {len(task['batches'])} batches)"] if size else []
            lines.append(
                f"{task['id']}: {', '.join(batched + task['owns']) or 'any file that is not protected'}"
            )
    return lines + [f"repository {name}" for name in plan["repositories"]]


def _caps(run: Run, graph: Graph) -> str:
    plan = graph.plan
    caps = [text.count(plan["max_rounds"], "round")] if graph.writers else []
    caps.append(text.count(max_spawns(run.state, graph), "spawn"))
    return ", ".join(caps + ([text.count(plan["budget_tokens"], "token")] if plan["budget_tokens"] else []))


def _cost(run: Run, graph: Graph) -> list[str]:
    agents = sum(not task.on_demand for task in graph.tasks.values())
    if agents < run.state.team["limits"]["cost_warning_agents"]:
        return []
    return [f"{agents} agents each read for themselves, and cost several times the tokens of one."]


def _difference(old: Plan, new: Plan) -> list[str]:
    before, after = dict(old), dict(new)
    lines = []
    for noun, was, now in (
        ("criterion", old["criteria"], new["criteria"]),
        ("task", old["tasks"], new["tasks"]),
    ):
        olds, news = ({item["id"]: dict(item) for item in items} for items in (was, now))
        lines += [f"removed {noun} {name}" for name in olds if name not in news]
        lines += [f"added {noun} {name}" for name in news if name not in olds]
        for name, item in news.items():
            changed = [
                key for key in item if name in olds and item[key] != olds[name][key] and key != "batches"
            ]
            lines += [f"{noun} {name}, {key}: {olds[name][key]} → {item[key]}" for key in changed]
    plain = (key for key in after if key not in ("criteria", "tasks") and before[key] != after[key])
    return lines + [f"{key} is now: {after[key] or 'empty'}" for key in plain]


def _stage(run: Run, gate: Gate) -> Page:
    names = gate.tasks(run.graph)
    done = [
        (worker, worker.report) for name in names if (worker := run.state.reported(name)) and worker.report
    ]
    sections = [
        ("Result", [f"{worker.task}: {report['summary']}" for worker, report in done]),
        ("Reports", [run.report_file(worker.name).relative_to(run.project).as_posix() for worker, _ in done]),
        *summary.result(run),
    ]
    return Page(f"{text.some(names) or 'This stage'} has finished. Go on?", sections)


def _ship(run: Run, gate: Gate) -> Page:
    what = "result" if run.graph.writers else "document"
    return Page(f"Approve the {what}? {run.graph.plan['goal']}", summary.result(run))


def _escalation(run: Run, gate: Gate) -> Page:
    state, graph = run.state, run.graph
    if hold := state.progress(gate.task).hold:
        granted = answers.grantable(state, graph, gate.task)
        results = [
            result
            for result in reversed(state.evidence.failures.values())
            if result["command"] in hold["checks"]
        ]
        sections = [
            ("Why", [hold["text"]]),
            ("Output", [_ending(result["output"]) for result in results[:1]]),
            ("Cannot be granted", [path for path in hold["needs"] if path not in granted]),
            ("Retry lets it write", [path + _other_owners(run, gate.task, path) for path in granted]),
        ]
        how = {"blocked": "is blocked", "red": "cannot get its checks to pass", "failed": "did not finish"}
        return Page(f"{gate.task} {how[hold['reason']]}. What now?", sections)
    if gate.topic in ("setup", "baseline", "timeout"):
        before = state.evidence.baseline or {}
        red = [
            before[item["check"]]
            for item in (timed_out if gate.topic == "timeout" else already_red)(state, graph)
        ]
        failed = (
            [state.evidence.setup_failure] if gate.topic == "setup" and state.evidence.setup_failure else red
        )
        sections = [
            (text.line(f"{r['command']} {verdicts.outcome(r)}", 150), [_ending(r["output"])]) for r in failed
        ]
        title = "The set-up failed" if gate.topic == "setup" else "A check that should pass is already red"
        title = "A check ran into its timeout" if gate.topic == "timeout" else title
        return Page(f"{title}, before any work. What now?", sections)
    if gate.topic in ("rounds", "changed", "waived"):
        title = {
            "rounds": f"Round {state.round} of {state.max_rounds} did not pass.",
            "changed": f"Checks fail since {text.some(state.tree.disturbed)} changed with no builder at work.",
            "waived": "What is still open is the work of a task that you waived.",
        }[gate.topic]
        return Page(f"{title} What now?", [*summary.result(run), ("Retry", ["starts another round"])])
    if gate.topic == "limit":
        return Page("The team has met a rate or usage limit. What now?", [("It says", [state.cost.limit])])
    used = {
        "budget": f"used {state.cost.tokens:,} tokens of its budget of {graph.plan['budget_tokens']:,}",
        "spawns": f"reached its cap of {max_spawns(state, graph)} spawns",
    }
    retry = [f"starts the next {text.count(gate.wanted, 'agent')}, then asks again"]
    return Page(
        f"The run has {used[gate.topic]}. What now?", [("Retry", retry), ("Waive", ["lifts the cap"])]
    )


def _other_owners(run: Run, asker: str, path: str) -> str:
    builders = (task for task in run.graph.writers if task.builds and task.id != asker)
    names = [t.id for t in builders if any(globs.overlap(own, path) for own in run.state.owns(t))]
    return f" (which {text.some(names)} owns too)" if names else ""


def _ending(output: str) -> str:
    return text.tail(text.line(output), 380)
