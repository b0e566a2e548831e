"""Whether the plan of an unattended run may skip gate A."""

from __future__ import annotations

from collections.abc import Iterator

from agent_team.engine.core import follow_up, text
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.step import next_step
from agent_team.engine.plans import trust
from agent_team.engine.runtime.planning import warnings
from agent_team.engine.runtime.run import Run


def why_to_wait(run: Run, plan: Plan, outside_sandbox: bool) -> Iterator[str]:
    """Why a plan of an unattended run needs the user after all."""
    if outside_sandbox:
        yield "This unattended run waits, since its commands would run outside the sandbox."
    for command in _untrusted(run, plan):
        yield f"Not in trusted_commands, so this unattended run waits: {text.command(command)}"
    state, old = run.state, run.state.plan.approved
    if follow_up.comments(state.plan.follow_up):
        yield "This unattended run waits, since its plan answers other people's comments."
    if warnings.replaced_criteria(run, plan):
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
