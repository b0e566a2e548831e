"""The agents that the user has, and the model that they choose for them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from agent_team.engine.store import paths

MODEL_FLAG = "CLAUDE_CODE_SUBAGENT_MODEL"
# Built in, with no model of its own and every tool. No call can add a tool to an agent that lists its own.
GENERAL = "general-purpose"


def default_model() -> str:
    """The user's choice for subagents that name none."""
    return os.environ.get(MODEL_FLAG, "").strip()


def names_a_model(project: Path, name: str) -> bool:
    """Taken to be so for the agents of other plugins and of the client."""
    for folder in (project / ".claude/agents", Path(paths.client_folder(), "agents")):
        for file in folder.rglob("*.md"):
            head = (
                file.read_text(encoding="utf-8", errors="replace").partition("\n---")[0]
                if file.is_file()
                else ""
            )
            if re.search(rf"^name: *[\"']?{re.escape(name)}[\"']? *$", head, re.M):
                return bool(re.search(r"^model:", head, re.M))
    return name != GENERAL
