"""The plan: proposed, approved and amended."""

from __future__ import annotations

from collections.abc import Sequence

from agent_team.engine.core import text
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import irregular, next_round, reopen
from agent_team.engine.core.follow_up import FollowUp
from agent_team.engine.core.graph import Task, expand
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.state import State
from agent_team.engine.core.trees import PROJECT, Files, Heads, Trees, Untracked


class FollowUpBegun(Event, stored_as="follow_up_begun", says="The run follows up the work on its branch."):
    follow_up: FollowUp

    def apply(self, state: State) -> None:
        state.plan.follow_up = self.follow_up


class PlanRefused(Event, stored_as="plan_refused"):
    digest: str
    faults: list[str]

    def apply(self, state: State) -> None:
        state.plan.digest, state.plan.faults = self.digest, self.faults

    def describe(self) -> str:
        return f"The plan has {text.count(len(self.faults), 'fault')}: {' '.join(self.faults)}"


class PlanProposed(Event, stored_as="plan_proposed"):
    digest: str
    plan: Plan
    warnings: list[str]
    trusted: bool = False
    outside_sandbox: bool = False
    unreadable: Sequence[str] = ()

    def apply(self, state: State) -> None:
        state.plan.confirmed = (
            self.plan == state.plan.approved and state.plan.confirmed and state.plan.revising is None
        )
        if self.outside_sandbox and not state.plan.outside_sandbox:
            state.plan.confirmed = False
        state.plan.outside_sandbox, state.plan.unreadable = self.outside_sandbox, list(self.unreadable)
        state.plan.latest, state.plan.digest, state.plan.warnings = self.plan, self.digest, self.warnings
        state.plan.faults, state.plan.revising, state.plan.trusted = [], None, self.trusted

    def describe(self) -> str:
        return f"The lead proposed a plan ({self.plan['pattern']}): {self.plan['goal']}"


class PlanApproved(Event, stored_as="plan_approved"):
    base: Trees
    untracked: dict[str, Untracked]
    reopened: list[str]  # the tasks that have to run again because of an amendment
    unattended: bool = False

    def apply(self, state: State) -> None:
        assert state.plan.latest
        if not state.plan.approved:
            next_round(state)
        elif state.plan.latest != state.plan.approved or not state.plan.resumed:
            _amend(state, state.plan.approved, state.plan.latest, self.reopened)
            if self.unattended:
                kept = state.plan.latest["criteria"]
                gone = [item["text"] for item in state.plan.approved["criteria"] if item not in kept]
                lost = f" It changed or dropped: {text.some(gone)}." if gone else ""
                irregular(state, f"The lead changed the plan in mid-run, and nobody was asked.{lost}")
        started = any(worker.round for worker in state.workers())
        # An amendment may add a repository; the others keep their base once work has begun.
        tree = state.tree
        if started:
            tree.files.base, tree.untracked = self.base | tree.base, self.untracked | tree.untracked
        else:
            tree.places[PROJECT] = Files(self.base)
            tree.untracked, tree.heads = self.untracked, Heads()
        tree.disturbed = []
        if not started or state.evidence.setup_failure:
            state.evidence.baseline = state.evidence.setup_failure = None
        state.plan.approved, state.plan.confirmed, state.plan.resumed = state.plan.latest, True, False
        state.evidence.subject, state.plan.trusted = "", False
        state.evidence.proved = ""  # The same candidate may have other criteria now.

    def describe(self) -> str:
        how = "passed gate A unattended" if self.unattended else "is approved"
        return f"The plan {how}, and the working tree is noted as the base."


def approval(
    state: State, base: Trees, untracked: dict[str, Untracked], unattended: bool = False
) -> PlanApproved:
    old, new = state.plan.approved, state.plan.latest
    reopened = _outdated(state, old, new) if old and new else []
    return PlanApproved(base=base, untracked=untracked, reopened=reopened, unattended=unattended)


def _amend(state: State, old: Plan, new: Plan, reopened: list[str]) -> None:
    tasks = expand(state.team, old).tasks.values()
    worked = (task for task in tasks if task.role["writes"] and state.progress(task.id).attempts)
    state.plan.once_owned += [path for task in worked for path in state.owns(task)]
    state.user.waived &= {item["id"] for item in new["criteria"] if item in old["criteria"]}
    state.tier_off &= new["tier"] == old["tier"]
    for name in reopened:
        reopen(state, name)


def _outdated(state: State, old: Plan, new: Plan) -> list[str]:
    """The tasks that an amendment makes run again: those that it changed, and those that depend on their results."""
    before, after = expand(state.team, old).tasks, expand(state.team, new).tasks
    changed = {
        name
        for name, task in after.items()
        if name not in before or _assignment(task) != _assignment(before[name])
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
    return [name for name, task in state.tasks.items() if name in changed or task.hold or name not in after]


def _assignment(task: Task) -> tuple[object, ...]:
    return task.role_name, task.objective, task.check, task.sources, task.by_lead


class RevisionAsked(Event, stored_as="revision_asked", says="The user asked for a changed plan. {note}"):
    note: str
    extra_round: bool = False

    def apply(self, state: State) -> None:
        state.plan.revising = self.note
        if self.note and self.note not in [words["said"] for words in state.user.words[-1:]]:
            state.user.words.append({"asked": "", "said": self.note})
        state.extra_rounds += self.extra_round
        state.user.wish = self.note if self.extra_round else state.user.wish
