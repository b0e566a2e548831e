"""The main job, from the typed task to the summary."""

import json

import pytest

from agent_team.engine.plans.plan_rules import MODELS
from harness import CALC, FIXED, Call, Lead, plays, report, says, writes
from scenarios import API, BLOCKING, FIX, MINOR, PLAN, TESTS, cast, gate, plan, step, task, verdict, where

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
    assert "[pass] sum: failed before, passes now" in gate(project)
    assert "Irregular" not in gate(project)

    client.run("/agent-team approve", "-c")
    assert where(client) == "done approved"
    assert "1 file, +1 -1, in 2 rounds" in lead.steps[-1]
    assert project.read("calc.py") == FIXED
    assert project.git("status", "--porcelain") == " M calc.py"
    assert not (project / ".agent-team/open").exists()


def test_two_rounds_with_the_gates_as_questions(client, model, project):
    client.install()
    lead = two_rounds(model)
    session = client.session()
    session.send("/agent-team fix the failing test")
    assert session.question["question"].endswith(f"$ {TESTS}")
    assert [o["label"] for o in session.question["options"]] == ["Approve", "Revise", "Work alone", "Abort"]
    session.answer("Approve")
    assert session.question["header"] == "Gate B"
    session.answer("Approve and commit")
    assert where(client) == "done approved"
    assert "Committed 1 file" in lead.steps[-1]
    assert project.git("log", "-1", "--format=%s", "--name-only") == "add() returns the sum\n\ncalc.py"
    assert project.git("status", "--porcelain") == ""


def test_one_round_costs_five_calls_and_no_prompt_of_the_plugins(client, model, project):
    client.permission_mode, client.allowed_tools = "default", []
    cast(model)
    session = client.session()
    session.send("/agent-team fix the failing test")
    assert "Workers will stop to ask" in session.question["question"]
    session.answer("Approve")
    session.answer("Approve")
    tools = [call.tool for call in model.agent("lead").calls]
    assert tools == ["Write", "AskUserQuestion", "Agent", "Agent", "AskUserQuestion"]
    [spawner] = [tool for tool in model.agent("lead").request.body["tools"] if tool["name"] == "Agent"]
    assert set(MODELS) <= set(spawner["input_schema"]["properties"]["model"]["enum"])
    # The builder's own edit is the user's to allow.
    assert [prompt["input"]["file_path"] for prompt in session.permissions] == [str(project / "calc.py")]
    assert where(client) == "done approved"


def test_one_round_in_a_terminal(client, model, project):
    cast(model)
    terminal = client.terminal()
    terminal.send("/agent-team fix the failing test")
    terminal.see(r"\$ python3 -m unittest -q")
    terminal.answer("Approve")
    terminal.see("failed before, passes now")
    terminal.answer("Approve")
    terminal.see("is approved")
    assert project.read("calc.py") == FIXED


SUITE = """import os, unittest

class Old(unittest.TestCase):
    def test_old_one(self):
        self.fail()

    def test_old_two(self):
        self.fail()
"""
FLAKY = """import os, pathlib, unittest

class Flaky(unittest.TestCase):
    def test_every_other_time(self):
        runs = pathlib.Path(os.environ["TMPDIR"], "runs")
        with runs.open("a") as file:
            file.write("x")
        self.assertEqual(len(runs.read_text()) % 2, 0)
"""


@pytest.mark.parametrize("files", [{**CALC, "test_old.py": SUITE, "flaky.py": FLAKY}])
def test_an_everyday_job_reaches_gate_b_with_everything_in_sight(client, model, project):
    criteria = [
        {"id": "sum", "text": "add() adds", "check": f"{TESTS} test_calc"},
        {"id": "suite", "text": "Nothing else breaks", "check": TESTS, "regression": True},
        {"id": "timing", "text": "Timing holds", "check": f"{TESTS} flaky", "regression": True},
    ]
    workers = {
        "fix-1": says(report(status="blocked", summary="The operator belongs in ops.py.", needs=["ops.py"])),
        "fix-2": writes({"calc.py": FIXED, "ops.py": "PLUS = '+'\n"}, report()),
        "reviewer": says(verdict(MINOR, failed=["suite"], ids=["sum", "suite", "timing"])),
    }
    cast(model, plan(criteria=criteria), **workers)
    session = client.session()
    session.send("/agent-team fix the failing test")
    session.answer("Approve")
    assert "already red" in session.question["question"]
    session.answer("Waive")
    assert "Retry lets it write: ops.py" in session.question["question"]
    session.answer("Retry")

    shown = session.question["question"]
    assert session.question["header"] == "Gate B"
    assert "Granted beyond the plan: fix: ops.py" in shown
    assert f"Flaky (failed, then passed on the same tree): {TESTS} flaky" in shown
    assert "suite already failed before the work" in shown
    assert "test_old_one" in shown
    assert "test_old_two" in shown
    assert "add() has no docstring." in shown


def test_a_faulty_plan_gets_every_fault_and_is_kept(client, model, project):
    faulty = plan(max_round=2, tasks=[task("fix", "bilder", after=["nope"])])
    lead = cast(model, faulty, PLAN)
    client.run("/agent-team fix it")
    assert "the plan has 3 faults" in lead.steps[1]
    assert "tasks[0].role: There is no such role. Did you mean `builder`?" in lead.steps[1]
    assert where(client) == "ask plan"


def test_scouts_report_before_the_plan_and_reach_the_builder(client, model, project):
    look = task("look", "scout")
    draft = {"goal": "Find add()", "tasks": [look]}
    lead = cast(model, draft, plan(tasks=[look, FIX]), scout=says(report(summary="It is in calc.py:2.")))
    client.run("/agent-team fix it")
    assert any("look: It is in calc.py:2." in told for told in lead.steps)
    client.run("/agent-team approve", "-c")
    assert "It is in calc.py:2." in model.agent("fix").brief
    assert [call.input["description"] for call in lead.calls if call.tool == "Agent"].count(
        "scout: look"
    ) == 1


def test_split_review_by_dimension_counts_only_what_the_evaluator_confirms(client, model, project):
    critics = [task("security", "critic", model="opus"), task("logic", "critic")]
    workers = {"critic": says(report(findings=[BLOCKING])), "evaluator": says(verdict())}
    cast(model, plan(review="split", tasks=[FIX, *critics]), **workers)
    client.run("/agent-team fix it")
    assert "4 agents each read for themselves" in gate(project)
    client.run("/agent-team approve", "-c")
    assert (where(client), step(client)["round"]) == ("ask ship", 1)
    assert "opus" in model.agent("security").request.model
    assert "logic-1.md" in model.agent("evaluator").brief


def test_revising_and_amending_keep_finished_work(client, model, project):
    docs = task("docs", owns=["README"])
    lead = cast(
        model, plan(criteria=[API]), PLAN, plan(tasks=[FIX, docs]), docs=writes({"README": "x"}, report())
    )
    client.run("/agent-team fix it")
    client.run("/agent-team revise: run the tests too", "-c")
    assert "The user says: run the tests too" in lead.steps[-2]
    client.run("/agent-team approve", "-c")

    # The user edits the plan by hand, so the `approve` that was meant for gate B answers nothing.
    (project / step(client)["plan_file"]).write_text(json.dumps(lead.plans.pop()))
    assert "added task docs" in client.run("/agent-team approve", "-c").text
    client.run("/agent-team approve", "-c")
    assert where(client) == "ask ship"
    spawned = [call.input["description"] for call in lead.calls if call.tool == "Agent"]
    assert spawned == [
        "builder: fix",
        "reviewer: judge.reviewer",
        "builder: docs",
        "reviewer: judge.reviewer",
    ]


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


def test_a_verb_with_more_words_is_a_task(client, model, project):
    model.lead = plays("Which page?")
    client.run("/agent-team status page is broken")
    assert step(client)["run"].endswith("-status-page-is-broken")
