"""The lead as a task's builder: every rule for a builder holds for it."""

from pathlib import Path

import pytest

from agent_team.cli import main
from agent_team.engine.core import verdicts
from agent_team.engine.runtime.workers import lifecycle
from harness import BROKEN, FIXED, report
from scenarios import API, BLOCKING, FIX, SUM, plan, task, verdict
from table import decision
from variants import thorough

OWN = {**FIX, "agent": "lead"}
CHECK = "grep -q 'a + b' calc.py"
LIGHT = plan(criteria=[{**SUM, "check": CHECK}, API], tasks=[OWN])


def claim(table):
    return table.hook("read", tool_name="Read", tool_input={"file_path": table.step["brief"]})


def hand_in(table, message=None):
    file = Path(table.step["report_file"])
    assert table.guard(None, "Write", file_path=str(file)) is None
    file.parent.mkdir(exist_ok=True)
    file.write_text(message or '{"status": "done", "summary": "It adds."}')
    reply = table.hook("after-edit", tool_name="Write", tool_input={"file_path": str(file)})
    return reply["hookSpecificOutput"]["additionalContext"]


def build(table, content=FIXED):
    assert decision(claim(table)) == "allow"
    table.edit("fix", {"calc.py": content})
    return hand_in(table)


@pytest.fixture
def light(table):
    table.start(LIGHT)
    return table


def test_the_lead_builds_and_one_fresh_reviewer_judges(light, monkeypatch):
    assert (light.where, light.step["task"]) == ("work", "fix")
    assert "Agent {" in build(light)
    light.review()
    assert verdicts.proof(light.run.state)["checks"][CHECK]["proof"] == "proven"
    light.ask("Approve and commit")
    assert light.project.git("show", "--name-only", "--format=") == "calc.py"
    assert [worker.role for worker in light.run.state.workers() if worker.address] == ["reviewer"]
    light.end_turn()
    monkeypatch.chdir(light.project.path)
    assert (main(["undo"]), light.project.read("calc.py")) == (0, BROKEN)


def test_it_writes_only_its_own_files_and_only_while_it_holds_the_task(light):
    assert light.guard(None, "Write", file_path="calc.py")
    claim(light)
    assert light.guard(None, "Write", file_path="calc.py") is None
    assert "[not-owned]" in light.guard(None, "Write", file_path="test_calc.py")
    assert light.guard(None, "Bash", command="git push")
    told = light.shell(None, "python3 -c \"print(file=open('test_' + 'calc.py', 'a'))\"")
    assert "test_calc.py" in told and "`not_mine`" in told
    assert "restore --source" in hand_in(light, report(mine=["test_calc.py"]))
    light.shell(None, "git restore test_calc.py; sed -i s/-/+/ calc.py")
    hand_in(light)
    assert light.where == "spawn"
    assert light.guard(None, "Write", file_path="calc.py")


def test_a_red_check_or_a_bad_report_sends_it_back_and_then_asks_the_user(light):
    assert "Not done yet" in build(light, BROKEN + "# no\n")
    assert "not accepted" in hand_in(light, "All done!")
    hand_in(light)
    assert light.where == "ask escalation"
    light.ask("Retry")
    assert light.step["brief"].endswith("fix-2.md")


@pytest.mark.parametrize("cause", ["a finding", "the user"])
def test_a_further_round_is_the_leads_too(light, cause):
    build(light)
    light.review(verdict(BLOCKING) if cause == "a finding" else verdict())
    if cause == "the user":
        light.ask("revise: add a docstring")
    brief = Path(light.step["brief"]).read_text()
    assert (BLOCKING["text"] if cause == "a finding" else "add a docstring") in brief
    build(light, FIXED + "# more\n")
    light.review()
    assert (light.where, light.run.state.round) == ("ask ship", 2)


def test_the_reviewer_cannot_read_the_leads_report(light):
    build(light)
    light.spawn()
    given = {"file_path": str(light.run.report_file("fix-1"))}
    assert (
        decision(light.hook("read", light.agents["judge.reviewer"], tool_name="Read", tool_input=given))
        == "deny"
    )


def test_a_lead_that_stops_early_is_reminded_but_not_for_ever(light):
    claim(light)
    told = [
        "report" in light.end_turn().get("hookSpecificOutput", {}).get("additionalContext", "")
        for _ in "1234"
    ]
    assert (told, light.where) == ([True, True, True, False], "work")


def test_a_report_written_through_the_shell_is_taken_when_the_turn_ends(light):
    claim(light)
    file = light.step["report_file"]
    light.shell(None, f"sed -i s/-/+/ calc.py; cat > {file} <<'EOF'\n{report()}\nEOF")
    light.end_turn()
    assert light.where == "spawn"


@pytest.mark.parametrize("event", ["compact", thorough("resume"), thorough("pause"), "another session"])
def test_its_work_survives(light, event):
    claim(light)
    light.edit("fix", {"calc.py": FIXED})
    if event == "another session":
        light.session = "new"
        light.type("resume")
        light.ask("Approve")
    elif event == "pause":
        light.type("pause")
        light.type("resume")
    else:
        said = str(light.hook("session-start", source=event))
        assert event == "resume" or light.step["report_file"] in said
    claim(light)
    hand_in(light)
    light.review()
    light.ask("Approve and commit")
    assert light.project.git("show", "--name-only", "--format=") == "calc.py"


def test_other_builders_start_before_the_lead_turns_to_its_own_task(table):
    table.start({**LIGHT, "tasks": [OWN, task("docs", owns=["README"])]})
    assert table.spawn() == ["docs"]
    build(table)
    assert table.where == "wait"
    table.finish("docs")
    assert table.spawn() == ["judge.reviewer"]


def test_a_red_baseline_stops_the_lead_before_it_builds(table):
    table.type("fix it")
    table.write_plan({**LIGHT, "criteria": [{**SUM, "check": CHECK, "regression": True}]})
    table.end_turn()
    table.type("approve")
    assert (decision(claim(table)), table.where) == ("deny", "ask escalation")


@pytest.mark.parametrize("tasks", [[OWN], [task("early", "reviewer"), OWN]])
def test_a_plan_in_which_nobody_reviews_the_lead_is_refused(table, tasks):
    custom = {**LIGHT, "pattern": "custom", "criteria": LIGHT["criteria"][:1]}
    table.type("fix it")
    table.write_plan({**custom, "tasks": tasks})
    assert "Nobody would review the lead's work" in table.step["faults"][0]
    table.write_plan({**custom, "tasks": [*tasks, task("late", "reviewer", after=["fix"])]})
    assert table.where == "ask plan"


def test_a_pipeline_adds_the_reviewer_of_the_leads_step(table):
    table.start({**LIGHT, "pattern": "pipeline"})
    build(table)
    assert [call["role"] for call in table.step["calls"]] == ["reviewer"]


def test_an_amendment_can_hand_its_task_to_an_agent_and_back(light):
    claim(light)
    light.write_plan({**LIGHT, "tasks": [FIX]})
    light.ask("Approve")
    assert light.spawn() == ["fix"]
    light.write_plan(LIGHT)
    light.ask("Approve")
    assert (light.where, light.run.state.live()) == ("work", [])


def test_another_builders_limit_is_asked_about_while_the_lead_holds_its_task(table):
    table.start({**LIGHT, "tasks": [OWN, task("docs", owns=["README"])]})
    table.spawn()
    claim(table)
    run = table.run
    lifecycle.hit_limit(run, run.state.last("docs"), "Try again at noon.")
    table.ask("Retry")
    assert table.spawn() == ["docs"]


def test_what_its_script_changed_before_the_claim_is_reviewed_too(light):
    light.shell(
        None, "python3 -c \"f = 'calc' + '.py'; s = open(f).read(); open(f, 'w').write(s.replace('-', '+'))\""
    )
    claim(light)
    hand_in(light)
    assert [change["path"] for change in light.run.state.evidence.latest["changes"]] == ["calc.py"]
