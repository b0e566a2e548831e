"""Reading the plan file into the run, and taking the snapshot that an approved plan starts from."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping

from agent_team import resources
from agent_team.engine.core import events, text
from agent_team.engine.core.graph import expand
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.trees import Trees, Untracked
from agent_team.engine.git import snapshots
from agent_team.engine.parsing.schema import Fault
from agent_team.engine.plans import follow_up_rules
from agent_team.engine.plans import plan_file as plans
from agent_team.engine.runtime import sandbox, user_rules
from agent_team.engine.runtime.planning import unattended, warnings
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
    earlier = run.state.plan.follow_up
    if plan and earlier and not (graph := expand(run.state.team, plan)).is_draft:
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
    noted = [*warnings.of(run, plan), *notes()]
    outside = rules["sandbox"] and not sandbox.temporary(rules["inbox"])
    with run.locked() as state:
        previous = state.plan.latest
        reasons = list(unattended.why_to_wait(run, plan, outside)) if state.plan.unattended else []
        trusted = state.plan.unattended and not reasons
        run.record(
            events.PlanProposed(
                digest=digest,
                plan=plan,
                warnings=noted + reasons,
                trusted=trusted,
                outside_sandbox=outside,
                unreadable=rules["unreadable"],
            )
        )
        if previous and not state.plan.approved:
            _ask_again(run, previous, plan)


def _shortened(fault: Fault) -> str:
    """Each part is cut by itself, so that a long cause leaves room for the fix and the code."""
    short = fault._replace(cause=text.line(fault.cause, 300), fix=text.line(fault.fix, 1000))
    return text.line(str(short), 2000)


def _commands(plan: Plan) -> list[str]:
    checks = [item["check"] for item in plan["criteria"]] + [task["check"] for task in plan["tasks"]]
    return plan["setup"] + checks


def _ask_again(run: Run, previous: Plan, plan: Plan) -> None:
    """Before gate A, a task that keeps its id but gets a new question is a new task."""
    asked = {task["id"]: (task["role"], task["objective"]) for task in previous["tasks"]}
    now = {task["id"]: (task["role"], task["objective"]) for task in plan["tasks"]}
    for name, progress in list(run.state.tasks.items()):
        changed = name in now and now[name] != asked.get(name)
        gone = name not in run.graph.tasks and progress.status == "active"
        if changed or gone or progress.hold:
            run.record(events.Retried(task=name, granted=[], feedback=[]))


def base(run: Run) -> tuple[Trees, dict[str, Untracked]]:
    """The repositories as they are when a plan is approved."""
    assert run.state.plan.latest
    labels = snapshots.repositories(run.project, run.state.plan.latest["repositories"])
    space = run.workspace().replace(labels=labels)
    ignored_data.set_aside(run, space)
    return space.keep(run.id, space.snapshot()), space.list_untracked()
