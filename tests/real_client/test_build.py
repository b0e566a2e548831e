"""The main job, from the typed task to the summary."""

import pytest

from harness import FIXED, Call, Lead, report, says, writes
from scenarios import BLOCKING, PLAN, TESTS, cast, gate, step, verdict, where

WIDER = "def add(a, b, c=0):\n    return a + b + c\n"


def two_rounds(model):
    workers = {
        "fix-1": writes({"calc.py": WIDER}, report(summary="I am sure that this is right.")),
        "judge.reviewer-1": says(verdict(BLOCKING, failed=["api"])),
    }
    return cast(model, **workers)


def test_two_rounds_headless_from_an_installed_clone(client, model, project):
    client.install()
    lead = two_rounds(model)
    assert where(client) == "none"

    client.run("/agent-team fix the failing test")
    assert (where(client), step(client)["round"]) == ("ask plan", 0)
    assert f"$ {TESTS}" in gate(project)

    client.run("/agent-team approve", "-c")
    assert (where(client), step(client)["round"]) == ("ask ship", 2)
    assert "add() gained a parameter." in model.agent("fix-2").brief
    assert "add() gained a parameter." in model.agent("judge.reviewer-2").brief
    assert "proven  add(2, 3) is 5" in gate(project)
    assert "in 2 rounds: calc.py (+1 -1)" in gate(project)
    assert "Worth a look" not in gate(project)

    client.run("/agent-team approve", "-c")
    assert where(client) == "done approved"
    assert "Nothing is committed" in lead.steps[-1]
    assert project.read("calc.py") == FIXED
    assert project.git("status", "--porcelain") == " M calc.py"
    assert not (project / ".agent-team/open").exists()


def test_one_round_in_a_terminal(client, model, project):
    cast(model)
    terminal = client.terminal()
    terminal.send("/agent-team fix the failing test")
    terminal.see(r"\$ python3 -m unittest -q")
    terminal.answer("Approve")
    terminal.see(r"proven +add\(2, 3\) is 5")
    terminal.answer("Approve")
    terminal.see("is approved")
    assert project.read("calc.py") == FIXED
    assert "error" not in terminal.screen


@pytest.mark.thorough
def test_work_alone_closes_the_run_and_frees_the_lead(client, model, project):
    def work(me, calls):
        yield Call("Write", file_path=str(project / "new.py"), content="")

    cast(model).when("Do the task yourself", work)
    client.run("/agent-team fix it")
    client.run("/agent-team work alone", "-c")
    assert where(client) == "done alone"
    assert (project / "new.py").exists()


def test_the_model_can_open_a_run_when_asked_for_a_team(client, model, project):
    def asked(me):
        yield Call("Skill", skill="agent-team:start", args="fix the failing test")
        yield from Lead(PLAN)(me)

    client.permission_mode, client.allowed_tools = "default", []
    model.lead = asked
    client.run("use a team to fix the failing test")
    assert where(client) == "ask plan"
