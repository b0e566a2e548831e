"""Taking in the plan file."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from agent_team import resources
from agent_team.engine import git
from agent_team.engine.core import events, follow_up, text
from agent_team.engine.core.graph import expand
from agent_team.engine.core.plan import Criterion, Plan
from agent_team.engine.core.step import next_step
from agent_team.engine.core.trees import Trees, Untracked
from agent_team.engine.git import commits, linked_worktrees, snapshots
from agent_team.engine.parsing.schema import Fault
from agent_team.engine.plans import follow_up_rules, plan_project, plan_rules, trust
from agent_team.engine.plans import plan_file as plans
from agent_team.engine.proof import ignored
from agent_team.engine.runtime import earlier_runs, sandbox, user_rules
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import ignored_data

MAX_FAULTS = 40


def sync(
    run: Run, closed_tiers: Mapping[str, str], notes: Callable[[], list[str]], written: bool = False
) -> None:
    """Read the plan file if it changed, whoever changed it, or if the lead has just `written` it.

    `closed_tiers` says why a tier cannot be used here, and `notes` are the host's warnings for gate A.
    """
    if run.state.outcome or not run.plan_file.is_file():
        return
    with run.plan_file.open("rb") as file:
        data = file.read(plans.MAX_BYTES + 1)
    rules = run.shell["rules"] if run.shell else user_rules.NONE
    # A client with no way into its sandbox may take over in mid-run. Then the plan is proposed again.
    is_shut_out = rules["sandbox"] and not rules["inbox"]
    digest = hashlib.sha256(data).hexdigest() + (" outside" if is_shut_out else "")
    if digest == run.state.plan.digest and not written:
        return
    plan, found = plans.read(data, run.state.team, run.project, run.state.plan.approved)
    if (
        plan
        and (earlier := run.state.plan.follow_up)
        and not (graph := expand(run.state.team, plan)).is_draft
    ):
        plan["criteria"] += follow_up_rules.carried(plan, earlier) if graph.writers else []
        found += follow_up_rules.faults(plan, earlier)
    faults = [_shortened(fault) for fault in found[:MAX_FAULTS]]
    if len(found) > MAX_FAULTS:
        faults.append(f"And {len(found) - MAX_FAULTS} more; `{resources.command()} validate` lists them all.")
    if plan and plan["tier"] in closed_tiers:
        faults.append(f"tier: {closed_tiers[plan['tier']]} [unavailable-tier]")
    for command, rule in user_rules.denied(rules, _commands(plan) if plan else []).items():
        faults.append(
            f"The user's deny rule {rule} forbids `{text.command(command)}`. Do without it. [denied]"
        )
    if not plan or faults:
        run.record(events.PlanRefused(digest=digest, faults=faults))
        return
    warnings = [*_warnings(run, plan), *notes()]
    outside = rules["sandbox"] and not sandbox.temporary(rules["inbox"])
    with run.locked() as state:
        previous = state.plan.latest
        reasons = list(_why_to_wait(run, plan, outside)) if state.plan.unattended else []
        trusted = state.plan.unattended and not reasons
        run.record(
            events.PlanProposed(
                digest=digest,
                plan=plan,
                warnings=warnings + reasons,
                trusted=trusted,
                outside_sandbox=outside,
                unreadable=rules["unreadable"],
            )
        )
        if previous and not state.plan.approved:
            _ask_again(run, previous, plan)


def _shortened(fault: Fault) -> str:
    """Each part is cut by itself, so that a long cause leaves room for the fix and the code."""
    return text.line(
        str(fault._replace(cause=text.line(fault.cause, 300), fix=text.line(fault.fix, 1000))), 2000
    )


def _commands(plan: Plan) -> list[str]:
    return [
        *plan["setup"],
        *(item["check"] for item in plan["criteria"]),
        *(t["check"] for t in plan["tasks"]),
    ]


def _ask_again(run: Run, previous: Plan, plan: Plan) -> None:
    """Before gate A, a task that keeps its id but gets a new question is a new task."""
    asked = {task["id"]: (task["role"], task["objective"]) for task in previous["tasks"]}
    now = {task["id"]: (task["role"], task["objective"]) for task in plan["tasks"]}
    for name, progress in list(run.state.tasks.items()):
        changed = name in now and now[name] != asked.get(name)
        gone = name not in run.graph.tasks and progress.status == "active"
        if changed or gone or progress.hold:
            run.record(events.Retried(task=name, granted=[], feedback=[]))


def _warnings(run: Run, plan: Plan) -> list[str]:
    warnings = [
        f"{one.id} and {other.id} both own {text.line(path, 80)}, so they may conflict."
        for one, other, path in itertools.islice(plan_rules.overlaps(run.graph_of(plan)), 5)
    ]
    warnings += plan_project.warnings(plan, run.state.team, run.project)
    warnings += [
        f"This replaces an earlier criterion: {text.line(item['text'], 200)}" for item in _replaced(run, plan)
    ]
    if unseen := [path for _, path in plan_project.unseen(plan, run.project)]:
        warnings.append(
            f"Git does not see {text.some(unseen)}, so changes there are neither reviewed nor undone."
        )
    return warnings + (
        list(_about_the_repository(run, plan)) if run.is_native and run.state.tree.opening else []
    )


def _replaced(run: Run, plan: Plan) -> list[Criterion]:
    earlier = run.state.plan.follow_up
    return follow_up_rules.replaced(plan, earlier) if earlier and run.graph_of(plan).writers else []


def _about_the_repository(run: Run, plan: Plan) -> Iterator[str]:
    state, writes = run.state, bool(run.graph_of(plan).writers)
    space = run.workspace().replace(labels=list(state.tree.opening))
    top, early = space.home(space.labels[0]), space.differences(state.tree.opening, space.snapshot())
    if early and not state.plan.approved:
        yield f"Changed since the run opened, and not going to be reviewed: {text.some(list(early))}."
    if space.too_large:
        yield (
            f"Too large to keep a copy of, so changes there are neither seen nor undone: "
            f"{text.some(sorted(space.too_large))}. The setting is limits.max_untracked_bytes."
        )
    if past_limit := ignored_data.survey(run, space).past_limit:
        yield (
            f"Ignored, and too much to set aside, so a command could destroy it for good: "
            f"{text.some(past_limit)}. The setting is limits.max_ignored_bytes."
        )
    if plan["isolation"] == "worktree" and (obstacle := linked_worktrees.obstacle(top)):
        yield f"Git cannot make worktrees here, so ask for a plan without them. It says: {text.line(obstacle, 200)}"
    if writes and (what := commits.under_way(top)):
        yield f"{what.capitalize()} is in progress. The team can work, but nothing is committed until you end it."
    if writes and not state.plan.approved and (other := _other_work(run)):
        if plan.get("branch", "") in ("", commits.branch(top)):
            yield f"This branch holds other work ({other}). At gate B, `branch: <name>` gives this task its own."
        else:
            yield f"The new branch starts from this one, so it holds other work too ({other})."
    if plan["isolation"] == "worktree" and (lacking := ignored.lacking(top, state.team["caches"])):
        fix = "List what the checks need in .worktreeinclude."
        yield f"Worktrees lack what git ignores: {text.some(lacking, 8)}. {fix}"


def base(run: Run) -> tuple[Trees, dict[str, Untracked]]:
    """The repositories as they are when a plan is approved."""
    assert run.state.plan.latest
    labels = snapshots.repositories(run.project, run.state.plan.latest["repositories"])
    space = run.workspace().replace(labels=labels)
    ignored_data.set_aside(run, space)
    return space.keep(run.id, space.snapshot()), space.list_untracked()


def _why_to_wait(run: Run, plan: Plan, outside_sandbox: bool) -> Iterator[str]:
    """Why a plan of an unattended run needs the user after all."""
    if outside_sandbox:
        yield "This unattended run waits, since its commands would run outside the sandbox."
    for command in _untrusted(run, plan):
        yield f"Not in trusted_commands, so this unattended run waits: {text.command(command)}"
    state, old = run.state, run.state.plan.approved
    if follow_up.comments(state.plan.follow_up):
        yield "This unattended run waits, since its plan answers other people's comments."
    if _replaced(run, plan):
        yield "This unattended run waits, since its plan replaces an earlier criterion."
    if not old or state.plan.revising is not None:
        return
    # A new plan must not be the lead's way around a question, a failure or a cap.
    as_approved = state.replace(plan=state.plan.replace(latest=old, confirmed=True, faults=[]))
    was_tried = any(
        state.writes(worker) and (worker.sent_back or worker.report) for worker in state.workers()
    )
    tasks, budget = run.graph_of(plan).tasks, old["budget_tokens"]
    faults = {
        "a question was waiting for you": next_step(as_approved, run.graph).gate,
        "a criterion changed after the work was tried": was_tried
        and any(c not in plan["criteria"] for c in old["criteria"]),
        "a review was dropped": any(
            task.reviews and name not in tasks for name, task in run.graph.tasks.items()
        ),
        "a cap was raised": plan["max_rounds"] > old["max_rounds"]
        or (budget and not 0 < plan["budget_tokens"] <= budget),
    }
    yield from (f"This unattended run waits, since {fault}." for fault, is_so in faults.items() if is_so)


def _untrusted(run: Run, plan: Plan) -> list[str]:
    """The set-up and checks in team.yaml are the user's own, like the list of trusted commands."""
    team = run.state.team
    checks = [item["check"] for item in plan["criteria"] if not item["standing"]]
    checks += [task.check for task in run.graph_of(plan).tasks.values()]
    return trust.untrusted([*plan["setup"][len(team["setup"]) :], *checks], team["trusted_commands"])


def needs_a_branch(project: Path) -> bool:
    """Whether a commit should go on a new branch: the user is on the default one, or on none."""
    return commits.branch(project) in ("", commits.default_branch(project))


def _other_work(run: Run) -> str:
    """The goal of an earlier run on this feature branch, unless this run follows it up."""
    if run.state.plan.follow_up or needs_a_branch(run.project):
        return ""
    last = earlier_runs.last_on_branch(run.project)
    return text.line(last.graph.plan["goal"], 80) if last else ""


def about_the_branch(run: Run) -> str:
    """What the lead needs to propose `branch` and `commit_message`, to spare it a command."""
    project, now = run.project, commits.branch(run.project)
    if not now:
        said = "The user is on no branch, so propose a new `branch`."
    elif now == commits.default_branch(project):
        said = f"The user is on `{text.line(now, 80)}` (the default branch), so propose a new `branch`."
    elif other := _other_work(run):
        said = (
            f"The user is on `{text.line(now, 80)}`, which holds an earlier run's work ({other}). "
            "Propose a new `branch` unless this task belongs with it."
        )
    else:
        said = f"The user is on `{text.line(now, 80)}`, so leave `branch` out."
    subjects = git.probe(project, "log", "-4", "--no-merges", "--format=%s").splitlines()
    recent = " | ".join(text.line(subject, 60) for subject in subjects)
    return f"{said} Recent commit subjects: {recent}" if recent else said
