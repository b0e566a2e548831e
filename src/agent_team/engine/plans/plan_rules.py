"""What a plan must hold beyond its schema: that its names exist, fit the pattern and can all be run."""

from __future__ import annotations

import graphlib
import itertools
from collections import defaultdict
from collections.abc import Iterator

from agent_team.engine.core import globs, text
from agent_team.engine.core.graph import Graph, Task, expand, has_writer, place, stage_specs
from agent_team.engine.core.plan import INHERIT, LEAD, Plan
from agent_team.engine.core.team import Team
from agent_team.engine.parsing.schema import Fault, Location, choose
from agent_team.engine.shell import exit_codes

MODELS = ("sonnet", "opus", "haiku", "fable")
MAX_TASKS = 1000


def faults(plan: Plan, team: Team, approved: Plan | None) -> list[Fault]:
    found = [*_names(plan, team), *_fields(plan, team), *_lead(plan, team), *_unclear_checks(plan, approved)]
    if approved:
        found += _amendment(plan, approved, team)
    if plan["pattern"] in team["patterns"] and plan["review"] in team["reviews"]:
        known = [task for task in plan["tasks"] if task["role"] in team["roles"]]
        graph = expand(team, {**plan, "tasks": known})
        found += _stages(plan, team, graph)
        found += _rivals(graph, plan) if graph.rivals else _sharing(graph, plan)
        found += _unreviewed_lead(graph, plan)
    return found


def _names(plan: Plan, team: Team) -> Iterator[Fault]:
    if plan["pattern"] not in team["patterns"]:
        fix = choose(plan["pattern"], team["patterns"])
        yield Fault(("pattern",), "There is no such pattern.", fix, "unknown-pattern")
    if plan["review"] not in team["reviews"]:
        fix = choose(plan["review"], team["reviews"])
        yield Fault(("review",), "There is no such review.", fix, "unknown-review")
    ids = [task["id"] for task in plan["tasks"]]
    for key, names in (("criteria", [item["id"] for item in plan["criteria"]]), ("tasks", ids)):
        seen: set[str] = set()
        # From the end, so that a clash with a standing check points at the plan's own criterion.
        for index, name in reversed(list(enumerate(names))):
            if name and name.lower() in seen:
                cause = f"`{name}` is used twice."
                yield Fault((key, index, "id"), cause, "Give each its own id.", "repeated-id")
            seen.add(name.lower())
    known, models = set(ids), (*MODELS, INHERIT)
    for index, task in enumerate(plan["tasks"]):
        if task["role"] not in team["roles"]:
            fix = choose(task["role"], team["roles"])
            yield Fault(("tasks", index, "role"), "There is no such role.", fix, "unknown-role")
        asked = {task["model"], *(rival.get("model", "") for rival in task.get("rivals", []))}
        for model in asked - {"", *models}:
            fix = choose(model, models)
            yield Fault(("tasks", index, "model"), "There is no such model.", fix, "unknown-model")
        for name in task["after"]:
            if name not in known:
                cause = f"There is no task `{name}`."
                yield Fault(("tasks", index, "after"), cause, choose(name, ids), "unknown-task")


def _fields(plan: Plan, team: Team) -> Iterator[Fault]:
    for index, criterion in enumerate(plan["criteria"]):
        if criterion["regression"] and not criterion["check"]:
            cause = "There is no check to run."
            yield Fault(("criteria", index, "regression"), cause, "Add a `check`.", "no-check")
    for index, task in enumerate(plan["tasks"]):
        role = team["roles"].get(task["role"])
        for key, value in (("owns", task["owns"]), ("check", task["check"])):
            if value and role and not role["writes"]:
                fix = "Remove it; name what to read in `sources`, and put checks on criteria."
                yield Fault(("tasks", index, key), f"A {task['role']} changes no files.", fix, "read-only")
        for path in (path for typed in task["owns"] for path in globs.meant(typed)):
            if globs.escapes(path) and not globs.covers(plan["repositories"], path):
                fix = "Give a path from the project, or list its repository in `repositories`."
                cause = f"`{path}` is outside the project."
                yield Fault(("tasks", index, "owns"), cause, fix, "outside-project")
            elif globs.is_protected(path, team["protected"]):
                fix = "Leave it out; only the user changes it."
                yield Fault(("tasks", index, "owns"), f"`{path}` is protected.", fix, "protected")


def _checks(plan: Plan) -> dict[str, Location]:
    """The plan's own checks, each with its place. Standing checks are the user's, and no fault of the lead's."""
    criteria = {
        c["check"]: ("criteria", n, "check") for n, c in enumerate(plan["criteria"]) if not c["standing"]
    }
    return {**{task["check"]: ("tasks", n, "check") for n, task in enumerate(plan["tasks"])}, **criteria}


def _unclear_checks(plan: Plan, approved: Plan | None) -> Iterator[Fault]:
    running = _checks(approved) if approved else {}
    for check, path in _checks(plan).items():
        for part in [] if check in running else exit_codes.unclear_parts(check)[:3]:
            command, may_fail, must_pass = map(text.command, part)
            fix = f"If it may fail, write `{may_fail}`. If it must not, write `{must_pass}`."
            cause = f"It is not clear whether a failure of `{command}` fails the check."
            yield Fault(path, cause, fix, "unclear-check")


def _lead(plan: Plan, team: Team) -> Iterator[Fault]:
    led = [(index, task) for index, task in enumerate(plan["tasks"]) if task["agent"] == LEAD]
    for index, task in led:
        role = team["roles"].get(task["role"])
        if not team["lead_builds"]:
            cause = "This team's `lead_builds` is false."
        elif role and (not role["writes"] or role["joins"]):
            cause = f"The lead can only build; it cannot be the {task['role']}."
        elif index != led[0][0]:
            cause = f"The lead can build only one task, and it has `{led[0][1]['id']}`."
        elif "rivals" in task:
            cause = "Each rival is a fresh agent in a worktree of its own."
        elif plan["isolation"] == "worktree":
            cause = "The lead works in the project's own tree, and this plan builds in worktrees."
        elif task["files"]:
            cause = "The lead cannot build in batches."
        else:
            continue
        fix = "Remove `agent`, so that a fresh agent does the task."
        yield Fault(("tasks", index, "agent"), cause, fix, "lead-cannot-build")


def _unreviewed_lead(graph: Graph, plan: Plan) -> Iterator[Fault]:
    stages = {task.id: number for number, stage in enumerate(graph.stages) for task in stage.tasks}
    reviews = [task for task in graph.tasks.values() if task.reviews and not task.on_demand]
    for index, spec in enumerate(plan["tasks"]):
        own = spec["id"]
        if spec["agent"] != LEAD or own not in stages or not graph.tasks[own].builds:
            continue
        if not any(stages[review.id] > stages[own] or own in graph.ancestors(review) for review in reviews):
            fix = f"Add a task that reviews it, with `{own}` in its `after`."
            cause = "Nobody would review the lead's work."
            yield Fault(("tasks", index, "agent"), cause, fix, "unreviewed-lead")


def _amendment(plan: Plan, approved: Plan, team: Team) -> Iterator[Fault]:
    """An amendment cannot change what the finished work was built on."""
    fix = "Put it back, or have the user abort and start a new run."
    for key in ("pattern", "isolation", "target"):
        if plan.get(key) != approved.get(key):
            yield Fault((key,), "This cannot change once a plan has been approved.", fix, "fixed-field")
    before, now = (
        {t["id"]: len(t["rivals"]) for t in one["tasks"] if "rivals" in t} for one in (approved, plan)
    )
    if before != now:
        cause = "Which task has `rivals`, and how many, cannot change once a plan has been approved."
        yield Fault(("tasks",), cause, fix, "fixed-field")
    if has_writer(team, approved["tasks"]) and not has_writer(team, plan["tasks"]):
        cause = "No builder is left, so gate B would not show the files that have changed."
        fix = "Keep the builder, or have the user abort and start a new run."
        yield Fault(("tasks",), cause, fix, "no-builder-left")


def _stages(plan: Plan, team: Team, graph: Graph) -> Iterator[Fault]:
    specs, pattern = stage_specs(team, plan), plan["pattern"]
    places = {name: place(team, specs, name) for name in team["roles"]}
    stage_of = {task["id"]: places.get(task["role"]) for task in plan["tasks"]}
    for index, task in enumerate(plan["tasks"]):
        own = stage_of[task["id"]]
        if own is None and task["role"] in places:
            taken = ", ".join(name for name, at in places.items() if at is not None)
            cause = f"`{pattern}` with {plan['review']} review has no place for a {task['role']}."
            fix = f"Use {taken}, or another `review` or pattern."
            yield Fault(("tasks", index, "role"), cause, fix, "misplaced-role")
        for name in task["after"]:
            if own is not None and (stage_of.get(name) or 0) > own:
                cause = f"`{name}` runs in a later stage."
                yield Fault(("tasks", index, "after"), cause, "Remove it.", "later-stage")
    try:
        graphlib.TopologicalSorter({task.id: task.after for task in graph.tasks.values()}).prepare()
    except graphlib.CycleError as error:
        cycle = " → ".join(error.args[1])
        cause = f"These wait for each other: {cycle}."
        yield Fault(("tasks",), cause, "Remove one `after` of the cycle.", "cycle")
    if len(graph.tasks) > MAX_TASKS:
        cause = f"That makes {len(graph.tasks)} tasks."
        yield Fault(("tasks",), cause, f"Raise `batch`: the limit is {MAX_TASKS}.", "too-many-tasks")
    if graph.is_draft:
        return
    for stage in graph.stages:
        least = stage.spec.get("min", 0 if stage.spec.get("optional") else 1)
        if "from" in stage.spec and len(stage.tasks) < least and None not in stage_of.values():
            cause = f"`{pattern}` needs at least {least} for its `{stage.spec['id']}` stage."
            fix = "Add tasks as in its playbook, or choose another pattern."
            yield Fault(("tasks",), cause, fix, "too-few-tasks")
    if any(task.origin for task in graph.writers) and all(item["standing"] for item in plan["criteria"]):
        cause = "Nothing says when the work is done."
        yield Fault(("criteria",), cause, "Add at least one criterion.", "no-criteria")
    if plan["target"] and graph.writers:
        cause = "A target is only read, but this plan has builders."
        yield Fault(("target",), cause, "Remove `target`.", "has-builders")


def _rivals(graph: Graph, plan: Plan) -> Iterator[Fault]:
    """Each rival's work has to be a whole candidate, and a reviewer has to come after them."""
    rival = graph.rivals[0]
    index, spec = next((n, task) for n, task in enumerate(plan["tasks"]) if task["id"] == rival.origin)
    beside = [t for t in graph.tasks.values() if t in graph.writers or t.stage is rival.stage]
    if not rival.builds:
        cause, fix = f"A {rival.role_name} builds nothing of its own.", "Give `rivals` to the builder"
    elif spec["files"]:
        cause, fix = "Batches cannot be built by rivals.", "List the files in `owns` in place of `files`"
    elif "step" in rival.stage or rival.stage.get("chain") or not graph.chooser:
        cause, fix = (
            f"`{plan['pattern']}` has no review stage that could compare them.",
            "Use the `build` pattern",
        )
    elif other := next((task for task in beside if task.origin != rival.origin), None):
        cause = (
            f"Each rival builds the whole change, so `{other.origin or other.id}` cannot work beside them."
        )
        fix = "Make it all one task in the `build` pattern"
    else:
        return
    yield Fault(("tasks", index, "rivals"), cause, f"{fix}, or remove `rivals`.", "no-rivals-here")


def _sharing(graph: Graph, plan: Plan) -> Iterator[Fault]:
    """Builders that work at the same time must not write the same files."""
    builders = {task.origin for task in graph.writers if task.builds}
    if len(builders) > 1:
        for index, task in enumerate(plan["tasks"]):
            if task["id"] in builders and not task["owns"] and not task["files"]:
                fix = "List the paths that it writes: only a lone builder may leave them out."
                yield Fault(("tasks", index, "owns"), "It is missing.", fix, "no-owns")
                return
    if plan["isolation"] == "worktree":
        if sum(task.builds for task in graph.writers) > 1 and not graph.joiner:
            cause = "This pattern has nobody to resolve conflicts."
            yield Fault(("isolation",), cause, "Use `shared`.", "no-integrator")
        return
    indexes = {task["id"]: index for index, task in enumerate(plan["tasks"])}
    for one, other, path in itertools.islice(overlaps(graph), 20):
        cause = f"`{one.id}` and `{other.id}` can run together, and both own `{path}`."
        fix = 'Give it to one of them, put one `after` the other, or set "isolation": "worktree".'
        yield Fault(("tasks", indexes.get(other.origin, 0), "owns"), cause, fix, "shared-path")


def overlaps(graph: Graph) -> Iterator[tuple[Task, Task, str]]:
    """Each pair of writers that can run at once and could write the same path."""
    for stage in graph.stages:
        # Two patterns can only meet if the fixed folders of one begin those of the other.
        by_prefix: dict[tuple[str, ...], list[tuple[Task, str]]] = defaultdict(list)
        for task in stage.tasks:
            for path in task.owns:
                for prefix in dict.fromkeys(map(_fixed_folders, globs.readings(path))):
                    by_prefix[prefix].append((task, path))
        settled: set[frozenset[str]] = set()
        for prefix, owners in by_prefix.items():
            above = [owner for size in range(len(prefix) + 1) for owner in by_prefix.get(prefix[:size], [])]
            for (one, wide), (other, narrow) in itertools.product(above, owners):
                pair = frozenset((one.id, other.id))
                # Two batches of one task own literal file names, which must not be compared as patterns.
                named = one.origin == other.origin and wide in one.sources and narrow in other.sources
                if len(pair) == 1 or pair in settled or one.is_rival:
                    continue
                if wide == narrow or (not named and globs.overlap(wide, narrow)):
                    settled.add(pair)
                    if one.id not in graph.ancestors(other) and other.id not in graph.ancestors(one):
                        yield one, other, narrow


def _fixed_folders(pattern: str) -> tuple[str, ...]:
    return tuple(itertools.takewhile(lambda part: part != "." and globs.is_plain(part), pattern.split("/")))
