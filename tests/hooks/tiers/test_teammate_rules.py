"""The teammates' rules that need many turns, or a client that goes wrong."""

import pytest

from agent_team.engine.core import events
from agent_team.engine.store import paths
from agent_team.hooks import tiers
from agent_team.hooks.tiers.teammates import mail
from harness import FIXED
from scenarios import FIX, plan, task
from table import decision

FIX_JOB = {"id": "t1", "type": "teammate", "description": "builder: fix-1"}
DOCS_JOB = {"id": "t2", "type": "teammate", "description": "builder: docs-1"}


@pytest.fixture
def teams_on(table, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")


@pytest.fixture
def team(table, teams_on):
    """Two builders at work as teammates, each with its name as its agent id."""
    table.start(plan(tier="teammates", tasks=[FIX, task("docs", owns=["README"])]))
    launch(table)
    return table


def launch(table):
    for due in (call for call in table.step["calls"] if call["tool"] == "Agent"):
        name = table.agents[due["task"]] = due["input"]["name"]
        call = {"tool_name": "Agent", "tool_input": due["input"], "tool_use_id": name}
        assert decision(table.hook("before-call", **call)) == "allow"
        assert decision(table.hook("before-call", **call)) == "deny"  # A task is handed out once.
        assert decision(read(table, "stranger", due["brief"])) == "deny"
        assert decision(read(table, name, due["brief"])) == "allow"
        launched = {"status": "teammate_spawned", "name": name, "team_name": "team"}
        table.hook("after-call", **call, tool_response=launched)


def read(table, name, brief):
    return table.hook("read", name, agent_type=name, tool_name="Read", tool_input={"file_path": brief})


def send(table, sender, to):
    """Returns why the message is refused, if it is."""
    reply = table.hook(
        "before-call", sender, tool_name="SendMessage", tool_input={"to": to, "message": "Hi."}
    )
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def told(table, **fields):
    """What keeps the lead's turn going, if anything does."""
    return table.end_turn(**fields).get("hookSpecificOutput", {}).get("additionalContext", "")


def rest(table, task):
    """Ends a turn with no report, and returns the nudge, if there is one."""
    table.finish(task, "No report.")
    return table.hook("teammate-idle", table.agents[task], teammate_name=table.agents[task]).get("reason")


def test_a_message_excuses_one_turn_without_a_report(team):
    send(team, "fix-1", "team-lead")
    assert rest(team, "fix") is None
    send(team, None, "fix-1")
    assert "You have given no report" in rest(team, "fix")


def test_messages_are_capped(team):
    assert not any(send(team, "fix-1", "docs-1") for _ in range(mail.MAX_SENT))
    assert "[message-cap]" in send(team, "fix-1", "docs-1")


def test_nobody_is_left_waiting_for_a_teammate_that_has_ended(team):
    team.project.write({"calc.py": FIXED})
    team.finish("fix")
    assert "[recipient-ended]" in send(team, "docs-1", "fix-1")


def test_the_lead_is_reminded_only_when_every_teammate_waits_and_not_for_ever(team):
    send(team, "fix-1", "team-lead")
    rest(team, "fix")
    assert not told(team, background_tasks=[FIX_JOB, DOCS_JOB])
    send(team, "docs-1", "team-lead")
    rest(team, "docs")
    blocked = [bool(told(team, background_tasks=[FIX_JOB, DOCS_JOB])) for _ in range(4)]
    assert blocked == [True, True, True, False]


def test_a_teammate_with_a_question_to_read_is_neither_idle_nor_stopped(team):
    jobs = [FIX_JOB, DOCS_JOB]
    send(team, "docs-1", "fix-1")
    rest(team, "docs")
    team.project.write({"calc.py": FIXED})
    team.finish("fix")
    team.hook("teammate-idle", "fix-1")
    assert not told(team, background_tasks=jobs)
    assert not tiers.current(team.run).to_stop(team.run)

    rest(team, "fix")  # It has read the question, and not answered.
    assert '"to": "docs-1"' in told(team, background_tasks=jobs)


def test_a_teammate_that_the_client_no_longer_has_is_replaced(team):
    team.end_turn(background_tasks=[DOCS_JOB])
    assert [call["input"]["name"] for call in team.step["calls"]] == ["fix-2"]


def test_a_run_closes_even_if_the_lead_never_stops_its_teammates(team):
    team.type("abort")
    reasons = [told(team, background_tasks=[FIX_JOB]) for _ in range(4)]
    assert ['TaskStop {"task_id": "fix-1"}' in reason for reason in reasons] == [True, True, True, False]
    assert not paths.open_run(str(team.project.path))


def test_a_reviewer_does_not_wait_for_an_answer_that_would_be_refused(team):
    team.project.write({"calc.py": FIXED})
    team.finish("fix")
    team.finish("docs")
    launch(team)
    assert send(team, "judge-reviewer-1", "team-lead") is None
    assert "You have given no report" in rest(team, "judge.reviewer")


def test_two_messages_that_wake_a_teammate_together_excuse_no_turn(team):
    send(team, "fix-1", "team-lead")
    rest(team, "fix")
    send(team, None, "fix-1")
    send(team, "docs-1", "fix-1")
    assert "You have given no report" in rest(team, "fix")
    team.project.write({"calc.py": FIXED})
    team.finish("fix")
    team.hook("teammate-idle", "fix-1")
    assert [worker.task for worker in tiers.current(team.run).to_stop(team.run)] == ["fix"]


def test_a_teammate_that_went_idle_during_a_pause_is_prompted_on_resume(team):
    team.type("pause")
    assert rest(team, "fix") is None
    assert 'SendMessage {"to": "fix-1"' in team.type("resume")["hookSpecificOutput"]["additionalContext"]


def test_the_lead_hears_of_each_failed_teammate_however_many_came_before(table, teams_on):
    names = ["a", "b", "c", "d"]
    table.start(plan(tier="teammates", tasks=[task(name, owns=[name]) for name in names]))
    launch(table)
    for name in names:
        table.hook("stop-failure", f"{name}-1", error="server_error")
        assert f'SendMessage {{"to": "{name}-1"' in told(table)
        send(table, None, f"{name}-1")


def test_teammates_that_have_ended_cannot_keep_each_other_awake(team):
    team.project.write({"calc.py": FIXED})
    team.finish("fix")
    assert send(team, "fix-1", "docs-1") is None
    team.finish("docs")
    assert "[recipient-ended]" in (send(team, "docs-1", "fix-1") or "")


def test_subagents_stand_in_when_the_run_is_resumed_in_a_client_without_teammates(team, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS")
    team.hook("session-start", source="resume")
    team.type("resume")
    assert team.spawn() == ["fix", "docs"]
    state = team.run.state
    assert [(worker.tier, worker.status) for worker in state.live()] == [("subagents", "running")] * 2
    assert "Subagents stood in for the teammates tier" in state.irregularities[0]


def test_a_tier_that_failed_does_not_hold_back_another_in_an_amended_plan(team):
    team.run.record(events.TierFailed(why="it is off"))
    tasks = [FIX, task("docs", owns=["README"])]
    for tier, used in [("teammates", "subagents"), ("workflow", "workflow")]:
        team.write_plan(plan(tier=tier, tasks=tasks, goal=f"Fix it with {tier}"))
        team.ask("Approve")
        assert team.run.state.tier == used


def test_a_message_to_a_replaced_teammate_is_pointed_to_its_successor(team):
    team.end_turn(background_tasks=[DOCS_JOB])
    launch(team)
    assert "fix-2. [recipient-ended]" in send(team, "docs-1", "fix-1")
    assert send(team, "docs-1", "fix-2") is None


def test_mail_for_a_teammate_that_is_seen_to_be_awake_starts_another_turn(team):
    send(team, "fix-1", "team-lead")
    rest(team, "fix")
    send(team, None, "fix-1")
    send(team, "fix-1", "docs-1")
    send(team, "docs-1", "fix-1")
    rest(team, "fix")
    assert not team.run.state.last("fix").teammate.idle
