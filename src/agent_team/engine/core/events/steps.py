"""A pipeline's step is approved, with or without its commit."""

from __future__ import annotations

from agent_team.engine.core import candidate, shipping, verdicts
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.state import PassedStep, State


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
