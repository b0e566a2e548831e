"""Runs the real Claude Code against a scripted model on loopback: no key, no network.

    def test_fix(client, model, project):
        model.lead = Lead(plan)
        model.workers = {"builder": writes({"calc.py": FIXED}, report()), "reviewer": says(report(...))}
        client.run("/agent-team fix the failing test")
        client.run("/agent-team approve", "-c")
        assert project.read("calc.py") == FIXED

The fixtures are in `conftest.py`, and `script.py` shows how to write an agent.
"""

from harness.agent import Agent
from harness.client import REPOSITORY, Client
from harness.crew import Crew
from harness.lead import Lead
from harness.model import USAGE, Model
from harness.project import BROKEN, CALC, FIXED, Project, write_tree
from harness.script import ApiError, Call, Result, Stall, Text, report
from harness.worker import plays, says, writes

__all__ = [
    "BROKEN",
    "CALC",
    "FIXED",
    "REPOSITORY",
    "USAGE",
    "Agent",
    "ApiError",
    "Call",
    "Client",
    "Crew",
    "Lead",
    "Model",
    "Project",
    "Result",
    "Stall",
    "Text",
    "plays",
    "report",
    "says",
    "write_tree",
    "writes",
]
