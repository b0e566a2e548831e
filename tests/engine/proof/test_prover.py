"""What a proof claims, and what it costs. The checks are shell scripts, which start at once."""

from pathlib import Path

import pytest

from agent_team.engine.git.snapshots import Workspace, repositories
from agent_team.engine.proof import copies
from harness import Project

CHECK, SUITE = "sh tests/add.sh", 'for t in tests/*.sh; do sh "$t" || exit; done'
BROKEN, FIXED = "add() { echo $(($1 - $2)); }\n", "add() { echo $(($1 + $2)); }\n"
WEAK = '. ./calc.sh\n[ "$(add 2 0)" = 2 ] || exit 1\n'
STRONG = '. ./calc.sh\n[ "$(add 2 3)" = 5 ] || exit 1\n'
UNUSED = "\n# Doubles.\ntwice() { echo $(($1 * 2)); }\n"


@pytest.fixture
def files():
    return {"calc.sh": BROKEN, "tests/add.sh": WEAK, ".gitignore": ".env\nbuilt/\n"}


def verdict(proof, command=CHECK):
    return proof["checks"][command]["proof"], proof["checks"][command]["reason"]


def test_a_red_baseline_is_the_proof_where_only_code_changed(bench, project):
    project.write({"tests/add.sh": STRONG})
    proof = bench.prove({"calc.sh": FIXED}, CHECK, guards=["true"], budget=60)
    assert verdict(proof)[0] == "proven" and not bench.runs
    assert proof["search"] == {"status": "done", "tried": 1, "pieces": 1, "reason": ""}
    assert Path(proof["old_copy"], "calc.sh").read_text() == BROKEN


def test_three_runs_at_most_and_none_while_nothing_changed(bench):
    proof = bench.prove({"calc.sh": FIXED, "tests/add.sh": STRONG}, CHECK)
    assert verdict(proof)[0] == "proven" and proof["old_tests"][CHECK]["status"] == "pass"
    assert len(bench.runs) == 3 and proof["search"]["status"] == "off"
    assert bench.again(proof) is proof
    copies.discard(bench.folder)
    renewed = bench.again(proof)
    assert renewed["checks"] == proof["checks"] and len(bench.runs) == 3
    assert Path(renewed["old_copy"], "tests/add.sh").read_text() == WEAK


def test_a_guard_runs_only_if_nothing_else_proves_the_work(bench, project):
    change = {"calc.sh": FIXED, "tests/new.sh": STRONG}
    proof = bench.prove(change, "sh tests/new.sh", guards=[SUITE])
    assert proof["checks"][SUITE]["guard"] and SUITE not in dict(bench.runs)
    project.git("stash", "--include-untracked")
    assert verdict(bench.prove(change, guards=[SUITE]), SUITE)[0] == "proven"


def test_a_check_that_needs_an_ignored_file_proves_nothing_until_the_copy_gets_it(bench, project):
    project.write({".env": "x"})
    command, change = f"cat .env && {CHECK}", {"calc.sh": FIXED, "tests/add.sh": STRONG}
    proof = bench.prove(change, command, budget=60)
    kind, reason = verdict(proof, command)
    assert kind == "untried" and "(.env)" in reason and ".worktreeinclude" in reason
    assert proof["old_tests"][command]["status"] == proof["search"]["status"] == "untried"
    project.git("stash")
    project.write({".worktreeinclude": ".env"})
    assert verdict(bench.prove(change, command), command)[0] == "proven"


def test_a_check_that_reads_the_projects_own_folder_is_untried_even_beside_a_linter(
    bench, project, monkeypatch
):
    monkeypatch.setenv("INSTALLED", str(project.path))
    test = STRONG.replace("./", "$INSTALLED/")
    proof = bench.prove({"calc.sh": FIXED, "tests/add.sh": test}, CHECK, guards=["sh -n calc.sh"], budget=60)
    assert verdict(proof)[0] == "untried" and "editable install" in verdict(proof)[1]
    assert proof["search"]["status"] == "untried" and not proof["untested"]


@pytest.mark.parametrize("command", ["cd PROJECT && " + CHECK, CHECK + " || pip install -e ."])
def test_a_check_that_could_harm_the_project_from_a_copy_does_not_run_there(bench, project, command):
    command = command.replace("PROJECT", str(project.path))
    proof = bench.prove({"calc.sh": FIXED, "tests/add.sh": STRONG}, command, budget=60)
    assert verdict(proof, command)[0] == "untried" and not bench.runs


def test_what_one_run_leaves_does_not_decide_the_next(bench):
    warms_up = "[ -d built ] || { mkdir built; exit 1; }; " + CHECK
    proof = bench.prove({"calc.sh": FIXED, "tests/new.sh": ""}, warms_up)
    assert verdict(proof, warms_up)[0] == "untried"


def test_old_tests_that_the_work_broke_are_shown_with_their_lines(bench, project):
    pinned = '[ "$(add 2 3)" = -1 ] || { echo "add gave $(add 2 3)"; exit 1; }'
    project.write({"tests/add.sh": f". ./calc.sh\n{pinned}\n"})
    proof = bench.prove(
        {"calc.sh": FIXED, "tests/add.sh": STRONG, "tests/new.sh": ""}, CHECK, "sh tests/new.sh"
    )
    assert proof["changed_tests"] == [
        {"file": "tests/add.sh", "how": "changed", "line": 2, "old": [pinned], "new": STRONG.splitlines()[1:]}
    ]
    reason = "The old tests fail on the new code. They passed before the work."
    assert proof["old_tests"] == {CHECK: {"status": "fail", "reason": reason, "output": "add gave 5\n"}}


def test_tests_inside_the_source_are_untried(bench, project):
    rust = "fn add() -> i32 {{\n    {}\n}}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn sum() {{\n{}    }}\n}}\n"
    project.write({"lib.rs": rust.format(1, "        assert_eq!(add(), 5);\n")})
    proof = bench.prove({"lib.rs": rust.format(2, "")}, command := "! grep assert lib.rs # cargo test")
    assert (
        verdict(proof, command)[0] == "untried" and "inside the source (lib.rs)" in verdict(proof, command)[1]
    )
    assert [change["old"] for change in proof["changed_tests"]] == [["        assert_eq!(add(), 5);"]]


def test_a_weakened_doctest_is_a_changed_test_though_it_is_a_docstring(bench, project):
    project.write({"tests/usage.py": '"""\n>>> add(2, 3)\n5\n"""\n'})
    proof = bench.prove({"tests/usage.py": '"""\n>>> add(2, 3)\n-1\n"""\n'}, "true # doctest")
    assert [(change["old"], change["new"]) for change in proof["changed_tests"]] == [(["5"], ["-1"])]


def test_pieces_that_no_check_notices_are_named(bench):
    change = {"calc.sh": "# Sums.\n\n" + FIXED + UNUSED, "tests/add.sh": STRONG, "README.md": "Adds.\n"}
    proof = bench.prove({**change, "logo.png": b"\0\xff", "é.sh": b"x=\xff\r\n"}, CHECK, budget=60)
    assert proof["untested"] == [
        {"file": "calc.sh", "start": 5, "end": 6, "excerpt": "+# Doubles.\n+twice() { echo $(($1 * 2)); }"},
        {"file": "logo.png", "start": 1, "end": 1, "excerpt": ""},
        {"file": "é.sh", "start": 1, "end": 1, "excerpt": "+x=\ufffd"},
    ]
    assert proof["search"] == {"status": "done", "tried": 4, "pieces": 4, "reason": ""}


def test_the_search_says_when_its_budget_ran_out(bench):
    proof = bench.prove({"calc.sh": FIXED + UNUSED, "tests/add.sh": STRONG}, CHECK, budget=1e-9)
    assert (proof["search"]["status"], proof["search"]["pieces"], proof["untested"]) == ("ran_out", 2, [])
    assert verdict(proof)[0] == "proven"


def test_a_copy_that_cannot_be_made_leaves_checks_untried(bench, project):
    project.write({".gitattributes": "calc.sh filter=large\n"})
    for key, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        project.git("config", f"filter.large.{key}", value)
    proof = bench.prove({"calc.sh": FIXED, "tests/add.sh": STRONG}, CHECK)
    assert verdict(proof)[0] == "untried" and "The copy failed" in verdict(proof)[1] and not proof["old_copy"]


def test_a_fix_in_a_submodule_of_a_project_that_is_a_subfolder(bench, project, tmp_path):
    inner = Project.create(tmp_path / "inner", {"calc.sh": BROKEN})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.path), "app/lib")
    bench.project = Project(project / "app")
    bench.space = Workspace(project / "app", repositories(project / "app"))
    change = {"lib/calc.sh": FIXED, "tests/add.sh": STRONG.replace("./", "lib/"), "../calc.sh": None}
    proof = bench.prove(change, CHECK, budget=60)
    assert verdict(proof)[0] == "proven" and [piece["file"] for piece in proof["untested"]] == ["../calc.sh"]
    assert Path(proof["old_copy"], "lib/calc.sh").read_text() == BROKEN


def test_a_file_that_becomes_a_folder(bench, project):
    test = STRONG.replace("calc.sh", "calc.sh/add")
    proof = bench.prove({"calc.sh": None, "calc.sh/add": FIXED, "tests/add.sh": test}, CHECK, budget=60)
    assert verdict(proof)[0] == "proven" and proof["search"]["status"] == "done"
    assert Path(proof["old_copy"], "calc.sh").read_text() == BROKEN
