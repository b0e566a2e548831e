"""The agents that the user has, and the model that they choose for them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from agent_team.client import transcripts
from agent_team.client.settings import Settings
from agent_team.engine.core.graph import Task
from agent_team.engine.plans import plan_rules
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

MODEL_FLAG = "CLAUDE_CODE_SUBAGENT_MODEL"
# Built in, with no model of its own and every tool. No call can add a tool to an agent that lists its own.
GENERAL = "general-purpose"


def model(run: Run, task: Task) -> str:
    """The first model that is set by: the plan, an installed agent, a customization, `MODEL_FLAG`, the role.

    Empty if an installed agent's own file decides.
    """
    if not task.model and task.agent and _names_a_model(run.project, task.agent):
        return ""
    default = "" if task.role.get("model_chosen") else os.environ.get(MODEL_FLAG, "").strip()
    chosen = task.model or default or task.role["model"]
    if chosen != "inherit" and _is_available(chosen):
        return chosen
    leads = transcripts.model(run.state)
    return next((alias for alias in plan_rules.MODELS if alias in leads), "inherit")


def _is_available(name: str) -> bool:
    """In place of a model that `availableModels` leaves out, the client takes the lead's."""
    allowed = Settings.of_session().listed("availableModels")
    return allowed is None or any(entry in name or name in entry for entry in allowed)


def _names_a_model(project: Path, name: str) -> bool:
    """Whether the agent's file sets a model. One whose file is not found, as in another plugin, is assumed to."""
    for folder in (project / ".claude/agents", Path(paths.client_folder(), "agents")):
        for file in filter(Path.is_file, folder.rglob("*.md")):
            head = file.read_text(encoding="utf-8", errors="replace").partition("\n---")[0]
            if re.search(rf"^name: *[\"']?{re.escape(name)}[\"']? *$", head, re.M):
                return bool(re.search(r"^model:", head, re.M))
    return name != GENERAL
