"""Committing the work, and approving a pipeline's step with or without its commit."""

from __future__ import annotations

from agent_team.engine.core import candidate, shipping, verdicts
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.run import Ended
from agent_team.engine.core.state import Commit, CommitFailure, PassedStep, State


class StepPassed(Event, stored_as="step_passed", says="The step {task} is approved."):
    task: str
    runs_through: bool = False  # the user wants no gate before gate B
    is_committed: bool = False

    def apply(self, state: State) -> None:
        latest, proof, files = state.evidence.latest, verdicts.proof(state), state.tree.files
        assert latest
        passing = [command for command, ran in latest["results"].items() if ran["status"] == "pass"]
        message, paths = shipping.message(state), candidate.paths(files)
        state.steps.append(PassedStep(self.task, message, latest["candidate"], paths, passing, proof))
        state.tasks[self.task].passed = True
        state.user.runs_through |= self.runs_through
        if self.is_committed:
            for step in state.steps:
                step.is_committed = True
            # These files are the user's from here on.
            files.work, files.strays, files.included, files.excluded = {}, {}, set(), set()
            state.shipping.as_one = False
        # The next step gets a review, a message and a full number of rounds of its own.
        state.evidence.reviewed, state.review_folders.round = None, -1
        state.shipping.message, state.shipping.failure = "", None
        state.extra_rounds = max(state.extra_rounds, state.round - 1)


class ShippingChanged(
    Event, stored_as="shipping_changed", says="The user changed the commit's branch or message."
):
    branch: str | None = None
    message: str = ""

    def apply(self, state: State) -> None:
        state.shipping.branch = state.shipping.branch if self.branch is None else self.branch
        state.shipping.message, state.user.shown = self.message or state.shipping.message, None


class CommitAsked(Event, stored_as="commit_asked"):
    step: str = ""

    def apply(self, state: State) -> None:
        shipping = state.shipping
        shipping.tries += 1
        # A hook that rewrites an earlier step, or refuses its message, would do so at every try.
        if (failure := shipping.failure) and failure["step"] and (failure["rewritten"] or shipping.message):
            shipping.as_one = True
        shipping.is_due, shipping.step, shipping.began_on, shipping.failure = True, self.step, {}, None


class CommitBegun(Event, stored_as="commit_begun"):
    """Recorded before HEAD moves, so that a try which is cut off can still return to the user's branch."""

    branches: dict[str, str]

    def apply(self, state: State) -> None:
        state.shipping.began_on = self.branches


class CommitEnded(Event, stored_as="commit_ended"):
    """With several repositories, some may have their commit though another's failed."""

    commits: list[Commit]
    failure: CommitFailure | None

    def apply(self, state: State) -> None:
        state.shipping.commits += self.commits
        state.shipping.is_due, state.shipping.failure = False, self.failure
        if not self.failure and state.shipping.step:
            StepPassed(task=state.shipping.step, is_committed=True).apply(state)
        elif not self.failure:
            Ended(outcome="approved").apply(state)

    def describe(self) -> str:
        if self.failure:
            return f"The commit failed. {self.failure['output']}"
        made = ", ".join(commit["id"][:7] for commit in self.commits)
        return f"The work is approved, and committed as {made}." if made else "The work is approved."
