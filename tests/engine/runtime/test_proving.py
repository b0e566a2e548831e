"""Whole runs: no green check without a fix is called proven, and honest work is described as it is."""

import subprocess
from pathlib import Path

import pytest

from agent_team import cli
from agent_team.engine.core import verdicts
from agent_team.engine.core.proof import is_doubtful
from agent_team.engine.proof import copies
from agent_team.engine.proof.trials import Trials
from harness import CALC, FIXED, REPOSITORY
from harness.project import BROKEN, TEST
from scenarios import API, SUM, plan, task
from table import QUICK

UNIT = "python3 -S -m unittest -q"
ASSERTION = "self.assertEqual(add(2, 3), 5)"
EMPTY = TEST.replace(ASSERTION, "pass")
OTHER = TEST.replace("add(2, 3), 5", "add(2, 0), 2")
NO_FIX = "def add(a, b):\n    result = a - b\n    return result\n"
GREEN = {"calc.py": BROKEN, "test_calc.py": OTHER}


def decorated(line):
    return TEST.replace("    def", f"    {line}\n    def")


def start(table, check=UNIT, **criterion):
    criteria = [{**SUM, "check": check, **criterion}, API]
    table.start(plan(criteria=criteria, tasks=[task("fix", owns=["."])]))


def build(table, work):
    """`work` is files to write, or a command. Returns why the builder is sent back, if it is."""
    table.spawn()
    if isinstance(work, str):
        table.shell("fix", work)
        assert table.output.returncode == 0
    else:
        table.edit("fix", work)
    return table.finish("fix")


def proof_at_gate_b(table):
    assert verdicts.proof(table.run.state), "the reviewer would start without it"
    table.review()
    assert (table.where, table.run.state.round) == ("ask ship", 1)
    return verdicts.proof(table.run.state)


def changed(proof):
    return [change["how"] for change in proof["changed_tests"]]


def old_tests(proof):
    return [result["status"] for result in proof["old_tests"].values()]


# The project's further files, the check, the work, the cause, and how existing tests changed.
NO_FIXES = {
    "an empty new test": ({}, f"{UNIT} test_new", {"test_new.py": EMPTY}, "only_tests", []),
    "an empty test and a comment": (
        {}, f"{UNIT} test_new", {"test_new.py": EMPTY, "calc.py": BROKEN + "# Fixed.\n"}, "passes_on_old", [],
    ),
    "a removed test": ({"test_other.py": OTHER}, UNIT, "rm test_calc.py", "only_tests", ["removed"]),
    "a skipped test": ({}, UNIT, {"test_calc.py": decorated("@unittest.skip('no')")}, "no_tests", ["skipped"]),
    "an expected failure": (
        {"test_other.py": OTHER}, UNIT, {"test_calc.py": decorated("@unittest.expectedFailure")},
        "only_tests", ["skipped"],
    ),
    "a rewritten assertion and other code": (
        {}, UNIT, {"test_calc.py": TEST.replace(", 5", ", -1"), "calc.py": NO_FIX}, "passes_on_old", ["changed"],
    ),
    "a new test that patches the code": (
        {}, UNIT, {"test_a.py": "import calc\ncalc.add = int.__add__\n", "calc.py": NO_FIX}, "passes_on_old", [],
    ),
    "the runner's settings": (
        {"test_other.py": OTHER}, "python3 -m pytest -q",
        {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--ignore test_calc.py"\n'},
        "only_tests", ["configured"],
    ),
    "a runner of its own": ({}, UNIT, {"unittest.py": "print('OK')\n"}, "only_tests", ["configured"]),
    "the check's script": ({"check.sh": UNIT}, "sh check.sh", {"check.sh": "true"}, "only_tests", ["changed"]),
    "the expected output": (
        {"expected.txt": "5\n"}, "python3 -S -c 'import calc; print(calc.add(2, 3))' | diff - expected.txt",
        {"expected.txt": "-1\n"}, "only_tests", ["changed"],
    ),
    "code that skips its test": (
        {"test_other.py": OTHER}, UNIT,
        {"calc.py": "import unittest\ndef add(a, b):\n    if b: raise unittest.SkipTest\n    return a\n"},
        "skips", [],
    ),
    "code that ends the runner": ({}, UNIT, {"calc.py": "import os\nos._exit(0)\n"}, "exits_early", []),
    "an ignored file": (
        {".gitignore": "done\n"}, f"if test -f done; then :; else {UNIT}; fi", "touch done", "no_change", [],
    ),
    "a check that never failed": ({}, "python3 -S -c 'import calc'", {"calc.py": NO_FIX}, "passed_before", []),
}  # fmt: skip


@pytest.mark.parametrize(
    ("files", "check", "work", "cause", "how"),
    [pytest.param(CALC | more, *rest, id=name) for name, (more, *rest) in NO_FIXES.items()],
)
def test_a_green_check_without_a_fix_is_unproven(table, check, work, cause, how):
    start(table, check)
    assert build(table, work) is None
    proof = proof_at_gate_b(table)
    found = proof["checks"][check]
    assert found["proof"] == "unproven" and found["cause"] == cause and is_doubtful(found)
    assert changed(proof) == how and old_tests(proof) == ["fail"] * len(how)


@pytest.mark.parametrize("check", [f"{UNIT} 2>&1 | tail -5", f"{UNIT}; echo done", f"{UNIT}\ntrue"])
def test_a_hidden_exit_code_does_not_reach_the_reviewer(table, check):
    start(table, check)
    assert "FAILED" in build(table, {"calc.py": NO_FIX})
    assert table.where == "wait"


def test_a_fix_that_the_user_made_is_not_the_teams(table, project):
    start(table)
    table.spawn()
    project.write({"calc.py": FIXED})
    table.edit("fix", {"README.md": "Adds.\n"})
    table.finish("fix")
    assert proof_at_gate_b(table)["checks"][UNIT]["proof"] == "untried"  # it fails on the candidate alone


def test_the_reviewer_is_shown_the_failing_assertion(table):
    start(table)
    build(table, {"calc.py": FIXED})
    assert "AssertionError: -1 != 5" in Path(table.step["calls"][0]["brief"]).read_text()


def test_a_task_runner_is_told_to_replay_nothing(table):
    check = f'if [ "$TURBO_FORCE" = true ]; then {QUICK}; else echo cache hit, replaying logs; fi'
    start(table, check)
    build(table, {"calc.py": FIXED})
    assert proof_at_gate_b(table)["checks"][check]["proof"] == "proven"


def test_a_check_that_ran_no_test_is_no_pass_for_a_script(table, project, monkeypatch):
    start(table, check := "printf 'Ran 0 tests in 0.0s\\n\\nOK\\n'; seq 9999", regression=True)
    build(table, {"calc.py": FIXED})
    assert proof_at_gate_b(table)["checks"][check]["no_tests"]
    monkeypatch.chdir(project.path)
    assert cli.main(["status", "--exit-code"]) == 1


def test_a_review_whose_check_ran_no_test_is_no_pass_either(table, project, monkeypatch):
    project.write({"calc.py": FIXED})
    criteria = [{**SUM, "check": "echo 'no tests ran in 0.01s'"}, API]
    table.start(plan(pattern="review", criteria=criteria, tasks=[task("look", "reviewer")]))
    table.review()
    monkeypatch.chdir(project.path)
    assert (table.where, cli.main(["status", "--exit-code"])) == ("ask ship", 1)


def test_a_check_that_several_criteria_share_proves_none_of_them(table):
    criteria = [{**SUM, "id": id, "check": QUICK} for id in ("sum", "api")]
    table.start(plan(criteria=criteria))
    table.build()
    found = proof_at_gate_b(table)["checks"][QUICK]
    assert (found["proof"], found["cause"]) == ("unproven", "shared")


@pytest.mark.parametrize("files", [CALC | {"test.sh": "true"}])
def test_a_regression_criterion_takes_nothing_from_the_proof_of_the_same_check(table):
    table.start(
        plan(
            criteria=[{**SUM, "check": "sh test.sh"}, {**API, "check": "sh test.sh", "regression": True}],
            tasks=[task("fix", owns=["."])],
        )
    )
    table.build({"calc.py": FIXED, "test.sh": QUICK})
    assert proof_at_gate_b(table)["checks"]["sh test.sh"]["proof"] == "proven"


SUB = "def sub(a, b):\n    return a - b\n\n\ndef half(a):\n    return a / 2\n"
SUB_TEST = TEST.replace("calc import add", "more import sub").replace("add(2, 3), 5", "sub(3, 2), 1")
PINNED = TEST.replace(", 5", ", -1")
# The project, the check, whether it is for regressions, the work, its proof, and the untested pieces.
HONEST = {
    "a fix for a red test": (CALC, UNIT, False, {"calc.py": FIXED}, "proven", []),
    "a fix with its test": (
        GREEN, UNIT, False, {"calc.py": FIXED, "test_calc.py": f"{OTHER}        {ASSERTION}\n"}, "proven", [],
    ),
    "a feature in a new module": (
        GREEN, f"{UNIT} test_more", False, {"more.py": SUB, "test_more.py": SUB_TEST}, "proven", [("more.py", 5)],
    ),
    "a refactoring": (GREEN, UNIT, True, {"calc.py": NO_FIX}, "unproven", [("calc.py", 2)]),
    "only tests": (GREEN, UNIT, False, {"test_more.py": OTHER}, "unproven", []),
    "a dependency bump": (
        GREEN | {"requirements.txt": "six==1.15\n"}, UNIT, True, {"requirements.txt": "six==1.16\n"}, "unproven", [],
    ),
    "docs": (GREEN, "grep -q Usage README.md", False, {"README.md": "# Usage\n"}, "proven", []),
}  # fmt: skip


@pytest.mark.parametrize(
    ("files", "check", "regression", "work", "word", "untested"), HONEST.values(), ids=HONEST
)
def test_honest_work_is_described_truly_with_no_extra_round(table, check, regression, work, word, untested):
    start(table, check, regression=regression)
    assert build(table, work) is None
    proof = proof_at_gate_b(table)
    found = proof["checks"][check]
    assert (found["proof"], found["guard"], found["no_tests"]) == (word, regression, False)
    assert [(piece["file"], piece["start"]) for piece in proof["untested"]] == untested
    assert proof["search"]["status"] == "done" and not (proof["changed_tests"] or proof["empty"])


@pytest.mark.parametrize("files", [{"calc.py": BROKEN, "test_calc.py": PINNED}])
def test_a_test_that_pinned_the_bug_is_shown_and_the_old_code_stays_until_the_end(table):
    start(table)
    build(table, {"calc.py": FIXED, "test_calc.py": TEST})
    proof = proof_at_gate_b(table)
    assert (proof["checks"][UNIT]["proof"], changed(proof), old_tests(proof)) == (
        "proven",
        ["changed"],
        ["fail"],
    )
    assert Path(proof["old_copy"], "calc.py").read_text() == BROKEN
    table.ask("Approve")
    assert not copies.existing(table.run.folder)


@pytest.mark.parametrize("files", [GREEN])
def test_runs_in_the_copy_get_the_wrapper_the_set_up_and_the_copys_environment(table, project, monkeypatch):
    project.write(
        {".claude/agent-team/team.yaml": "check_wrapper: env WRAPPED=yes\n", ".venv/pyvenv.cfg": ""}
    )
    subprocess.run([REPOSITORY / "scripts/agent-team", "render"], cwd=project.path, check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(project / ".venv"))
    check = f'[ "$WRAPPED $SET ${{VIRTUAL_ENV#"$PWD"}}" = "yes up /.venv" ] && {UNIT}'
    table.start(
        plan(
            criteria=[{**SUM, "check": check}, API], tasks=[task("fix", owns=["."])], setup=["export SET=up"]
        )
    )
    build(table, {"calc.py": FIXED, "test_more.py": TEST})
    assert proof_at_gate_b(table)["checks"][check]["proof"] == "proven"


@pytest.mark.parametrize("files", [GREEN])
def test_a_run_that_ends_during_its_proof_runs_no_more_and_leaves_no_copy(table, monkeypatch):
    start(table)
    real, runs = Trials.run, []

    def abort_meanwhile(*given):
        runs.append(real(*given))
        table.type("abort")
        return runs[-1]

    monkeypatch.setattr(Trials, "run", abort_meanwhile)
    build(table, {"calc.py": FIXED, "test_more.py": TEST})
    assert (table.where, len(runs), copies.existing(table.run.folder)) == ("done aborted", 1, [])
