"""Token totals equal what the scripted model billed."""

import json
import shutil

import pytest

from harness import USAGE, report, says, writes
from scenarios import BLOCKING, FIX, approved, cast, command, gate, newest, plan, task, verdict, where
from views.support import WIDER


def bill(answers):
    return {
        "input": answers * USAGE["input_tokens"],
        "output": answers * USAGE["output_tokens"],
        "cache_write": answers * USAGE["cache_creation_input_tokens"],
        "cache_read": answers * USAGE["cache_read_input_tokens"],
    }


def billed(*agents):
    return bill(sum(agent.usage["input_tokens"] for agent in agents) // USAGE["input_tokens"])


def counted(client):
    return json.loads(command(client, "status", "--json").stdout)["tokens"]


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


def test_the_count_outlives_the_clients_transcripts(client, model, project):
    cast(model)
    session = client.session()
    session.send("/agent-team fix it")
    session.answer("Approve")
    session.answer("Approve")
    session.finish()
    assert counted(client)["total"] == billed(*model.agents)
    shutil.rmtree(client.home / ".claude/projects")
    assert counted(client)["total"] == billed(*model.agents)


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


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_teammates_are_counted(client, model, project, mode):
    cast(model, plan(tier="teammates"))
    terminal = client.terminal(teammates=mode)
    terminal.send("/agent-team fix it")
    terminal.answer("Approve")
    model.wait(lambda: newest(project).state.round and newest(project).state.user.shown)
    expected = {agent.name: billed(agent) for agent in model.agents}
    model.wait(lambda: counted(client)["by_agent"] == expected)  # transcripts lag
    assert set(expected) == {"lead", "fix-1", "judge.reviewer-1"}


def test_a_workflows_agents_are_counted(client, model, project):
    tasks = [task("one", "scout"), task("two", "scout")]
    workers = {"scout": says(report()), "synthesizer": says(report()), "reviewer": says(verdict(ids=[]))}
    cast(model, plan(pattern="research", tier="workflow", criteria=[], tasks=tasks), **workers)
    approved(client)
    assert newest(project).state.last("one").tier == "workflow"
    assert counted(client)["by_agent"] == {agent.name: billed(agent) for agent in model.agents}
