"""`unattended:` passes gate A for a plan of trusted commands, and nothing else."""

import pytest

from agent_team.cli import main
from agent_team.engine.config import team
from harness import BROKEN, report
from scenarios import API, FIX, SUM, plan, task
from table import decision

CHECK = "grep -q 'a + b' calc.py"


def checked_by(command, **more):
    return plan(criteria=[{**SUM, "check": command}, API], **more)


@pytest.fixture(autouse=True)
def trusted(table, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    monkeypatch.setattr(team, "load", lambda project: {**team.shipped(), "trusted_commands": ["grep -q"]})


@pytest.fixture
def unattended(table):
    table.type("unattended: fix it")
    table.write_plan(checked_by(CHECK))
    return table


def test_it_passes_gate_a_and_stops_at_gate_b(unattended):
    assert (unattended.where, unattended.run.state.request) == ("spawn", "fix it")
    unattended.build()
    unattended.review()
    said = unattended.end_turn()["hookSpecificOutput"]["additionalContext"]
    assert "Nobody is there to ask" in said and "AskUserQuestion" not in said
    assert "hookSpecificOutput" not in unattended.end_turn()
    assert unattended.where == "ask ship"


@pytest.mark.parametrize(
    "untrusted",
    [
        checked_by("grep -c + calc.py"),
        checked_by(f"{CHECK} && touch x"),
        checked_by('grep -q "$\\\n(touch x)" calc.py'),
        checked_by(CHECK, setup="make"),
        checked_by(CHECK, tasks=[{**FIX, "check": "make"}]),
    ],
)
def test_any_other_command_waits_at_gate_a(table, untrusted):
    table.type("Unattended: fix it")
    table.write_plan(untrusted)
    assert table.where == "ask plan"
    assert "Not in trusted_commands" in (table.run.folder / "gate.md").read_text()


def test_only_the_users_typing_starts_one(table):
    table.hook(
        "skill", tool_name="Skill", tool_input={"skill": "agent-team:start", "args": "unattended: fix it"}
    )
    table.write_plan(checked_by(CHECK))
    assert table.where == "ask plan"


@pytest.mark.parametrize(("command", "then"), [("grep -q + calc.py", "spawn"), ("make", "ask plan")])
def test_an_amended_plan_is_held_to_the_same_list(unattended, command, then):
    unattended.write_plan(checked_by(command))
    assert unattended.where == then
    assert bool(unattended.run.state.irregularities) == (then == "spawn")


def test_a_new_plan_is_no_way_around_an_escalation(unattended):
    unattended.spawn()
    unattended.finish("fix", report("I have no token.", status="blocked"))
    assert "I have no token." in unattended.end_turn()["hookSpecificOutput"]["additionalContext"]
    unattended.write_plan(b"{")
    unattended.write_plan(checked_by(CHECK, tasks=[task("again", owns=["calc.py"])]))
    assert unattended.where == "ask plan"


def test_a_faulty_plan_does_not_hide_an_escalation_that_comes_meanwhile(unattended):
    unattended.spawn()
    unattended.write_plan(b"{")
    unattended.finish("fix", report("I have no token.", status="blocked"))
    unattended.write_plan(checked_by(CHECK, approach="Another way."))
    assert unattended.where == "ask plan"


@pytest.mark.parametrize(
    ("eased", "why"),
    [
        ({"criteria": [API]}, "a criterion changed"),
        ({"max_rounds": 4}, "a cap was raised"),
        ({"tasks": [FIX, task("lenient", "reviewer")]}, "a review was dropped"),
    ],
)
def test_the_lead_cannot_ease_the_terms(unattended, eased, why):
    assert unattended.build({})
    unattended.write_plan({**checked_by(CHECK), **eased})
    assert unattended.where == "ask plan"
    assert why in (unattended.run.folder / "gate.md").read_text()


def test_the_exit_code_does_not_outlive_the_work(unattended, monkeypatch):
    unattended.build()
    unattended.review()
    monkeypatch.chdir(unattended.project.path)
    assert main(["status", "--exit-code"]) == 0
    unattended.project.write({"calc.py": BROKEN})
    assert main(["status", "--exit-code"]) == 1


def test_another_session_has_to_approve_for_itself(unattended):
    unattended.session = "new"
    unattended.type("resume")
    assert unattended.where == "ask plan"


def test_the_lead_cannot_ask(unattended):
    asked = {"questions": [{"question": "Which?", "header": "Scope", "options": []}]}
    assert decision(unattended.hook("before-call", tool_name="AskUserQuestion", tool_input=asked)) == "deny"


def test_a_pass_that_rests_on_the_leads_stray_change_is_no_success(unattended, monkeypatch):
    unattended.spawn()
    unattended.shell(
        None, "python3 -c \"f = 'calc' + '.py'; s = open(f).read(); open(f, 'w').write(s.replace('-', '+'))\""
    )
    unattended.finish("fix")
    unattended.review()
    monkeypatch.chdir(unattended.project.path)
    assert (unattended.where, main(["status", "--exit-code"])) == ("ask ship", 1)
