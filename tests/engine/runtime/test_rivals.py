"""A task is built several times, the tests are crossed, and only the winner reaches the project."""

import json
import subprocess
import sys

import pytest

from agent_team.cli import main
from agent_team.engine.plans import plan_file
from agent_team.engine.proof import outputs
from harness import BROKEN, FIXED, report
from scenarios import API, CAREFUL, CARELESS, FIX, RIVALS, SUM, choice, gate, plan, task, verdict
from table import quick


def build(table, *works, plan=RIVALS):
    table.start(plan)
    for name, work in zip(table.spawn(), works):
        table.edit(name, work)
        while table.finish(name, report(f"Built by {name}.", commit_message=f"Work of {name}")):
            pass
    table.end_turn()


def brief(table):
    [call] = table.step["calls"]
    with open(call["brief"]) as file:
        return file.read()


def test_only_the_winner_is_committed_and_the_loser_can_be_had_until_cleanup(table, project, monkeypatch):
    project.write({"notes.md": "mine\n"})
    build(table, CARELESS, CAREFUL)
    entries = table.run.state.evidence.contest.entries
    [row] = entries["fix.1"]["crossed"]
    assert (row["failed"], row["private"]) == (["test_text"], ["test_helper"])
    assert entries["fix.2"]["crossed"] == []
    told = brief(table)
    assert "PYTHONPATH" in told
    assert "test_text" in told and "_number" in told and "Built by" not in told
    assert project.read("calc.py") == BROKEN

    assert "[unknown-rival]" in table.review(verdict())
    assert "[unknown-rival]" in table.finish("judge.reviewer", choice("fix"))
    assert table.finish("judge.reviewer", choice("fix.2")) is None
    table.end_turn()
    state = table.run.state
    assert (table.where, len(list(state.workers()))) == ("ask ship", 3)
    assert state.evidence.reviewed["trees"] == state.evidence.latest["trees"]
    assert "fix.2 won" in table.question and "test_text" in table.question
    assert "Built by fix.1" not in gate(project)

    table.ask("Approve and commit")
    table.end_turn()
    assert project.git("show", "--format=%s", "--name-only").split("\n") == ["Work of fix.2", "", *CAREFUL]
    assert len(project.git("worktree", "list").splitlines()) == 1
    project.git("reset", "--hard", "HEAD~")
    [way_back] = [line for line in gate(project).splitlines() if "diff-tree" in line]
    subprocess.run(way_back, shell=True, check=True)
    assert {name: project.read(name) for name in CARELESS} == CARELESS
    monkeypatch.chdir(project.path)
    main(["cleanup", "--yes", "--older-than", "0"])
    assert project.stores == []


def test_a_test_that_only_the_loser_passes_is_a_finding_until_the_winner_passes_it(table, project):
    build(table, CARELESS, CAREFUL)
    table.review(choice("fix.1"))
    table.end_turn()
    [finding] = table.run.state.findings.values()
    assert finding.must_be_mended and finding.is_reproducible and "test_text" in finding.output
    assert table.spawn() == ["fix.1"]

    table.shell("fix.1", finding.repro)
    assert table.output.returncode == 1
    assert (table.tree("fix.1") / "test_more.py").read_text() == CARELESS["test_more.py"]
    table.edit("fix.1", {"calc.py": "def add(a, b):\n    return int(a) + int(b)\n"})
    table.finish("fix.1")
    table.end_turn()
    table.review()
    table.end_turn()
    assert (table.where, table.run.state.findings["F1"].has_passed) == ("ask ship", True)


@pytest.mark.thorough
def test_the_reviewer_can_call_a_losers_test_mistaken_and_its_repro_runs_on_the_winner(table):
    build(table, CARELESS, CAREFUL)
    own = {"severity": "minor", "text": "It has no helper.", "repro": "grep -q _number calc.py"}
    assert table.review(choice("fix.2", own))
    mistaken = [{"task": "fix.2", "reason": "Nobody asked for text."}]
    table.finish("judge.reviewer", choice("fix.1", own, mistaken_tests=mistaken))
    table.end_turn()
    found = [(one.status, one.reproduction) for one in table.run.state.findings.values()]
    assert (table.where, found) == ("ask ship", [("withdrawn", "untried"), ("open", "reproduced")])


def test_a_function_that_both_rivals_added_is_no_private_name(table):
    tests = "import calc\n\ndef test_helper():\n    assert calc._two == 2\n"
    tests += "def test_twice():\n    assert calc.twice(3) == 6\n"
    wrong = {
        "calc.py": f"{FIXED}def twice(a):\n    return a * a\n",
        "test_more.py": "def test_none():\n    pass\n",
    }
    right = {"calc.py": f"{FIXED}_two = 2\ndef twice(n):\n    return n * _two\n", "test_more.py": tests}
    criteria = [{**SUM, "check": f"{sys.executable} -m pytest -q -p no:cacheprovider"}, API]
    build(table, wrong, right, plan={**RIVALS, "criteria": criteria})
    [row] = table.run.state.evidence.contest.entries["fix.1"]["crossed"]
    assert (row["failed"], row["private"]) == (["test_twice"], ["test_helper"])
    for rival, code in [("fix.1", 1), ("fix.2", 0)]:
        assert subprocess.run(row["repro"], shell=True, cwd=table.tree(rival)).returncode == code


def test_a_rival_that_stays_red_drops_out_and_the_review_is_an_ordinary_one(table, project):
    build(table, {"calc.py": BROKEN + "#\n"}, {"calc.py": FIXED}, plan=quick(tasks=[{**FIX, "rivals": 2}]))
    assert project.read("calc.py") == FIXED and "winner" not in brief(table)
    table.review()
    table.end_turn()
    assert table.where == "ask ship" and "fix.1 dropped out" in table.question


@pytest.mark.thorough
def test_the_user_is_asked_once_no_rival_stands(table, project):
    build(table, *[{"calc.py": BROKEN + "#\n"}] * 2, plan=quick(tasks=[{**FIX, "rivals": 2}]))
    assert (table.where, project.read("calc.py")) == ("ask escalation", BROKEN)
    table.ask("Retry")
    table.build()
    table.end_turn()
    assert project.read("calc.py") == FIXED


def test_each_rival_has_its_own_approach_and_model_and_sees_no_other(table):
    table.type("fix it")
    table.write_plan(quick(tasks=[{**FIX, "rivals": ["Swap the sign.", {"model": "Opus"}]}]))
    assert "2 times the tokens" in table.question and "opus" in table.question
    table.ask("Approve")
    calls = table.step["calls"]
    assert [call["input"].get("model") == "opus" for call in calls] == [False, True]
    table.spawn()
    table.edit("fix.1", {"calc.py": FIXED})
    table.finish("fix.1")
    run = table.run
    first, second = (run.brief_file(name, 1).read_text() for name in ("fix.1", "fix.2"))
    assert "Swap the sign" in first and "Swap the sign" not in second and "fix.1" not in second
    for file, is_refused in [
        (run.report_file("fix.1-1"), True),
        (table.tree("fix.1") / "calc.py", True),
        (table.tree("fix.2") / "calc.py", False),
    ]:
        reply = table.hook(
            "read", table.agents["fix.2"], tool_name="Read", tool_input={"file_path": str(file)}
        )
        assert ("[independent]" in json.dumps(reply)) == is_refused


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"tasks": [{**FIX, "rivals": 2, "agent": "lead"}]}, "lead-cannot-build"),
        ({"tasks": [{**FIX, "rivals": 2, "files": "*.py"}]}, "no-rivals-here"),
        ({"tasks": [{**FIX, "rivals": 2}, task("docs", owns=["README"])]}, "no-rivals-here"),
        ({"tasks": [FIX, task("look", "reviewer", rivals=2)]}, "no-rivals-here"),
        ({"tasks": [{**FIX, "rivals": 2}], "pattern": "pipeline"}, "no-rivals-here"),
        ({"tasks": [{**FIX, "rivals": [{"model": "gpt"}, {}]}]}, "unknown-model"),
    ],
)
def test_a_plan_that_cannot_have_rivals_is_refused(table, changes, code):
    table.type("fix it")
    _, faults = plan_file.read(json.dumps(plan(**changes)).encode(), table.run.state.team, None)
    assert code in [fault.code for fault in faults]


@pytest.mark.parametrize(
    "heading",
    [
        "FAIL: sums (test_calc.AddTest.sums)",
        "______ sums ______",
        "    --- FAIL: sums (0.00s)",
        "---- sums stdout ----",
        "not ok 3 - sums",
        "✖ sums (1.2ms)",
        "  ● sums",
        " FAIL  calc.test.ts > sums",
    ],
)
def test_a_failed_test_is_named_even_where_the_output_is_cut(heading):
    output = outputs.shorten(f"{heading}\n_ _ _ _\nValueError: five\n" + "noise\n" * 100, 50)
    [test] = outputs.failed_tests(output)
    assert (test.name, outputs.failures(test.output)) == ("sums", ["ValueError: five"])
    later, grep = (
        heading.replace("3", "14").replace("1.2", "7"),
        ["grep", "-wEe", outputs.as_pattern(test.heading)],
    )
    for line, code in [(later, 0), (later.replace("sums", "sums_more"), 1)]:
        assert subprocess.run(grep, input=line.encode(), capture_output=True).returncode == code
