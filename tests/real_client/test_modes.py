"""The small build in each permission mode. `scripts/test --client <version>` runs this on another client."""

import os

import pytest

from harness import FIXED, Call, Lead, Text, plays, report, writes
from harness.machine import client_version
from scenarios import (
    FIX,
    PLAN,
    TESTS,
    bash,
    cast,
    command,
    gate,
    newest,
    plan,
    refused,
    spawned,
    verdict,
    where,
)
from variants import thorough

hands_back = pytest.mark.skipif(client_version() < (2, 1, 330), reason="this client has no hand-back")
as_a_user = pytest.mark.skipif(os.geteuid() == 0, reason="the client refuses this mode to root")


def tools_of(model):
    return [call.tool for call in model.agent("lead").calls]


@pytest.mark.parametrize(
    "mode", ["default", "auto", thorough("acceptEdits"), pytest.param("bypassPermissions", marks=as_a_user)]
)
def test_from_task_to_summary_with_each_gate_asked_once(client, model, project, mode):
    client.permission_mode, client.allowed_tools = mode, []
    lead = cast(model)
    session = client.session()
    session.send("/agent-team fix the failing test")
    assert ("Warnings" in gate(project)) == (mode == "default")
    assert f"$ {TESTS}" in gate(project)
    assert [o["label"] for o in session.question["options"]] == ["Approve", "Revise", "Work alone", "Abort"]
    session.answer("Approve")
    assert session.question["header"] == "Gate B"
    session.answer("Approve and commit")

    assert (where(client), project.read("calc.py")) == ("done approved", FIXED)
    assert "Committed 1 file" in lead.steps[-1]
    assert project.git("log", "-1", "--format=%s", "--name-only") == "add() returns the sum\n\ncalc.py"
    assert project.git("status", "--porcelain") == ""
    assert tools_of(model) == ["Write", "AskUserQuestion", "Agent", "Agent", "AskUserQuestion"]
    assert [sum(name in told.partition("\n")[0] for told in lead.steps) for name in ("gate A", "gate B")] == [
        1,
        1,
    ]
    assert "blocking error" not in model.agent("lead").heard
    # The builder's own edit is the user's to allow, and nothing of the plugin's is.
    asked = [prompt["input"]["file_path"] for prompt in session.permissions]
    assert asked == ([str(project / "calc.py")] if mode == "default" else [])


@pytest.mark.parametrize("mode", [pytest.param("default", marks=pytest.mark.thorough), "auto"])
def test_the_lead_builds_and_one_fresh_agent_reviews(client, model, project, mode):
    def builder(me):
        assert refused((yield bash("echo >> test_calc.py")))
        assert "-1 != 5" in (yield report())
        yield from writes({"calc.py": FIXED}, report())(me)

    client.permission_mode, client.allowed_tools = mode, []
    lead = cast(model, plan(tasks=[{**FIX, "agent": "lead"}])).builds(builder)
    session = client.session()
    session.send("/agent-team fix the failing test")
    session.answer("Approve")
    session.answer("Approve and commit")

    assert (where(client), spawned(lead)) == ("done approved", ["judge.reviewer"])
    assert project.git("show", "HEAD:calc.py") == FIXED.rstrip()
    asked = [prompt["input"]["file_path"] for prompt in session.permissions]
    assert asked == ([str(project / "calc.py")] if mode == "default" else [])


@pytest.mark.thorough
def test_an_unattended_run_reaches_gate_b_in_one_plain_command(client, model, project):
    client.customize("trusted_commands: [python3 -m unittest]")
    lead = cast(model)
    client.run("/agent-team unattended: fix the failing test")
    assert (where(client), command(client, "status", "--exit-code").returncode) == ("ask ship", 0)
    assert [call.tool for call in lead.calls] == ["Write", "Agent", "Agent"]


@pytest.mark.thorough
def test_where_no_question_can_be_asked_each_gate_is_shown_and_typed(client, model, project):
    client.permission_mode, client.allowed_tools = "dontAsk", ["Write"]
    lead = cast(model)
    session = client.session()
    for words, then in (("fix it", "ask plan"), ("approve", "ask ship"), ("approve", "done approved")):
        session.send(f"/agent-team {words}")
        assert where(client) == then
    assert tools_of(model) == ["Write", "Agent", "Agent"]
    assert "is approved" in lead.steps[-1]


def test_from_plan_mode_one_approval_starts_the_work(client, model, project):
    def leave_early(me, calls):
        assert refused((yield Call("ExitPlanMode")), "[plan-mode]")

    client.permission_mode, client.allowed_tools = "plan", ["Edit(calc.py)"]
    cast(model).when("gate A", leave_early)
    session = client.session()
    session.allow = None
    session.send("/agent-team fix the failing test")
    assert "Approving leaves plan mode" in gate(project)
    session.answer("Approve")
    assert session.question["header"] == "Gate B"
    session.answer("Approve")
    assert (where(client), project.read("calc.py")) == ("done approved", FIXED)
    assert [call.tool for call in model.lead.calls][2:5] == ["ExitPlanMode", "Agent", "Agent"]
    assert "ExitPlanMode" not in [prompt["tool_name"] for prompt in session.permissions]


@pytest.mark.thorough
def test_a_plan_agreed_in_plan_mode_is_handed_to_the_team(client, model, project):
    def planner(me):
        file = me.request.text.partition("create your plan at ")[2].split()[0]
        yield Call("Write", file_path=file, content="# Plan\nChange the sign, and keep the signature.")
        yield Call("ExitPlanMode")
        yield "Shall I start?"
        assert file in me.request.news
        yield from Lead(PLAN)(me)

    client.permission_mode = "plan"
    cast(model)
    model.lead = planner
    session = client.session()
    session.send("How would you fix add()?")
    session.send("/agent-team do as we agreed")
    assert session.question["header"] == "Gate A"


@hands_back
def test_a_hand_back_is_checked_like_any_report_and_reaches_the_lead_short(client, model, project):
    def builder(me):
        assert "-1 != 5" in (yield report("All tests pass."))
        yield from writes({"calc.py": FIXED}, "A long account. " * 400 + report())(me)

    # This one forgets the tool, and the client asks for it.
    reviewer = plays(Text(verdict()), verdict())
    client.permission_mode = "auto"
    lead = cast(model, builder=builder, reviewer=reviewer)
    client.run("/agent-team fix it")
    client.run("/agent-team approve", "-c")

    assert (where(client), spawned(lead)) == ("ask ship", ["fix", "judge.reviewer"])
    assert "A long account." in newest(project).report_file("fix-1").read_text()
    assert "A long account." not in model.agent("lead").heard
    assert [call.tool for call in model.agent("fix").calls].count("SubagentHandback") == 2
    assert sum("gate B" in told for told in lead.steps) == 1
