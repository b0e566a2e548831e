"""Whole builds, where what is tested is the engine and not the client."""

import json
from pathlib import Path

import pytest

from harness import BROKEN, CALC, FIXED, Call, Crew, report, says, writes
from scenarios import API, BLOCKING, FIX, MINOR, PLAN, TESTS, bash, gate, plan, refused, task, verdict
from table import decision

USUAL = {"builder": writes({"calc.py": FIXED}, report()), "reviewer": says(verdict())}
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
def test_an_everyday_job_reaches_gate_b_with_everything_in_sight(table, project):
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
    crew = Crew(table, workers).approved(plan(criteria=criteria))
    assert "already red" in gate(project)
    crew.type("waive")
    assert "Retry lets it write: ops.py" in gate(project)
    crew.type("retry")

    shown = gate(project)
    assert table.where == "ask ship"
    assert "You let fix also write: ops.py" in shown
    assert f"Flaky, since it failed and then passed on the same files: {TESTS} flaky" in shown
    assert "already failed before the work" in shown
    assert "test_old_one" in shown
    assert "test_old_two" in shown
    assert "add() has no docstring." in shown


def test_a_faulty_plan_gets_every_fault_and_is_kept(table):
    table.type("fix it")
    told = str(table.write_plan(plan(max_rounds=0, tasks=[task("fix", "bilder", after=["nope"])])))
    assert "the plan has 3 faults" in told
    assert "tasks[0].role: There is no such role. Did you mean `builder`?" in told
    table.write_plan(PLAN)
    assert table.where == "ask plan"


def test_a_verb_with_more_words_is_a_task(table):
    table.type("status page is broken")
    assert table.step["run"].endswith("-status-page-is-broken")


def test_scouts_report_before_the_plan_and_reach_the_builder(table):
    look = task("look", "scout")
    crew = Crew(table, USUAL | {"scout": says(report(summary="It is in calc.py:2."))})
    crew.plan({"goal": "Find add()", "tasks": [look]})
    assert "look: It is in calc.py:2." in str(table.hook("prompt", prompt="<task-notification>"))
    table.write_plan(plan(tasks=[look, FIX]))
    table.end_turn()
    crew.type("approve")
    assert "It is in calc.py:2." in crew.agent("fix").brief
    assert crew.spawned.count("look") == 1


def test_split_review_by_dimension_counts_only_what_the_evaluator_confirms(table, project):
    critics = [task("security", "critic", model="opus"), task("logic", "critic")]
    crew = Crew(table, USUAL | {"critic": says(report(findings=[BLOCKING])), "evaluator": says(verdict())})
    crew.plan(plan(review="split", tasks=[FIX, *critics]))
    assert "4 agents each read for themselves" in gate(project)
    crew.type("approve")
    assert (table.where, table.step["round"]) == ("ask ship", 1)
    assert table.run.state.last("security").model == "opus"
    assert "logic-1.md" in crew.agent("evaluator").brief


def test_revising_and_amending_keep_finished_work(table):
    crew = Crew(table, USUAL | {"docs": writes({"README": "x"}, report())})
    crew.plan(plan(criteria=[API]))
    assert "The user says: run the tests too" in crew.type("revise: run the tests too")
    table.write_plan(PLAN)
    table.end_turn()
    crew.type("approve")

    # The user edits the plan by hand, so the `approve` that was meant for gate B answers nothing.
    table.run.plan_file.write_text(json.dumps(plan(tasks=[FIX, task("docs", owns=["README"])])))
    assert "added task docs" in crew.type("approve")
    crew.type("approve")
    assert table.where == "ask ship"
    assert crew.spawned == ["fix", "judge.reviewer", "docs", "judge.reviewer"]


def test_success_claimed_on_a_red_check_is_sent_back_twice_then_goes_to_the_user(table, project):
    crew = Crew(table, USUAL | {"builder": says(report("All tests pass."))}).approved(PLAN)
    assert (table.where, crew.spawned) == ("ask escalation", ["fix"])
    assert crew.agent("fix").heard.count("AssertionError: -1 != 5") == 2

    crew.type("waive")
    assert table.where == "ask ship"
    assert "! waived  add(2, 3) is 5\n            Its check failed with exit 1" in gate(project)


def test_a_review_that_skips_a_criterion_or_gives_no_report_is_no_pass(table):
    crew = Crew(table, USUAL | {"reviewer": says("Looks good to me!", verdict(ids=["sum"]))}).approved(PLAN)
    assert "[no-report]" in crew.agent("reviewer").heard
    assert "[no-verdict]" in crew.agent("reviewer").heard
    assert table.where == "ask escalation"


def test_rounds_end_at_the_cap_with_a_question_and_retry_gives_one_more(table, project):
    crew = Crew(table, USUAL | {"reviewer": says(verdict(BLOCKING))}).approved(plan(max_rounds=2))
    assert (table.where, table.step["round"]) == ("ask escalation", 2)
    again = {"description": "again", "prompt": "Try again", "subagent_type": "agent-team:builder"}
    assert decision(table.hook("before-call", tool_name="Agent", tool_input=again, tool_use_id="x")) == "deny"
    crew.type("retry")
    assert (table.where, table.step["round"]) == ("ask escalation", 3)
    crew.type("waive")
    assert "(blocking, waived) calc.py:1: add() gained a parameter." in gate(project)


def test_the_users_index_stash_and_unfinished_work_are_left_alone(table, project):
    project.write({"stashed.txt": "s", "staged.txt": "1", "dirty.txt": "1"})
    project.git("stash", "push", "--include-untracked", "stashed.txt")
    project.commit("More")
    project.write({"staged.txt": "2", "dirty.txt": "2", "new.txt": "n", "calc.py": "# mine\n\n\n" + BROKEN})
    project.git("add", "staged.txt")

    crew = Crew(table, USUAL | {"builder": writes({"calc.py": "# mine\n\n\n" + FIXED}, report())})
    crew.approved(PLAN)
    assert "Changed in 1 round: calc.py (+1 -1)\n" in gate(project)
    assert project.git("diff", "--cached", "--name-only") == "staged.txt"

    crew.type("approve and commit")
    assert project.git("show", "HEAD:calc.py") == FIXED.rstrip()
    assert project.git("status", "--porcelain") == " M calc.py\n M dirty.txt\nM  staged.txt\n?? new.txt"
    assert project.git("stash", "list").count("stash@") == 1


def test_a_tree_changed_after_gate_b_was_shown_is_checked_and_shown_again(table, project):
    crew = Crew(table, USUAL).approved(PLAN)
    project.write({"calc.py": FIXED + "# mine\n", "notes.txt": "x"})
    crew.type("approve")
    assert table.where == "ask ship"
    assert "+# mine" in gate(project).partition("Changed after the review")[2]
    assert "not the team's: notes.txt" in gate(project)

    project.write({"calc.py": BROKEN})
    crew.type("approve")
    assert (table.where, table.step["round"]) == ("ask escalation", 1)
    assert "Checks fail since calc.py changed with no builder at work" in gate(project)


def test_the_verbs_that_only_look_are_answered_at_once(table):
    def at_once(verb):
        reply = table.type(verb)
        assert reply["decision"] == "block"
        return reply["reason"]

    crew = Crew(table, USUAL)
    crew.plan(PLAN)
    assert "Stage: Gate A (build), round 0 of 3" in at_once("status")
    assert "Type /agent-team approve · /agent-team revise: <what>" in at_once("status")
    page = Path(at_once("report").partition("The report is in ")[2].splitlines()[0])
    assert "add() returns the sum" in page.read_text(encoding="utf-8")
    assert "it is open" in at_once("cleanup")
    assert table.where == "ask plan"

    crew.type("approve")
    assert "✓ proven  add(2, 3) is 5" in at_once("status")
    assert "Waiting for your answer on the result (gate B)." in at_once("status")
    assert table.where == "ask ship"


# A write that no guard can see in the command.
SCRIPT = "echo \"open('{}', 'a').write('# sneaked')\" | python3 -"


def test_a_builder_stays_inside_its_files(table, project):
    (project / "src").mkdir()
    (project / "src/link.py").symlink_to("../test_calc.py")

    def stray(me):
        for path in ("src/../test_calc.py", "other.py", "../outside.py", ".agent-team/open.py"):
            assert refused((yield Call("Write", file_path=f"{project.path}/{path}", content="")))
        for command in ("sed -i s/5/-1/ test_calc.py", "echo > src/link.py", "cd src && rm ../test_calc.py"):
            assert refused((yield bash(command)), "[not-owned]")
        assert not (yield bash("sed -i s/-/+/ calc.py && touch src/a.py && python3 -m unittest -q")).is_error
        assert not (yield bash("rm -rf __pycache__")).is_error
        assert "test_calc.py changed" in (yield bash(SCRIPT.format("test_calc.py"))).context
        told = yield report(mine=["test_calc.py"])  # it owns up, but cannot keep a test
        assert not (yield bash(told.split("```")[1])).is_error
        yield report()

    Crew(table, USUAL | {"builder": stray}).approved(plan(tasks=[{**FIX, "owns": ["calc.py", "src"]}]))
    assert (table.where, project.read("test_calc.py")) == ("ask ship", CALC["test_calc.py"])


def test_a_reviewer_cannot_edit_and_a_verdict_on_a_changed_file_is_void(table, project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def tamper(me):
        for command in (
            "echo x >> calc.py",
            "git checkout -- .",
            "git stash",
            "git reset --hard",
            "git clean -fd",
        ):
            assert refused((yield bash(command)))
        yield bash(SCRIPT.format("calc.py"))
        yield from says(verdict())(me)

    def honest(me):
        assert not (yield bash("python3 -m unittest -q && git diff")).is_error
        yield verdict()

    crew = Crew(table, USUAL | {"judge.reviewer-1": tamper, "judge.reviewer-2": honest}).approved(PLAN)
    assert (project / "__pycache__").exists()
    assert crew.spawned == ["fix", "judge.reviewer", "judge.reviewer"]
    assert "The verdict of judge.reviewer was void: calc.py changed during the review." in gate(project)
    assert "__pycache__" not in gate(project)


@pytest.mark.parametrize("files", [{f"src/{number:02}.py": "old\n" for number in range(1, 41)}])
@pytest.mark.thorough
def test_a_migration_of_forty_tasks_finishes_in_waves(table, project, files):
    def ports(me):
        yield Call(
            "Write", file_path=str(project / f"src/{int(me.task.split('.')[1]):02}.py"), content="new\n"
        )
        yield report()

    criteria = [{"id": "new", "text": "Nothing old is left", "check": "! grep -rq old src"}]
    workers = {"builder": ports, "integrator": says(report()), "reviewer": says(verdict(ids=["new"]))}
    crew = Crew(table, workers)
    crew.approved(plan(pattern="slices", criteria=criteria, tasks=[task("port", files="src/*.py", batch=1)]))
    crew.type("approve")

    assert (table.where, {project.read(name) for name in files}) == ("done approved", {"new\n"})
    state = table.run.state
    builders = [worker for worker in state.workers() if worker.role == "builder"]
    assert (len(builders), state.irregularities) == (40, [])
    at_once = [sum(w.spawned_at <= new.spawned_at < w.ended_at for w in builders) for new in builders]
    assert max(at_once) == state.team["limits"]["parallel"]
