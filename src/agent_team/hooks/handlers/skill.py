"""PreToolUse on Skill: the model's own call of the plugin."""

from __future__ import annotations

from pathlib import Path

from agent_team.client import transcripts
from agent_team.engine.core import events
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.hooks import protocol
from agent_team.hooks.lead import opening
from agent_team.hooks.protocol import Payload, Reply
from agent_team.hooks.verbs import run_verbs


def skill(project: Path, payload: Payload) -> Reply:
    """The model's own call can open a run, and do nothing else."""
    name, arguments = (str(payload["tool_input"].get(key) or "") for key in ("skill", "args"))
    if name.lstrip("/") not in ("agent-team:start", "agent-team:agent-team", "agent-team"):
        return None
    if not name.endswith(":start") or run_verbs.parse(arguments)[0] or payload.get("agent_id"):
        why = "Only the user gives verbs, by typing them, and only their own session opens a run. [user-only]"
        if folder := paths.open_run(str(project)):
            Run(Path(folder)).record(
                events.Refused(who="lead", what=f"Skill {name} {arguments[:200]}", why=why)
            )
        return protocol.deny(f"Refused by agent-team. {why}")
    request = transcripts.last_prompt(payload.get("transcript_path", "")) or arguments.strip()
    return opening.open_run(project, payload, request or "the task that the user described")
