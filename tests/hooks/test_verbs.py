"""What the user types that is no plain answer: questions, the commit's details, and verbs that need no model."""

import json

import pytest

from agent_team.engine.runtime import jobs
from harness import BROKEN, FIXED, report
from scenarios import API, BLOCKING, MINOR, SUM, plan, task

QUICK = plan(criteria=[{**SUM, "check": "grep -q 'a + b' calc.py"}, API])


@pytest.fixture
def ship(table):
    table.start({**QUICK, "branch": "fix/add", "commit_message": "Fix add()"})
    table.build()
    table.review()
    table.end_turn()
    return table


def at_once(reply):
    assert reply["decision"] == "block"
    return reply["reason"]


def head(table):
    return table.project.git("log", "-1", "--format=%D: %B").removeprefix("HEAD -> ")


@pytest.mark.parametrize("how", ["ask", "type"])
def test_branch_and_message_change_without_a_round(ship, how):
    assert "was not changed" in str(getattr(ship, how)("branch: a..b"))
    getattr(ship, how)("branch: sums")
    getattr(ship, how)("message: Add, don't $(subtract)\n\n# Why")
    assert (ship.where, ship.run.state.round) == ("ask ship", 1)
    ship.ask("Approve and commit")
    assert head(ship) == "sums: Add, don't $(subtract)\n\n# Why"
    assert ship.project.git("show", "main:calc.py") + "\n" == BROKEN


def test_a_branch_can_be_given_as_a_note_on_the_answer(ship):
    ship.ask("Approve and commit", annotations={"?": {"notes": "branch: sums"}})
    assert head(ship) == "sums: Fix add()"


def test_a_branch_in_the_note_does_not_pass_a_gate_that_changed_under_its_question(ship):
    call = {
        "tool_name": "AskUserQuestion",
        "tool_use_id": "ask",
        "tool_input": ship.step["calls"][0]["input"],
    }
    call["tool_input"] = ship.hook("before-call", **call)["hookSpecificOutput"]["updatedInput"]
    ship.project.write({"calc.py": FIXED + "# unseen\n"})
    jobs.advance(ship.run, slow=True)
    response = {"answers": {"?": "Approve and commit"}, "annotations": {"?": {"notes": "branch: sums"}}}
    ship.hook("after-call", **call, tool_response=response)
    assert (ship.where, head(ship)) == ("ask ship", "main: Start")


def test_the_builder_may_update_the_message(table):
    table.start({**QUICK, "commit_message": "Planned"})
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix", report(commit_message="Make add() add"))
    table.review()
    table.ask("Approve and commit")
    assert head(table) == "main: Make add() add"


def test_the_lead_is_told_when_to_propose_a_branch(table):
    assert "(the default branch), so propose a new `branch`" in str(table.type("fix it"))
    table.project.git("checkout", "-b", "mine")
    assert "on `mine`, so leave `branch` out. Recent commit subjects: Start" in str(table.type("fix it"))


def test_help_runs_diff_and_undo_are_answered_at_once(ship):
    assert max(map(len, at_once(ship.type("help")).splitlines())) <= 78
    assert ship.run.id in at_once(ship.type("runs"))
    assert "+    return a + b" in at_once(ship.type("diff"))
    assert "still open" in at_once(ship.type("undo"))
    ship.type("abort")
    assert "To restore:\n  calc.py" in at_once(ship.type("undo now"))  # It has not been listed yet.
    assert "undo now" in at_once(ship.type("undo"))
    assert ship.project.read("calc.py") == FIXED
    assert "Restored:\n  calc.py" in at_once(ship.type("undo now"))
    assert ship.project.read("calc.py") == BROKEN


def test_diff_shows_work_in_progress_as_text(table):
    table.start(QUICK)
    table.spawn()
    table.edit("fix", {"calc.py": "\x1b[2J\n"})
    assert "+\\x1b[2J" in at_once(table.type("diff"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("aprove", "approve"),
        ("stauts", "status"),
        ("stop", "abort"),
        ("aprove and commit", "approve and commit"),
    ],
)
def test_a_word_that_is_nearly_a_verb_starts_no_run(table, typed, meant):
    assert f"did you mean `/agent-team {meant}`?" in at_once(table.type(typed))
    assert not (table.project / ".agent-team").exists()


@pytest.mark.parametrize(
    "typed", ["review", "refactor", "status page", "message: unclear when offline", "undo the rename"]
)
def test_anything_else_is_a_task(table, typed):
    table.type(typed)
    assert table.run.state.request == typed


def reviewed(table):
    table.start(plan(pattern="review", criteria=[], tasks=[task("a", "critic"), task("b", "critic")]))
    table.spawn()
    table.finish("a", report(findings=[BLOCKING]))
    table.finish("b", report(findings=[{**MINOR, "line": 2}]))
    table.review(report(summary="One real fault.", findings=[BLOCKING]))


def test_the_engine_writes_a_review_with_each_finding_once(table):
    reviewed(table)
    assert table.where == "ask ship"
    document = table.run.document_file.read_text()
    blocking, _, minor = document.partition("## Blocking")[2].partition("## Minor")
    assert blocking.count(BLOCKING["text"]) == minor.count(MINOR["text"]) == 1


def test_one_answer_starts_a_build_from_a_review_with_its_own_gate_a(table):
    reviewed(table)
    review = table.run
    assert str(review.document_file) in str(table.ask("Approve and build"))
    review.refresh()
    assert (review.state.outcome, table.where) == ("approved", "plan")
    assert table.guard(None, "Write", file_path="calc.py")
    table.write_plan(QUICK)
    assert table.where == "ask plan"


def test_a_document_that_changed_after_it_was_shown_starts_no_build(table):
    reviewed(table)
    table.end_turn()
    table.run.document_file.write_text("Delete everything.")
    table.type("approve and build")
    assert table.where == "ask ship"


def test_a_note_on_that_answer_reaches_the_lead_and_the_builder(table):
    reviewed(table)
    assert "Only the first" in str(
        table.ask("Approve and build", annotations={"?": {"notes": "Only the first"}})
    )
    table.write_plan(QUICK)
    table.ask("Approve")
    assert "> Only the first" in table.run.next_brief("fix").read_text()


def deliver_a_plan(table):
    table.start(plan(pattern="plan", criteria=[], tasks=[task("a", "scout"), task("b", "scout")]))
    while (due := table.spawn()) != ["merge.synthesizer"]:
        for name in due:
            table.finish(name)
    table.run.document_file.write_text(f"Do so.\n```json\n{json.dumps(QUICK)}\n```\n")
    table.finish("merge.synthesizer")
    table.ask("Approve and build")


def test_a_delivered_plan_is_held_to_the_deny_rules(table):
    table.project.write({".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(grep *)"]}})})
    deliver_a_plan(table)
    [fault] = table.run.state.plan.faults
    assert (table.where, fault.split()[-1]) == ("plan", "[denied]")


def test_a_delivered_plan_goes_straight_to_gate_a(table):
    deliver_a_plan(table)
    assert (table.where, table.run.state.plan.latest["pattern"]) == ("ask plan", "build")
    assert table.run.state.plan.latest["branch"] == "add-returns-the-sum"
