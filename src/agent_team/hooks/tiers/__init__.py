"""The ways to run workers. A new one is a subclass of `Subagents`, listed here."""

from __future__ import annotations

from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.hooks.tiers.subagents import LeadBuilds, Subagents
from agent_team.hooks.tiers.teammates.tier import Teammates
from agent_team.hooks.tiers.workflow import Workflow

OFFERED = (Subagents(), Teammates(), Workflow())  # what a plan can name
ALL = (*OFFERED, LeadBuilds())
_BY_NAME = {tier.name: tier for tier in ALL}


def of(worker: Worker) -> Subagents:
    return _BY_NAME[worker.tier]


def current(run: Run) -> Subagents:
    return _BY_NAME[run.state.tier]


def to_stop(run: Run) -> list[Worker]:
    return [worker for tier in ALL for worker in tier.to_stop(run)]


def for_one(run: Run) -> Subagents:
    """A lone worker is always started with the Agent tool."""
    return current(run) if current(run).tool == Subagents.tool else ALL[0]


def for_step(run: Run, step: Step) -> Subagents:
    """The tier that starts this step's workers."""
    return current(run) if len(step.start) > 1 else for_one(run)
