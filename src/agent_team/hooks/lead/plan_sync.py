"""What this client and its settings mean for a plan."""

from __future__ import annotations

from agent_team.engine.config import team
from agent_team.engine.runtime import planning
from agent_team.engine.runtime.run import Run
from agent_team.hooks import tiers
from agent_team.hooks.protocol import Payload, permission_modes


def sync_plan(run: Run, payload: Payload, written: bool = False) -> None:
    def notes() -> list[str]:
        return team.notices(run.project) + permission_modes.warnings(run, payload)

    planning.sync(
        run, {tier.name: why for tier in tiers.ALL if (why := tier.why_unavailable())}, notes, written
    )
