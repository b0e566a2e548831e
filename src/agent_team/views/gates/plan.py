"""Gate A: the plan, or a change to it."""

from __future__ import annotations

from collections import Counter

from agent_team.client.agents import model
from agent_team.engine.core import text
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Plan, TaskSpec
from agent_team.engine.core.step import max_spawns
from agent_team.engine.runtime.run import Run
from agent_team.views import criteria, summary
from agent_team.views.gates.page import Page, above, line, repeated
from agent_team.views.layout import ALARM, BACKGROUND, NEWS, Item, Section, counted


def page(run: Run) -> Page:
    state, plan = run.state, run.state.plan.latest
    assert plan
    graph, target = run.graph_of(plan), plan["target"]
    commands = _all_commands(plan)
    changes = _difference(state.plan.approved, plan) if state.plan.approved else []
    short = f"{text.count(len(changes), 'change')} to what you approved: read above."
    amended = Section("Changed since your approval", changes, ALARM, short)
    judged, notes, team = _criteria(plan, commands), summary.notes(run), _team(run, graph)
    risks = counted("Risks", plan["risks"], "risk", 3 * NEWS)
    warnings = counted("Worth a look", state.plan.warnings + _cost(run, graph), "warning", 3 * NEWS)
    reviewed = f"{target['head']} ({target['head_commit'][:9]}) from {target['base']}" if target else ""
    tools = sorted({tool for task in graph.tasks.values() for tool in task.tools})
    known = _all_commands(state.plan.approved) if state.plan.approved and changes else []
    wrapper = state.team["check_wrapper"]
    sections = [
        amended,
        Section("Approach", [plan["approach"]], 2 * NEWS),
        Section("What every worker is told", [plan["context"]], BACKGROUND),
        Section("What the builders agree on", [plan["contract"]], BACKGROUND),
        notes,
        judged,
        Section("Who does what", [_task(task, graph) for task in plan["tasks"]], 3 * NEWS),
        Section("Other repositories", [", ".join(plan["repositories"])], ALARM),
        Section("Reviews", [reviewed]),
        Section("Team", [team], 3 * NEWS),
        Section("Pattern", [_caps(run, graph)], 3 * NEWS),
        _commit(run, graph),
        _commands(commands, wrapper),
        risks,
        warnings,
    ]
    recap = [
        above([risks, warnings, notes, judged]),
        line(f"Team: {team}."),
        line(f"MCP tools: {text.some(tools)}" if tools else ""),
        *repeated(_commands([command for command in commands if command not in known], wrapper), amended),
    ]
    what = "going on with this plan" if state.plan.resumed else "this plan"
    return Page(f"Approve {'this change of plan' if changes else what}?", plan["goal"], sections, recap)


def _all_commands(plan: Plan) -> list[str]:
    checks = [item["check"] for item in plan["criteria"]] + [task["check"] for task in plan["tasks"]]
    return plan["setup"] + list(dict.fromkeys(filter(None, checks)))


def _criteria(plan: Plan, commands: list[str]) -> Section:
    """Each beside what decides it: a command by its number, or the reviewer."""
    items = []
    for item in plan["criteria"]:
        number = f" {commands.index(item['check']) + 1}" if item["check"] and len(commands) > 1 else ""
        words = item["text"] + " (should pass already)" * item["regression"]
        items.append(Item(words, f"command{number}" if item["check"] else "reviewer"))
    return Section("Criteria, and what decides each", items, 2 * NEWS, criteria.count(len(items)))


def _commands(commands: list[str], wrapper: str) -> Section:
    where = f"inside `{text.command(wrapper)}`" if wrapper else "outside the permission prompts and sandbox"
    digits = len(str(len(commands)))
    items = [
        Item(c, f"{n:{digits}} $" if len(commands) > 1 else "$", is_code=True)
        for n, c in enumerate(commands, 1)
    ]
    short = f"{text.count(len(items), 'command')} will run {where}: read above."
    return Section(f"Commands that will run, {where}", items, ALARM, short)


def _task(spec: TaskSpec, graph: Graph) -> Item:
    task = next(task for task in graph.tasks.values() if task.origin == spec["id"])
    size = sum(map(len, spec["batches"]))
    batched = [f"{spec['files']} ({size} files, {len(spec['batches'])} batches)"] if size else []
    files = ", ".join(batched + spec["owns"]) or "any file that is not protected"
    more = [
        f"May write: {files}" if task.role["writes"] else "",
        f"May use the MCP tools: {', '.join(task.tools)}" if task.tools else "",
        f"After: {', '.join(spec['after'])}" if spec["after"] else "",
    ]
    who = "the lead builds it" if task.by_lead else task.role_name
    return Item(f"{spec['id']} ({who}): {spec['objective']}", more=[*filter(None, more)])


def _agents(graph: Graph) -> list[Task]:
    return [task for task in graph.tasks.values() if not (task.on_demand or task.by_lead)]


def _team(run: Run, graph: Graph) -> str:
    agents = _agents(graph)
    kinds = Counter((t.role_name, " on ".join(filter(None, [t.agent, model(run, t)]))) for t in agents)
    listed = ", ".join(f"{text.count(number, role)} ({who})" for (role, who), number in kinds.items())
    lead = "the lead builds, in this session; " * any(task.by_lead for task in graph.tasks.values())
    return f"{lead}{text.count(len(agents), 'agent')}{f': {listed}' if listed else ''}"


def _caps(run: Run, graph: Graph) -> str:
    plan = graph.plan
    caps = [text.count(plan["max_rounds"], "round")] if graph.writers else []
    caps.append(text.count(max_spawns(run.state, graph), "agent"))
    caps += [text.count(plan["budget_tokens"], "token")] if plan["budget_tokens"] else []
    how = plan["pattern"] + f", with {plan['tier']}" * (plan["tier"] != "subagents")
    return f"{how}{', in worktrees' * (plan['isolation'] == 'worktree')}; at most {' and '.join(caps)}"


def _cost(run: Run, graph: Graph) -> list[str]:
    agents = len(_agents(graph))
    if agents < run.state.team["limits"]["cost_warning_agents"]:
        return []
    return [f"{agents} agents each read for themselves, and cost several times the tokens of one."]


def _commit(run: Run, graph: Graph) -> Section:
    chosen = run.state.shipping.branch  # at an earlier gate B
    branch = graph.plan.get("branch", "") if chosen is None else chosen
    said = f"{branch or 'the one that you are on'}, if you choose to commit at gate B"
    return Section("Branch", [said] if graph.writers else [])


def _difference(old: Plan, new: Plan) -> list[str]:
    lines = []
    for noun, words, was, now in (
        ("criterion", "text", old["criteria"], new["criteria"]),
        ("task", "objective", old["tasks"], new["tasks"]),
    ):
        olds, news = ({item["id"]: dict(item) for item in items} for items in (was, now))
        lines += [f"removed {noun} {name}: {item[words]}" for name, item in olds.items() if name not in news]
        lines += [f"added {noun} {name}: {item[words]}" for name, item in news.items() if name not in olds]
        for name in (name for name in news if name in olds):
            lines += [f"{noun} {name}, {change}" for change in _changes(olds[name], news[name], "batches")]
    return lines + _changes(dict(old), dict(new), "criteria", "tasks")


def _changes(old: dict[str, object], new: dict[str, object], *skipped: str) -> list[str]:
    keys = (key for key in {**old, **new} if key not in skipped and old.get(key) != new.get(key))
    return [f"{key}: {_value(old.get(key))} → {_value(new.get(key))}" for key in keys]


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value or ""]
    return ", ".join(map(str, parts)) or "none"
