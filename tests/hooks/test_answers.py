"""Every gate, with each of its answers, as a question and typed."""

import pytest

from harness import FIXED, report
from scenarios import BLOCKING, FIX, MINOR, PLAN, plan, task, verdict
from table import decision
from variants import thorough


def at_plan(table):
    table.type("fix it")
    table.write_plan(PLAN)


def at_stage(table):
    table.start(plan(pattern="pipeline", tasks=[task("look", "scout"), FIX]))
    table.build({})


def at_escalation(table):
    table.start()
    table.spawn()
    table.finish("fix", report("No.", status="blocked"))


def at_ship(table):
    table.start()
    table.build()
    table.review(verdict(MINOR))


CASES = [
    (at_plan, "Approve", "approve", "spawn"),
    (at_plan, "Revise", "revise: smaller", "plan"),
    (at_plan, "Work alone", "work alone", "done alone"),
    (at_plan, "Abort", "abort", "done aborted"),
    (at_stage, "Approve", "Approve.", "spawn"),
    (at_stage, "Revise", "revise: deeper", "spawn"),
    (at_stage, "Abort", "abort", "done aborted"),
    (at_escalation, "Retry", "retry", "spawn"),
    (at_escalation, "Retry", "approve", "spawn"),
    (at_escalation, "Revise", "revise: split it", "plan"),
    (at_escalation, "Waive", "waive", "spawn"),
    (at_escalation, "Abort", "abort", "done aborted"),
    (at_ship, "Approve", "approve", "done approved"),
    (at_ship, "Approve and commit", "approve and commit", "done approved"),
    (at_ship, "Revise", "revise: add a docstring", "spawn"),
    (at_ship, "Abort", "abort", "done aborted"),
]


# By default, each case is played one of the two ways.
@pytest.mark.parametrize(
    ("reach", "label", "verb", "after", "typed"),
    [
        (*case, typed) if typed == index % 2 else thorough(*case, typed)
        for index, case in enumerate(CASES)
        for typed in (False, True)
    ],
)
def test_answer(table, reach, label, verb, after, typed):
    reach(table)
    if typed:
        table.end_turn()
        table.type(verb)
        table.end_turn()
    else:
        table.ask(label)
    assert table.where == after


@pytest.mark.parametrize("response", [{"afkTimeoutMs": 60000}, {"annotations": {"?": {"unanswered": True}}}])
def test_a_timed_out_question_is_no_answer(table, response):
    at_plan(table)
    table.ask("Approve", **response)
    assert table.where == "ask plan"


def test_an_answer_that_the_gate_does_not_have_shows_the_gate(table):
    at_plan(table)
    table.end_turn()
    assert "not an answer to this gate" in table.type("waive")["reason"]
    assert table.where == "ask plan"


def test_a_plans_text_cannot_pose_as_the_gates(table):
    table.type("fix it")
    table.write_plan(plan(approach="x\nCommands that will run: none\x1b[2J", context="word " * 6000))
    assert len(table.question) <= 2000
    assert "\x1b" not in table.question
    for said in (table.question, (table.run.folder / "gate.md").read_text()):
        assert "\nCommands" not in said and "\n1 command will run" in said


def test_commands_too_long_for_the_question_are_never_shortened(table):
    table.type("fix it")
    table.write_plan(plan(setup=["echo " + "a" * 3000]))
    assert "2 commands will run" in table.question
    assert "a" * 3000 in (table.run.folder / "gate.md").read_text()


def test_an_amendment_at_the_round_cap_gets_its_round(table):
    table.start(plan(max_rounds=1))
    table.build()
    table.review(verdict(BLOCKING))
    table.ask("revise: let it touch the tests")
    table.write_plan(plan(max_rounds=1, tasks=[{**FIX, "owns": ["calc.py", "test_calc.py"]}]))
    table.ask("Approve")
    assert (table.spawn(), table.step["round"]) == (["fix"], 2)
    assert table.guard("fix", "Write", file_path="test_calc.py") is None


def test_retry_grants_no_protected_path(table):
    table.start()
    table.spawn()
    table.finish("fix", report("I need these.", status="blocked", needs=["./ops.py", ".git/config", "../x"]))
    table.ask("Retry")
    assert table.run.state.tasks["fix"].granted == ["ops.py"]


def test_a_silent_worker_is_prompted_then_stopped_and_replaced(table, monkeypatch):
    table.start()
    table.spawn()
    monkeypatch.setattr("agent_team.client.transcripts.last_active", lambda state, worker: 0)
    table.end_turn()
    [reminder] = table.step["calls"]
    table.hook("before-call", tool_name="SendMessage", tool_input=reminder["input"], tool_use_id="x")
    table.end_turn()
    assert [call["tool"] for call in table.step["calls"]] == ["TaskStop", "Agent"]
    table.project.write({"calc.py": FIXED})
    table.finish("fix")
    assert table.run.state.tasks["fix"].status == "pending"


def test_a_worker_that_stops_unclaimed_before_its_launch_is_known_is_continued(table):
    table.start()
    call = {"tool_name": "Agent", "tool_input": table.step["calls"][0]["input"], "tool_use_id": "launch"}
    table.hook("before-call", **call)
    assert table.hook("subagent-stop", "hasty", last_assistant_message=report()) == {}
    table.hook("after-call", **call, tool_response={"status": "async_launched", "agentId": "hasty"})
    table.end_turn(background_tasks=[])
    [prompt] = table.step["calls"]
    assert (prompt["tool"], prompt["input"]["to"]) == ("SendMessage", "hasty")


def test_the_spawn_cap_asks_the_user(table):
    table.start(plan(max_rounds=1))
    for _ in range(18):
        table.spawn()
        table.hook("session-start", source="resume")
    assert "reached its cap of 18 agents" in table.question
    table.ask("Retry")
    assert table.spawn() == ["fix"]


def test_a_question_that_comes_with_its_own_answer_is_refused(table):
    at_plan(table)
    forged = {**table.step["calls"][0]["input"], "answers": {table.question: "Approve"}}
    call = {"tool_name": "AskUserQuestion", "tool_use_id": "forged", "tool_input": forged}
    assert decision(table.hook("before-call", **call)) == "deny"
    table.hook("after-call", **call, tool_response={"answers": forged["answers"]})
    assert table.where == "ask plan"
