"""A job of several parts: each step is checked, reviewed and committed by itself."""

import pytest

from scenarios import BLOCKING, plan, task, verdict
from views.support import cli

__all__ = ["cli"]

NAMES = ["one", "two", "three"]
CRITERIA = [{"id": name, "text": f"{name} works", "check": f"grep -q {name} parts.txt"} for name in NAMES]
STEPS = [task(name, owns=["parts.txt"], commit_message=f"Add {name}") for name in NAMES]
JOB = plan(pattern="pipeline", criteria=CRITERIA, tasks=STEPS, branch="parts")


@pytest.fixture
def files():
    return {"parts.txt": "", "notes.md": ""}


def do(table, count, *findings):
    assert table.build({"parts.txt": "".join(f"{name}\n" for name in NAMES[:count])}) is None
    table.review(verdict(*findings, ids=NAMES))


def history(project):
    """Each commit on the new branch: its subject, and the lines that it adds."""
    log = project.git("log", "--reverse", "--patch", "--format=%s", "main..HEAD").splitlines()
    return [line for line in log if line.startswith(("Add", "+")) and not line.startswith("+++")]


ALL = ["Add one", "+one", "Add two", "+two", "Add three", "+three"]


@pytest.mark.parametrize("answers", [["Approve and commit", "Approve"], ["Approve", "Approve and commit"]])
def test_each_step_has_its_own_diff_proof_and_commit(table, project, cli, answers):
    table.start(JOB)
    for count, answer in enumerate([*answers, "Approve and commit"], 1):
        do(table, count)
        assert table.where == ("ask stage" if count < 3 else "ask ship")
        assert [change["added"] for change in table.run.state.evidence.reviewed["changes"]] == [1]
        table.ask(answer)
    assert (history(project), project.git("status", "--porcelain")) == (ALL, "")
    status = cli("status", "--json").json
    assert ([row["label"] for row in status["criteria"]], status["passed"]) == (["proven"] * 3, True)
    assert "git revert" in cli("undo").out


def test_the_rest_can_run_through_to_gate_b(table, project):
    table.start(JOB)
    do(table, 1)
    table.end_turn()
    assert "step 1 of 3" in table.question
    table.type("run the rest")
    do(table, 2)
    do(table, 3)
    summary = table.ask("Approve and commit")["hookSpecificOutput"]["additionalContext"]
    assert history(project) == ALL
    assert summary.count("git push") == summary.count(f"--title '{JOB['goal']}'") == 1


@pytest.mark.parametrize("files", [{"parts.txt": "", "test_parts.py": "assert 1 == 1\n"}])
def test_gate_b_names_a_test_that_a_step_changed_while_the_rest_ran_through(table):
    table.start({**JOB, "tasks": [{**step, "owns": ["parts.txt", "test_parts.py"]} for step in STEPS]})
    do(table, 1)
    table.ask("Run the rest")
    table.build({"parts.txt": "one\ntwo\n", "test_parts.py": "assert 2 == 2\n"})
    table.review(verdict(ids=NAMES))
    do(table, 3)
    assert table.where == "ask ship" and "Step two: Existing tests were changed" in table.question


def test_what_an_earlier_step_made_pass_must_still_pass(table):
    table.start(JOB)
    do(table, 1)
    table.ask("Approve and commit")
    assert "grep -q one" in table.build({"parts.txt": "two\n"})


def test_a_steps_own_check_must_hold_later_too(table):
    tasks = [{**STEPS[0], "check": "grep -q one parts.txt"}, STEPS[1]]
    table.start({**JOB, "criteria": CRITERIA[1:2], "tasks": tasks})
    table.build({"parts.txt": "one\n"})
    table.review(verdict(ids=[]))
    table.ask("Approve")
    assert "grep -q one" in table.build({"parts.txt": "two\n"})


def test_each_step_has_its_own_rounds(table):
    table.start({**JOB, "max_rounds": 2})
    for count in (1, 2):
        do(table, count, {**BLOCKING, "file": "parts.txt", "text": f"Fault {count}."})
        do(table, count)
        assert table.where == "ask stage"
        table.ask("Approve")


def test_a_new_session_goes_on_at_the_step_and_leaves_what_the_user_wrote_meanwhile(table, project):
    lines = "".join(f"{n}\n" for n in range(9))
    table.start(JOB)
    table.build({"parts.txt": f"{lines}one\n"})
    table.review(verdict(ids=NAMES))
    table.ask("Approve and commit")
    project.write({"parts.txt": f"mine\n{lines}one\n"})
    table.session = "next week"
    table.type("resume")
    table.ask("Approve")
    assert table.spawn() == ["two"]
    table.edit("two", {"parts.txt": f"mine\n{lines}one\ntwo\n"})
    table.finish("two")
    table.review(verdict(ids=NAMES))
    table.ask("Approve and commit")
    assert (history(project)[-2:], project.git("diff", "--numstat")) == (ALL[2:4], "1\t0\tparts.txt")


def test_steps_that_were_checked_on_another_base_go_in_as_one_commit(table, project):
    table.start({**JOB, "criteria": CRITERIA[:2], "tasks": STEPS[:2]})
    table.build({"parts.txt": "one\n"})
    table.review(verdict(ids=NAMES[:2]))
    table.ask("Approve")
    project.git("commit", "--allow-empty", "--message", "Theirs")
    table.build({"parts.txt": "one\ntwo\n"})
    table.review(verdict(ids=NAMES[:2]))
    table.ask("Approve and commit")
    assert history(project) == ["Add two", "+one", "+two"]


def after_a_step_that_added_a_key(table):
    tasks = [{**step, "owns": ["parts.txt", "key.txt"]} for step in STEPS[:2]]
    table.start({**JOB, "criteria": CRITERIA[:2], "tasks": tasks})
    table.build({"parts.txt": "one\n", "key.txt": "secret\n"})
    table.review(verdict(ids=NAMES[:2]))
    table.ask("Approve")
    table.spawn()
    table.edit("two", {"parts.txt": "one\ntwo\n"})


def test_an_excluded_file_is_in_no_earlier_steps_commit(table, project):
    after_a_step_that_added_a_key(table)
    table.finish("two")
    table.review(verdict(ids=NAMES[:2]))
    table.type("exclude: key.txt")
    table.type("approve and commit")
    assert history(project) == ["Add two", "+one", "+two"]


def test_a_steps_diff_shows_that_it_took_back_an_earlier_steps_file(table):
    after_a_step_that_added_a_key(table)
    table.shell("two", "rm key.txt")
    table.finish("two")
    changes = table.run.state.evidence.latest["changes"]
    assert {change["path"]: change["status"] for change in changes} == {"key.txt": "D", "parts.txt": "M"}


def test_steps_go_in_as_one_commit_once_a_hook_has_refused_an_earlier_ones_message(table, project):
    project.write({".git/hooks/commit-msg": "#!/bin/sh\ngrep -q both $1\n"})
    (project / ".git/hooks/commit-msg").chmod(0o755)
    table.start({**JOB, "criteria": CRITERIA[:2], "tasks": STEPS[:2]})
    for text, answer in (("one\n", "Approve"), ("one\ntwo\n", "Approve and commit")):
        table.build({"parts.txt": text})
        table.review(verdict(ids=NAMES[:2]))
        table.ask(answer)
    assert (table.where, history(project)) == ("ask ship", [])
    table.type("message: Add both")
    table.type("approve and commit")
    assert history(project) == ["Add both", "+one", "+two"]


def test_an_earlier_steps_check_stays_due_once_it_has_failed(table, project):
    table.start(JOB)
    do(table, 1)
    table.ask("Approve and commit")
    do(table, 2)
    project.write({"parts.txt": "two\n"})
    table.end_turn()
    assert table.run.step().gate.topic == "changed"
