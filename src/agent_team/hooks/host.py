"""What this client and its settings mean for a plan."""

from __future__ import annotations

from agent_team.client import agents
from agent_team.engine.config import team
from agent_team.engine.runtime import planning
from agent_team.engine.runtime.run import Run
from agent_team.hooks import modes, tiers
from agent_team.hooks.protocol import Payload


def sync_plan(run: Run, payload: Payload, written: bool = False) -> None:
    def notes() -> list[str]:
        mode, model = modes.NOTES.get(payload.get("permission_mode", "")), agents.default_model()
        chosen = (
            model and f"{agents.MODEL_FLAG} puts workers on {model}, unless the plan or team names a model."
        )
        return team.notices(run.project) + [note for note in (mode, chosen) if note]

    planning.sync(run, {tier.name: why for tier in tiers.ALL if (why := tier.why_closed())}, notes, written)
