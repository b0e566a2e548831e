"""A pattern's stages and a plan's tasks, expanded into the tasks that a run has to finish."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from agent_team.engine.core import globs
from agent_team.engine.core.plan import LEAD, Criterion, Plan, RivalSpec, TaskSpec
from agent_team.engine.core.structs import Struct
from agent_team.engine.core.team import Role, Team

StageSpec = dict[str, Any]


class Task(Struct):
    """One agent's work. Ids that the engine makes have a dot, which a plan's ids cannot."""

    id: str
    role_name: str
    role: Role
    stage: StageSpec
    objective: str
    owns: list[str] = []
    after: list[str] = []
    sees: list[str] = []  # the tasks whose reports its brief gives it
    check: str = ""
    sources: list[str] = []
    model: str = ""
    agent: str = ""
    tools: list[str] = []  # MCP tools, beyond its role's
    origin: str = ""  # the plan's task that it comes from
    on_demand: bool = False  # runs only once something is routed to it
    isolated: bool = False
    is_rival: bool = False  # one of several builds of a task, until one of them is kept
    paths: list[str] = []  # if any, it is a reviewer that runs only when one of these changes

    def watched(self, changed: Iterable[str]) -> list[str]:
        """The changed files that match this reviewer's `paths`."""
        return [path for path in changed if globs.is_listed(path, self.paths)] if self.paths else []

    @property
    def reviews(self) -> bool:
        return self.role["finds"] or self.role["judges"]

    @property
    def by_lead(self) -> bool:
        return self.agent == LEAD

    @property
    def builds(self) -> bool:
        return self.role["writes"] and not self.role["joins"]


class Stage(Struct):
    spec: StageSpec
    tasks: list[Task]


class Graph(Struct):
    plan: Plan
    stages: list[Stage]
    leads_to: str = ""  # the pattern that can take up its document
    step: str = ""  # in a pipeline, the builder whose step is under way; see pipeline.py
    later: list[Criterion] = []  # the criteria that are not due at that step

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for stage in self.stages for task in stage.tasks}

    @cached_property
    def writers(self) -> list[Task]:
        """Empty in a run whose result is a document."""
        writers = (task for task in self.tasks.values() if task.role["writes"] and not task.on_demand)
        return [task for task in writers if self.step in ("", task.id)]

    @cached_property
    def joiner(self) -> Task | None:
        return next((task for task in self.tasks.values() if task.role["joins"]), None)

    @cached_property
    def has_several_builders(self) -> bool:
        return sum(task.builds and not task.is_rival for task in self.writers) > 1

    @cached_property
    def rivals(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.is_rival]

    @cached_property
    def chooser(self) -> Task | None:
        """The first reviewer in a stage after the rivals'. It names the winner."""
        last = max(n for n, stage in enumerate(self.stages) if self.rivals[-1] in stage.tasks)
        later = (task for stage in self.stages[last + 1 :] for task in stage.tasks)
        return next((task for task in later if task.reviews and not task.on_demand), None)

    def won_by(self, winner: str) -> Graph:
        """Without the other rivals, so that the rest of the engine sees a plain build."""
        losers = {task.id for task in self.rivals} - {winner}

        def plain(task: Task) -> Task:
            after = [name for name in task.after if name not in losers]
            sees = [name for name in task.sees if name not in losers]
            return task.replace(is_rival=False, after=after, sees=sees)

        stages = [Stage(one.spec, [plain(t) for t in one.tasks if t.id not in losers]) for one in self.stages]
        return Graph(self.plan, stages, self.leads_to)

    @cached_property
    def is_draft(self) -> bool:
        """Whether all of the plan's tasks run before gate A, to inform the real plan."""
        gate = next(i for i, stage in enumerate(self.stages) if stage.spec.get("gate") == "plan")
        later = any(task.origin for stage in self.stages[gate:] for task in stage.tasks)
        return not later and not self.plan["criteria"] and any(task.origin for task in self.tasks.values())

    @cached_property
    def expected_reviewers(self) -> list[Task]:
        """The reviewers by path whose files the plan lets a writer change."""
        owned = [pattern for task in self.writers for pattern in task.owns]
        return [task for task in self.tasks.values() if globs.may_be_listed(owned, task.paths)]

    def ancestors(self, task: Task) -> set[str]:
        found: set[str] = set()
        todo = list(task.after)
        while todo:
            name = todo.pop()
            if name not in found and name in self.tasks:
                found.add(name)
                todo += self.tasks[name].after
        return found


def only_reads(role: Role) -> bool:
    """Whether a role is harmless enough to run before the user has approved anything."""
    return not (
        role["writes"] or role["drafts"] or role["finds"] or role["judges"] or "Bash" in role["tools"]
    )


def has_writer(team: Team, tasks: list[TaskSpec]) -> bool:
    """For a plan that is still being checked, and may name roles that do not exist."""
    return any(team["roles"][task["role"]]["writes"] for task in tasks if task["role"] in team["roles"])


def stage_specs(team: Team, plan: Plan) -> list[StageSpec]:
    """The pattern's stages, with `use: review` spelt out as one stage a role."""
    specs: list[StageSpec] = []
    for spec in team["patterns"][plan["pattern"]]["stages"]:
        if "use" not in spec:
            specs.append(spec)
            continue
        roles = team["reviews"][plan["review"]]
        for index, role in enumerate(roles):
            back_to = spec.get("back_to", []) if index == len(roles) - 1 else []
            sees = [*spec.get("sees", []), spec["id"]]
            specs.append({**spec, "role": role, "sees": sees, "back_to": back_to})
    return specs


def place(team: Team, specs: list[StageSpec], role_name: str) -> int | None:
    """The index of the stage that takes a plan's task with this role."""
    role = team["roles"][role_name]
    gate = next(index for index, spec in enumerate(specs) if spec.get("gate") == "plan")
    named = [index for index, spec in enumerate(specs) if spec.get("role") == role_name]
    for index, spec in enumerate(specs):
        if "from" not in spec:
            continue
        takes = spec.get("takes")
        if takes == "any":
            fits = True
        elif takes == "readers":
            fits = not (named or role["writes"])
        elif takes:
            fits = role_name in takes
        else:
            # A stage that findings go back to is for writers.
            reworked = any(spec["id"] in later.get("back_to", []) for later in specs)
            fits = not named and (role["writes"] or not reworked)
        if fits and (index > gate or only_reads(role)):
            return index
    return named[0] if named else None


def expand(team: Team, plan: Plan) -> Graph:
    specs = stage_specs(team, plan)
    places = {name: place(team, specs, name) for name in {task["role"] for task in plan["tasks"]}}
    stages: list[Stage] = []
    scouted: list[str] = []
    for index, spec in enumerate(specs):
        if spec.get("gate") == "plan":
            scouted = [task.id for stage in stages for task in stage.tasks]
        planned = [task for task in plan["tasks"] if places[task["role"]] == index]
        tasks = [task for item in planned for task in _planned(team, spec, item)]
        if "each" in spec:
            tasks = [_repeated(spec, task) for task in _tasks_of(stages, [spec["each"]])]
        elif "role" in spec and not tasks and not (spec.get("optional") and spec["role"] in places):
            tasks = [_default(team, spec)]
            if tasks[0].role["judges"] and _lacks_a_judge(plan, stages):
                tasks[0].on_demand = False
        seen = scouted + [task.id for task in _tasks_of(stages, spec.get("sees", []))]
        for before, task in zip([None, *tasks], tasks):
            if before and spec.get("chain"):
                task.after = [*task.after, before.id]
            task.sees = seen
            task.on_demand |= not task.origin and spec.get("merges", False) and len(seen) < 2
            task.isolated = task.builds and plan["isolation"] == "worktree"
        stages += _as_steps(team, plan, spec, tasks) if spec.get("review_each") else [Stage(spec, tasks)]
    graph = Graph(plan, stages, team["patterns"][plan["pattern"]].get("leads_to", ""))
    _link(graph)
    return _with_path_reviewers(team, graph) if graph.writers else graph


def _with_path_reviewers(team: Team, graph: Graph) -> Graph:
    """Add each role that has `paths`: beside the pattern's last review, or else in a stage before gate B."""
    *stages, ship = graph.stages
    last_writing = max(i for i, stage in enumerate(stages) if any(t in graph.writers for t in stage.tasks))
    present = {t.role_name for stage in stages[last_writing + 1 :] for t in stage.tasks if not t.on_demand}
    tasks = []
    for name, role in team["roles"].items():
        if (paths := role.get("paths")) and name not in present:
            prompt = f"Review the change where it touches these paths: {', '.join(paths)}."
            spec = {"id": "by-path", "role": name, "prompt": prompt, "optional": True}
            tasks.append(_default(team, spec).replace(paths=paths))
    if not tasks:
        return graph
    if "use" in stages[-1].spec:
        stages[-1].tasks += tasks
    else:
        stages.append(Stage({"id": "by-path"}, tasks))
    return Graph(graph.plan, [*stages, ship], graph.leads_to)


def _lacks_a_judge(plan: Plan, stages: list[Stage]) -> bool:
    """True if a criterion has no check, and no task so far would decide it."""
    has_judge = any(task.role["judges"] and not task.on_demand for stage in stages for task in stage.tasks)
    return not has_judge and any(not item["check"] for item in plan["criteria"])


def _as_steps(team: Team, plan: Plan, spec: StageSpec, tasks: list[Task]) -> list[Stage]:
    """A stage for each task, and a gate after it. A writer is reviewed first, by any reviewers that follow it."""
    steps: list[list[Task]] = []
    for task in tasks:
        if task.reviews and steps and steps[-1][0].role["writes"]:
            steps[-1].append(task)
        else:
            steps.append([task])
    stages, before = [], list[str]()
    for number, (task, *reviewers) in enumerate(steps, 1):
        task.stage, task.after = {**spec, "id": task.id, "step": task.id}, [*task.after, *before]
        stages.append(Stage(task.stage, [task]))
        review, before = {"id": task.id, "step": task.id, "use": "review"}, [task.id]
        if task.role["writes"]:
            reviewers = reviewers or [
                _default(team, {**review, "role": role}) for role in team["reviews"][plan["review"]]
            ]
        for earlier, reviewer in zip([task, *reviewers], reviewers):
            reviewer.stage = {**review, "back_to": [task.id] if reviewer is reviewers[-1] else []}
            reviewer.after = [*reviewer.after, earlier.id]
            stages.append(Stage(reviewer.stage, [reviewer]))
        if rest := steps[number:]:
            is_a_commit = task.role["writes"] and any(later.role["writes"] for later, *_ in rest)
            stages.append(Stage({"gate": "step" if is_a_commit else "stage", "step": task.id}, []))
    return stages


def _tasks_of(stages: list[Stage], ids: list[str]) -> list[Task]:
    return [task for stage in stages if stage.spec.get("id") in ids for task in stage.tasks]


def _planned(team: Team, stage: StageSpec, spec: TaskSpec) -> list[Task]:
    task = Task(
        spec["id"],
        spec["role"],
        team["roles"][spec["role"]],
        stage,
        spec["objective"],
        owns=spec["owns"],
        after=spec["after"],
        check=spec["check"],
        sources=spec["sources"],
        model=spec["model"],
        agent=spec["agent"],
        tools=spec.get("tools", []),
        origin=spec["id"],
    )
    rivals = [_rival(task, number, own) for number, own in enumerate(spec.get("rivals", []), 1)]
    batches = [_batch(task, number, files) for number, files in enumerate(spec["batches"], 1)]
    return rivals or batches or [task]


def _rival(task: Task, number: int, own: RivalSpec) -> Task:
    objective = task.objective + (f"\n\nTake this approach: {own['approach']}" if "approach" in own else "")
    model = own.get("model", task.model)
    return task.replace(id=f"{task.id}.{number}", objective=objective, model=model, is_rival=True)


def _batch(task: Task, number: int, files: list[str]) -> Task:
    stems = [posixpath.splitext(name)[0] for name in files]
    beside = [pattern.replace("{stem}", stem) for pattern in task.owns for stem in stems]
    return task.replace(
        id=f"{task.id}.{number}",
        owns=list(dict.fromkeys(files + beside)) if task.role["writes"] else [],
        sources=task.sources + files,
        # The first batch is the pilot: the rest wait for it, and get its report.
        after=task.after if number == 1 else [f"{task.id}.1"],
        check=task.check.replace("{files}", shlex.join(files)),
    )


def _repeated(stage: StageSpec, task: Task) -> Task:
    """An earlier stage's task, for a stage that runs `each` of those again."""
    name = task.id.removeprefix(f"{task.stage['id']}.")
    return task.replace(id=f"{stage['id']}.{name}", stage=stage, after=[])


def _default(team: Team, stage: StageSpec) -> Task:
    """The task of a stage that names a role, where the plan gives it none."""
    name = stage["role"]
    role = team["roles"][name]
    objective = stage.get("prompt") or "Cover the whole of the goal."
    return Task(f"{stage['id']}.{name}", name, role, stage, objective, on_demand=stage.get("optional", False))


def _link(graph: Graph) -> None:
    """Replace each `after` of a task that has batches or rivals with all of those, and fill in default `owns`."""
    parts = {
        spec["id"]: [f"{spec['id']}.{n}" for n in range(1, len(spec.get("rivals", spec["batches"])) + 1)]
        for spec in graph.plan["tasks"]
    }
    builders = [task for task in graph.tasks.values() if task.builds]
    for task in builders:
        task.owns = task.owns or [".", *graph.plan["repositories"]]
    for task in graph.tasks.values():
        task.after = list(dict.fromkeys(one for name in task.after for one in parts.get(name) or [name]))
        task.sees = list(dict.fromkeys(task.sees + task.after))
        if task.role["joins"]:
            shared = (path for builder in builders for path in builder.owns)
            task.owns = list(dict.fromkeys([*task.owns, *shared])) or ["."]
    for task in graph.tasks.values():
        if task.role["joins"]:
            # A joiner may write the builders' files, so it waits for those of its stage, unless they wait for it.
            beside = [b.id for b in builders if b.stage is task.stage and task.id not in graph.ancestors(b)]
            task.after = list(dict.fromkeys(task.after + beside))
            task.sees = list(dict.fromkeys(task.sees + beside))
