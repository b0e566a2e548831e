"""Token totals equal what the scripted model billed."""

import json
import shutil

import pytest

from harness import report, says, writes
from harness.bills import bill, billed
from scenarios import BLOCKING, FIX, cast, command, gate, plan, task, verdict, where
from views.support import WIDER


def counted(client):
    return json.loads(command(client, "status", "--json").stdout)["tokens"]


@pytest.mark.thorough
def test_by_agent_role_and_round_with_the_lead(client, model, project):
    look = task("look", "scout")
    workers = {
        "scout": says(report()),
        "fix-1": writes({"calc.py": WIDER}, report()),
        "judge.reviewer-1": says("I forgot the report.", verdict(BLOCKING)),
    }
    cast(model, {"goal": "Find add()", "tasks": [look]}, plan(tasks=[look, FIX]), **workers)
    client.run("What came before the run is not the run's.")
    lead, before = model.agent("lead"), 1
    client.run("/agent-team fix it", "-c")
    planning = len(lead.requests) - before
    client.run("/agent-team approve", "-c")
    client.run("/agent-team approve", "-c")
    leading = len(lead.requests) - before
    client.run("Nor is what comes after it.", "-c")
    assert where(client) == "done approved"

    tokens, agents = counted(client), [agent for agent in model.agents if agent is not lead]
    assert tokens["by_agent"] == {"lead": bill(leading), **{agent.name: billed(agent) for agent in agents}}
    roles = {
        role: billed(*(a for a in agents if a.role == role)) for role in ("scout", "builder", "reviewer")
    }
    assert tokens["by_role"] == {"lead": bill(leading), **roles}
    assert tokens["total"] == bill(leading + sum(len(agent.requests) for agent in agents))

    second = next(n for n, request in enumerate(lead.requests) if "fix-2.md" in request.news) - before
    shares = {"0": (planning, ["look-1"]), "1": (second - planning, ["fix-1", "judge.reviewer-1"])}
    shares["2"] = (leading - second, ["fix-2", "judge.reviewer-2"])
    assert tokens["by_round"] == {
        number: bill(answers + sum(len(model.agent(name).requests) for name in names))
        for number, (answers, names) in shares.items()
    }

    # The count outlives the client's transcripts.
    shutil.rmtree(client.home / ".claude/projects")
    assert counted(client) == tokens


@pytest.mark.thorough
def test_a_spent_budget_stops_spawns_and_asks(client, model, project):
    # An answer counts 421 tokens: planning stays below this, and the builder goes over it.
    cast(model, plan(budget_tokens=2000))
    client.run("/agent-team fix it")
    client.run("/agent-team approve", "-c")
    assert where(client) == "ask escalation"
    assert "of its budget of 2,000" in gate(project)
    assert [agent.name for agent in model.agents] == ["lead", "fix-1"]
    assert "Waiting for your decision: the budget of tokens is spent." in command(client, "status").stdout

    client.run("/agent-team retry", "-c")
    assert where(client) == "ask ship"
