"""Rivals in the real client, up to the commit."""

import pytest

from harness import BROKEN, ApiError, Stall, plays, report, says, writes
from scenarios import CAREFUL, CARELESS, RIVALS, approved, cast, choice, newest, verdict, where


def rivals(model, tier="subagents", **workers):
    crew = {"fix.1": writes(CARELESS, report()), "fix.2": writes(CAREFUL, report())}
    return cast(model, {**RIVALS, "tier": tier}, **{**crew, "reviewer": says(choice("fix.2")), **workers})


def commits_the_winner(client, project):
    assert where(client) == "ask ship"
    client.run("/agent-team approve and commit", "-c")
    assert {name: project.git("show", f"HEAD:{name}") + "\n" for name in CAREFUL} == CAREFUL
    assert (project.git("status", "--porcelain"), project.git("worktree", "list").count("\n")) == ("", 0)


@pytest.mark.parametrize("tier", ["subagents", pytest.param("workflow", marks=pytest.mark.thorough)])
def test_two_rivals_cost_one_more_agent_and_the_winner_is_committed(client, model, project, tier):
    rivals(model, tier)
    approved(client)
    assert newest(project).state.last("fix.1").tier == tier
    assert len(model.agents) == 4  # with the lead
    commits_the_winner(client, project)


@pytest.mark.thorough
@pytest.mark.parametrize("tier", ["subagents", "workflow"])
def test_a_rival_that_keeps_dying_drops_out(client, model, project, tier):
    def dies(me):
        while True:
            yield ApiError()

    rivals(model, tier, **{"fix.1": dies, "reviewer": says(verdict())})
    approved(client)
    commits_the_winner(client, project)


@pytest.mark.thorough
def test_a_rate_limit_drops_no_rival_and_a_kill_in_mid_choice_loses_no_work(client, model, project):
    def limited(me):
        while True:
            yield ApiError(429, "Your limit resets at 3pm")

    rivals(model, **{"fix.2-1": limited, "judge.reviewer-1": plays(Stall())})
    approved(client)
    assert where(client) == "ask escalation"
    session = client.session("-c")
    session.send("/agent-team retry", wait=False)
    model.wait(lambda: any(agent.role == "reviewer" and agent.brief for agent in model.agents))
    session.kill()
    assert project.read("calc.py") == BROKEN
    client.run("/agent-team resume")
    client.run("/agent-team approve", "-c")
    assert "test_text" in model.agent("judge.reviewer-2").brief
    commits_the_winner(client, project)
