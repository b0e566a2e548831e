"""The light path: the lead builds, so there is no agent to start, continue or stop."""

from __future__ import annotations

from agent_team.engine.core.plan import LEAD
from agent_team.engine.core.state import Worker
from agent_team.engine.runtime.run import Run
from agent_team.hooks.protocol import Payload
from agent_team.hooks.tiers.subagents import Subagents


class LeadBuilds(Subagents):
    name = LEAD
    can_continue = False
    can_fall_silent = False  # it may be waiting for the user

    def may_claim(self, run: Run, worker: Worker, payload: Payload) -> bool:
        return False
