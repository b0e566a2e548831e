"""UserPromptExpansion: the user has typed `/agent-team`, with a verb or a task."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.store import paths
from agent_team.hooks import (
    instant_verbs,
    opening,
    protocol,
    verbs,
)
from agent_team.hooks.protocol import Payload, Reply


def typed(project: Path, payload: Payload) -> Reply:
    if payload.get("command_name") not in ("agent-team:agent-team", "agent-team"):
        return None
    verb, note = verbs.parse(payload.get("command_args") or "")
    if verb in instant_verbs.VERBS:
        return protocol.answer_at_once(instant_verbs.VERBS[verb](project))
    if not verb:
        return opening.open_run(project, payload, note) if note else protocol.answer_at_once(verbs.USAGE)
    if not paths.open_run(str(project)):
        return protocol.answer_at_once(verbs.NO_RUN)
    try:
        return verbs.act(project, payload, verb, note)
    except Exception:
        if verb != "abort":
            raise
        return _abort_damaged(project)


def _abort_damaged(project: Path) -> Reply:
    Path(paths.marker(str(project))).unlink(missing_ok=True)
    return protocol.answer_at_once(
        "agent-team: the damaged run is closed. Your files and its folder stay as they are."
    )
