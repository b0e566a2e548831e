"""Gate A: the plan, or a change to it."""

from __future__ import annotations

from collections import Counter

from agent_team.client.agents import model
from agent_team.engine.core import events, text
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Plan, TaskSpec
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup, replies
from agent_team.views.gates import Page
from agent_team.views.layout import ALARM, BACKGROUND, MAIN, VITAL, Item, Section
from agent_team.views.result import RunResult

# With no notice to read them in, the question holds the commands whole, up to these limits.
MOST_COMMANDS, MOST_COMMAND_CHARACTERS = 4, 900
ONE_ROW_COMMAND = 66  # characters


def page(run: Run, has_notice: bool = True) -> Page:
    state, plan = run.state, run.state.plan.latest
    assert plan
    result, graph, earlier = RunResult(run), run.graph_of(plan), state.plan.approved or _sent_back(run)
    graph = graph.won_by(result.winner) if result.winner else graph
    changes = _difference(earlier, plan) if earlier else []
    amended = Section(
        f"Changed since {'your approval' if state.plan.approved else 'you saw it'}", changes, ALARM
    )
    commands = _all_commands(plan)
    approved = _all_commands(state.plan.approved) if state.plan.approved and changes else []
    team, reach, cautions = _team(run, graph), _beyond_the_project(plan), _cautions(run, graph)
    whole = [
        amended,
        Section("Approach", [plan["approach"]], MAIN),
        Section("What every worker is told", [plan["context"]], BACKGROUND),
        Section("What the builders agree on", [plan["contract"]], BACKGROUND),
        Section("Notes", result.notes),
        *replies.for_gate(state, plan),
        Section("Who does what", [_task(task, graph) for task in plan["tasks"]], MAIN),
        *reach,
        team,
        _rivals(graph),
        _pattern(graph),
        _branch(run, graph),
        _commands(run, commands),
        *cautions,
        _criteria(graph, commands),
        Section("Risks", plan["risks"], ALARM),
    ]
    screen = [
        amended,
        team,
        _rivals(graph),
        *_what_it_may_use(graph),
        *reach,
        Section("Comments", [replies.tally(plan)], MAIN),
        _whole_or_counted(_commands(run, [one for one in commands if one not in approved]), has_notice),
        *cautions,
        _criteria(graph, []),
        _worst_risks(plan["risks"]),
    ]
    what = "going on with this plan" if state.plan.resumed else "this plan"
    return Page(f"Approve {'this change of plan' if changes else what}? {plan['goal']}", whole, screen)


def _worst_risks(risks: list[str]) -> Section:
    """Half a risk tells the user nothing, so of many they get two whole. The lead is told to put the worst first."""
    if len(risks) <= 3:
        return Section("Risks", risks, VITAL)
    return Section(f"Risks (the first 2 of {len(risks)}; the whole plan has the rest)", risks[:2], VITAL)


def _whole_or_counted(commands: Section, has_notice: bool) -> Section:
    """A shortened command could hide what it does, so a question has all of them whole, or only their number."""
    lengths = [len(item.words) for item in commands.entries]
    is_brief = len(lengths) <= 2 and max(lengths, default=0) <= ONE_ROW_COMMAND
    if is_brief or (
        not has_notice and len(lengths) <= MOST_COMMANDS and sum(lengths) <= MOST_COMMAND_CHARACTERS
    ):
        return commands._replace(weight=VITAL)
    pointer = "PgUp shows them" if has_notice else "read them in gate.md"
    return Section("", [Item(f"{commands.heading}; {pointer}.", rows=2)], commands.weight)


def _what_it_may_use(graph: Graph) -> list[Section]:
    tasks = graph.tasks.values()
    owned = dict.fromkeys("any file" if path == "." else path for task in tasks for path in task.owns)
    heading = f"May write {len(owned)} paths" if len(owned) > 2 else "May write"
    tools = sorted({tool for task in tasks for tool in task.tools})
    return [
        Section(heading, [", ".join(owned) or "no file"], MAIN),
        Section("MCP tools", [", ".join(tools)], ALARM),
    ]


def _beyond_the_project(plan: Plan) -> list[Section]:
    """What the run touches beyond the project's own files."""
    target = plan["target"]
    reviewed = f"{target['head']} ({target['head_commit'][:9]}) from {target['base']}" if target else ""
    return [
        Section("Other repositories", [", ".join(plan["repositories"])], ALARM),
        Section("Reviews", [reviewed]),
    ]


def _cautions(run: Run, graph: Graph) -> list[Section]:
    state, agents = run.state, len(_agents(graph))
    confined = "confined to a copy" if state.team["confine_trials"] else "in a copy that is NOT confined"
    has_trials = graph.writers and any(item["check"] for item in graph.plan["criteria"])
    warnings = list(state.plan.warnings)
    if state.plan.outside_sandbox:
        warnings.insert(0, "The sandbox is on, but these commands will run OUTSIDE it.")
    if agents >= state.team["limits"]["cost_warning_agents"]:
        warnings.append(
            f"{agents} agents each read for themselves, and cost several times the tokens of one."
        )
    trials = [f"The checks also run on old and altered code, {confined}."] if has_trials else []
    return [Section("", trials, MAIN), Section("Warnings", warnings, ALARM)]


def _sent_back(run: Run) -> Plan | None:
    """The last plan that the user asked to have changed."""
    proposed = sent_back = None
    for _, _, kind, fields in lookup.own_events(run):
        proposed = fields["plan"] if kind == events.PlanProposed.kind else proposed
        sent_back = proposed if kind == events.RevisionAsked.kind else sent_back
    return sent_back


def _all_commands(plan: Plan) -> list[str]:
    checks = [item["check"] for item in plan["criteria"]] + [task["check"] for task in plan["tasks"]]
    return plan["setup"] + list(dict.fromkeys(filter(None, checks)))


def _criteria(graph: Graph, commands: list[str]) -> Section:
    """Each beside what decides it: a check, by its number among `commands`; a role that judges; or the user."""
    judge = next((task.role_name for task in _agents(graph) if task.role["judges"]), "you")
    items = []
    for item in graph.plan["criteria"]:
        check = (
            f"command {commands.index(item['check']) + 1}"
            if item["check"] and len(commands) > 1
            else "a check"
        )
        words = f"{item['text']} (should pass already)" if item["regression"] else item["text"]
        items.append(Item(words, check if item["check"] else judge))
    return Section("Criteria, and what decides each", items, ALARM)


def _commands(run: Run, commands: list[str]) -> Section:
    wrapper = run.state.team["check_wrapper"]
    where = f"inside `{text.command(wrapper)}`" if wrapper else "without permission prompts"
    digits = len(str(len(commands)))
    items = [
        Item(command, f"{n:{digits}} $" if len(commands) > 1 else "$", is_code=True)
        for n, command in enumerate(commands, 1)
    ]
    heading = f"{text.count(len(items), 'command')} will run {where}"
    return Section(heading, items, 2 * ALARM)


def _task(spec: TaskSpec, graph: Graph) -> Item:
    task = next(task for task in graph.tasks.values() if task.origin == spec["id"])
    size = sum(map(len, spec["batches"]))
    batched = [f"{spec['files']} ({size} files, {len(spec['batches'])} batches)"] if size else []
    files = ", ".join(batched + spec["owns"]) or "any file that is not protected"
    more = [
        f"May write: {files}" if task.role["writes"] else "",
        f"May use the MCP tools: {', '.join(task.tools)}" if task.tools else "",
        f"After: {', '.join(spec['after'])}" if spec["after"] else "",
        *(
            f"{task.origin}.{n}: {own['approach']}"
            for n, own in enumerate(spec.get("rivals", []), 1)
            if "approach" in own
        ),
    ]
    who = "the lead builds it" if task.by_lead else task.role_name
    return Item(f"{spec['id']} ({who}): {spec['objective']}", more=[*filter(None, more)])


def _agents(graph: Graph) -> list[Task]:
    return [task for task in graph.tasks.values() if not (task.on_demand or task.by_lead)]


def _team(run: Run, graph: Graph) -> Section:
    kinds = Counter(
        (t.role_name, " on ".join(filter(None, [t.agent, model(run, t)]))) for t in _agents(graph)
    )
    listed = [f"{text.count(number, role)} ({who})" for (role, who), number in kinds.items()]
    lead = ["the lead (this session) builds"] if any(task.by_lead for task in graph.tasks.values()) else []
    by_path = [
        f"{t.role_name} ({model(run, t)}) if {text.some(t.paths, 2)} changes"
        for t in graph.expected_reviewers
    ]
    return Section("Team", [", ".join([*lead, *listed, *by_path])], MAIN)


def _rivals(graph: Graph) -> Section:
    count = len(graph.rivals)
    said = f"{count} builds, one is kept; building costs about {count} times the tokens"
    return Section("Rivals", [said] if count else [], ALARM)


def _pattern(graph: Graph) -> Section:
    plan = graph.plan
    parts = [
        plan["pattern"],
        f"with {plan['tier']}",
        "in worktrees" if plan["isolation"] == "worktree" else "",
        f"at most {text.count(plan['max_rounds'], 'round')}" if graph.writers else "",
        f"at most {text.count(plan['budget_tokens'], 'token')}" if plan["budget_tokens"] else "",
    ]
    return Section("Pattern", [", ".join(filter(None, parts))], MAIN)


def _branch(run: Run, graph: Graph) -> Section:
    chosen = run.state.shipping.branch  # at an earlier gate B
    branch = graph.plan.get("branch", "") if chosen is None else chosen
    said = f"{branch or 'the one that you are on'}, if you choose to commit at gate B"
    return Section("Branch", [said] if graph.writers else [])


def _difference(old: Plan, new: Plan) -> list[Item]:
    items = []
    for noun, words, was, now in (
        ("criterion", "text", old["criteria"], new["criteria"]),
        ("task", "objective", old["tasks"], new["tasks"]),
    ):
        olds, news = ({item["id"]: dict(item) for item in listed} for listed in (was, now))
        items += [
            Item(f"removed {noun} {name}: {one[words]}") for name, one in olds.items() if name not in news
        ]
        items += [
            Item(f"added {noun} {name}: {one[words]}") for name, one in news.items() if name not in olds
        ]
        for name in (name for name in news if name in olds):
            items += _changes(f"{noun} {name}, ", olds[name], news[name], "batches")
    return items + _changes("", dict(old), dict(new), "criteria", "tasks")


def _changes(whose: str, old: dict[str, object], new: dict[str, object], *skipped: str) -> list[Item]:
    """If the old value is long, the new one comes first, so that it survives shortening."""
    items = []
    for key in (key for key in {**old, **new} if key not in skipped and old.get(key) != new.get(key)):
        was, now = _value(old.get(key)), _value(new.get(key))
        is_long = len(was) > 30
        items.append(
            Item(f"{whose}{key}: {now}", more=[f"It was: {was}"])
            if is_long
            else Item(f"{whose}{key}: {was} → {now}")
        )
    return items


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value or ""]
    return ", ".join(_value(part) if isinstance(part, dict) else str(part) for part in parts) or "none"
