"""The plan: proposed, approved and amended."""

from __future__ import annotations

from agent_team.engine.core.events.changes import event, next_round, reopen
from agent_team.engine.core.graph import Task, expand
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.state import State
from agent_team.engine.git.snapshots import Trees, Untracked


@event
def plan_refused(state: State, digest: str, faults: list[str]) -> None:
    state.plan_digest, state.faults = digest, faults


@event
def plan_proposed(state: State, digest: str, plan: Plan, warnings: list[str]) -> None:
    state.confirmed = plan == state.approved and state.confirmed and state.revising is None
    state.plan, state.plan_digest, state.warnings = plan, digest, warnings
    state.faults, state.revising = [], None


@event
def plan_approved(state: State, base: Trees, untracked: dict[str, Untracked]) -> None:
    assert state.plan
    if not state.approved:
        next_round(state)
    elif state.plan != state.approved or not state.resumed:
        _amend(state, state.approved, state.plan)
    started = any(worker.round for worker in state.workers())
    # An amendment may add a repository; the others keep their base once work has begun.
    state.base = {**base, **state.base} if started else base
    state.untracked = {**untracked, **state.untracked} if started else untracked
    state.tip = {**base, **state.tip} if started else base
    state.rest, state.disturbed = {**base, **state.rest} if started else base, []
    if not started or state.setup_failure:
        state.baseline = state.setup_failure = None
    state.approved, state.confirmed, state.resumed, state.stale = state.plan, True, False, True


def _amend(state: State, old: Plan, new: Plan) -> None:
    """Finished work stands, unless what was asked of it changed."""
    before, after = expand(state.team, old).tasks, expand(state.team, new).tasks
    worked = (task for name, task in before.items() if task.role["writes"] and state.progress(name).attempts)
    state.once_owned += [path for task in worked for path in state.owns(task)]
    kept = {item["id"] for item in new["criteria"] if item in old["criteria"]}
    state.waived &= kept
    state.tier_off &= new["tier"] == old["tier"]
    changed = {
        name for name, task in after.items() if name not in before or _asks(task) != _asks(before[name])
    }
    new_work = any(after[name].role["writes"] for name in changed)
    new_contract = old["contract"] != new["contract"]
    new_terms = old["criteria"] != new["criteria"] or old["goal"] != new["goal"] or new_contract
    for name, task in after.items():
        outdated = (task.reviews and new_work) or (task.role["judges"] and new_terms)
        if (task.role["joins"] and new_contract) or not (task.builds or changed.isdisjoint(task.sees)):
            outdated = True
        if name in changed or outdated:
            changed.add(name)
        if name in state.tasks and (name in changed or state.tasks[name].hold):
            reopen(state, name)
    for name in state.tasks.keys() - after.keys():
        reopen(state, name)


def _asks(task: Task) -> tuple[object, ...]:
    return task.role_name, task.objective, task.check, task.sources


@event
def revision_asked(state: State, note: str, extra_round: bool = False) -> None:
    state.revising = note
    state.extra_rounds += extra_round
    state.wish = note if extra_round else state.wish
