"""Refusing a call, on the record."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol
from agent_team.hooks.lead import instructions
from agent_team.hooks.protocol import Payload, Reply


def refuse(run: Run, payload: Payload, why: str, step: Step | None = None) -> Reply:
    """With a `step`, the refusal also says what is due instead."""
    worker = lifecycle.holder(run, protocol.key(payload))
    who = worker.task if worker else "worker" if payload.get("agent_id") else "lead"
    given = payload["tool_input"]
    about = given.get("description") or given.get("to") or given.get("file_path") or given.get("args") or ""
    run.record(events.Refused(who=who, what=f"{payload['tool_name']} {str(about)[:200]}".strip(), why=why))
    return protocol.deny(
        instructions.tell(run, step, f"Refused: {why}") if step else f"Refused by agent-team. {why}"
    )
