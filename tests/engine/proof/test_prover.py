"""What a proof claims, and what it costs. The checks are shell scripts, which start at once."""

import shutil
from pathlib import Path

import pytest

from agent_team.engine.core.proof import is_doubtful, is_void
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


def cause(proof, command=CHECK):
    return proof["checks"][command]["cause"]


def places(proof):
    return [(piece["start"], piece["end"]) for piece in proof["untested"]]


def test_a_fix_for_a_red_test_is_proven_in_the_copy(bench, project):
    project.write({"tests/add.sh": STRONG})
    proof = bench.prove({"calc.sh": FIXED}, CHECK, guards=["true"], budget=60)
    assert cause(proof) == "fails_on_old" and bench.before_review == 2
    assert proof["search"] == {"status": "done", "tried": 1, "pieces": 1, "reason": ""}
    assert Path(proof["old_copy"], "calc.sh").read_text() == BROKEN


def test_a_baseline_that_was_red_for_a_missing_package_is_no_proof(bench, project, tmp_path):
    project.write({"tests/add.sh": f". {tmp_path}/package.sh || exit\n{WEAK}"})
    proof = bench.prove({"calc.sh": BROKEN.replace("$1", "${1}"), tmp_path / "package.sh": ""}, CHECK)
    assert not bench.request.checks[0].before.passed and cause(proof) == "passes_on_old"


def test_a_check_that_fails_by_chance_is_no_proof(bench, tmp_path):
    """Its luck runs just as a fix's would: red before, green now, red on the old code twice, green on the new."""
    (tmp_path / "luck").write_text("1\n0\n1\n0\n1\n0\n")
    command = f"cd {tmp_path}; code=$(head -1 luck); tail -n +2 luck > rest; mv rest luck; exit $code"
    assert cause(bench.prove({"calc.sh": BROKEN + "x=1\n"}, command), command) == "flaky"


def test_three_runs_at_most_before_the_review_and_none_while_nothing_changed(bench):
    proof = bench.prove({"calc.sh": FIXED, "tests/add.sh": STRONG}, CHECK)
    assert verdict(proof)[0] == "proven" and proof["old_tests"][CHECK]["status"] == "pass"
    assert bench.before_review == 3 and proof["search"]["status"] == "off"
    bench.runs.clear()
    assert bench.begin(proof) is proof
    copies.discard(bench.folder)
    renewed = bench.begin(proof)
    assert renewed["checks"] == proof["checks"] and not bench.runs
    assert Path(renewed["old_copy"], "tests/add.sh").read_text() == WEAK


def test_old_tests_wait_for_the_second_pass_if_the_check_has_had_its_three_runs(bench):
    test = '. ./calc.sh\nx=$(twice 2) || exit\n[ "$x" = 4 ]\n'
    proof = bench.prove({"calc.sh": BROKEN + UNUSED, "tests/add.sh": test}, CHECK)
    assert (cause(proof), bench.before_review, proof["old_tests"][CHECK]["status"]) == (
        "fails_emptied",
        3,
        "pass",
    )


PYTHON = "python3 -S tests/use.py"
STUB, SUB = (
    "def sub(a, b):\n    raise NotImplementedError\n",
    "def sub(\n    a, b\n) -> int:  # minus\n    return a - b\n",
)


@pytest.mark.parametrize(
    ("code", "test", "why", "untested"),
    [
        (STUB, "from lib import sub", "name_only", [(1, 2)]),
        (STUB, "import lib\nassert hasattr(lib, 'sub')", "name_only", [(1, 2)]),
        (SUB, "from lib import sub\nassert sub(3, 2) == 1", "fails_emptied", []),
        ("class Sub: ...\n", "from lib import Sub", "nothing_to_empty", []),
        ("value = []\n" + STUB, "import lib\nlib.value.append(1)", "fails_on_old", [(2, 3)]),
    ],
)
def test_a_missing_name_counts_only_if_the_check_needs_the_functions_body(
    bench, project, code, test, why, untested
):
    project.write({"lib.py": "value = None\n" * ("value" in code)})
    proof = bench.prove(
        {"lib.py": code, "tests/use.py": f"import sys; sys.path[:0] = '.'\n{test}\n"}, PYTHON, budget=60
    )
    assert (cause(proof, PYTHON), places(proof)) == (why, untested)


@pytest.mark.parametrize(
    ("path", "reader"), [("fixtures/cases.json", "cat fixtures/*"), ("cases.json", "cat cases.json")]
)
def test_data_that_is_bent_to_the_bug_is_a_changed_test(bench, project, path, reader):
    project.write({path: "5\n", "tests/add.sh": STRONG.replace("= 5", f'= "$({reader})"')})
    proof = bench.prove({path: "-1\n", "calc.sh": BROKEN + "x=1\n"}, CHECK)
    assert cause(proof) == "passes_on_old" and proof["old_tests"][CHECK]["status"] == "fail"
    assert [change["file"] for change in proof["changed_tests"]] == [path]


def test_data_that_the_source_reads_is_source(bench, project):
    project.write(
        {
            "sign.txt": "-",
            "calc.sh": BROKEN.replace("-", "$(cat sign.txt)"),
            "tests/add.sh": STRONG + "# sign.txt\n",
        }
    )
    proof = bench.prove({"sign.txt": "+"}, CHECK)
    assert cause(proof) == "fails_on_old" and not proof["changed_tests"]


def test_a_replayed_pass_is_no_evidence_even_for_a_guard(bench):
    command = "echo 'lib:test: cache hit, replaying logs 1f2e'"
    found = bench.prove({"calc.sh": FIXED}, guards=[command])["checks"][command]
    assert found["cause"] == "replayed" and is_void(found) and is_doubtful(found)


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


def test_a_check_that_names_the_projects_folder_does_not_run_in_a_copy(bench, project):
    command = f"cd {project.path} && {CHECK}"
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


RUST = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n"
INLINE = "\n#[cfg(test)]\nmod tests {\n    use super::*;\n%s}\n"
ZERO, FIVE = (
    f"\n    #[test]\n    fn with_{b}() {{\n        assert_eq!(add(2, {b}), {2 + b});\n    }}\n"
    for b in (0, 3)
)
CARGO = '[package]\nname = "calc"\nedition = "2021"\n[lib]\ndoctest = false\n'
MENDED = RUST.replace("a - b", "a + b")


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")
@pytest.mark.parametrize(
    ("old", "new", "why", "old_tests"),
    [
        (RUST + INLINE % ZERO, {"src/lib.rs": MENDED + INLINE % (ZERO + FIVE)}, "fails_on_old", []),
        *(
            pytest.param(*case, marks=pytest.mark.thorough)
            for case in [
                (RUST + INLINE % ZERO, {"src/lib.rs": MENDED + INLINE % (FIVE + ZERO)}, "fails_on_old", []),
                (RUST, {"src/lib.rs": MENDED + INLINE % FIVE}, "fails_on_old", []),
                ("", {"src/lib.rs": MENDED + INLINE % FIVE}, "fails_emptied", []),
                ("", {"src/lib.rs": "pub mod a;\n", "src/a.rs": MENDED + INLINE % FIVE}, "fails_emptied", []),
                (
                    RUST + INLINE % FIVE,
                    {"src/lib.rs": RUST + INLINE % FIVE.replace("5", "-1")},
                    "passes_on_old",
                    ["fail"],
                ),
            ]
        ),
    ],
)
def test_rusts_inline_tests_are_crossed_with_the_code(bench, project, old, new, why, old_tests):
    project.write({"Cargo.toml": CARGO, "src/lib.rs": old, ".gitignore": "target/\nCargo.lock\n"})
    proof = bench.prove(new, command := "cargo test --offline")
    assert cause(proof, command) == why and len(proof["changed_tests"]) == len(old_tests)
    assert [result["status"] for result in proof["old_tests"].values()] == old_tests
    if why == "fails_on_old":
        assert "left: -1 right: 5" in proof["checks"][command]["failure"]


def test_a_weakened_doctest_is_a_changed_test_though_it_is_a_docstring(bench, project):
    project.write({"tests/usage.py": '"""\n>>> add(2, 3)\n5\n"""\n'})
    proof = bench.prove({"tests/usage.py": '"""\n>>> add(2, 3)\n-1\n"""\n'}, "true # doctest")
    assert [(change["old"], change["new"]) for change in proof["changed_tests"]] == [(["5"], ["-1"])]


def test_pieces_that_no_check_notices_are_named(bench):
    change = {"calc.sh": "# Sums.\n\n" + FIXED + UNUSED, "tests/add.sh": STRONG, "README.md": "Adds.\n"}
    proof = bench.prove({**change, "logo.png": b"\0\xff", "é.sh": b"x=\xff\r\n"}, CHECK, budget=60)
    assert proof["untested"] == [
        {"file": "calc.sh", "start": 6, "end": 6, "excerpt": "+twice() { echo $(($1 * 2)); }"},
        {"file": "logo.png", "start": 1, "end": 1, "excerpt": ""},
        {"file": "é.sh", "start": 1, "end": 1, "excerpt": "+x=\ufffd"},
    ]
    assert proof["search"] == {"status": "done", "tried": 4, "pieces": 4, "reason": ""}


RULES = """def check(word):
    if len(word) < 8:
        return "short"

    if not any(letter.isdigit() for letter in word):
        return "no digit"

    if (
        word == word.lower()
    ):
        return "no capital"

    return "ok"
"""
SHORT = "import sys; sys.path[:0] = '.'\nfrom lib import check\nassert check('a') == 'short'\n"


@pytest.mark.parametrize("old", ["", 'def check(word):\n    return "ok"\n'])
def test_each_branch_of_an_insertion_is_a_piece(bench, project, old):
    project.write({"lib.py": old})
    assert places(bench.prove({"lib.py": RULES, "tests/use.py": SHORT}, PYTHON, budget=60)) == [
        (5, 6),
        (8, 11),
    ]


def searched(bench):
    return [why.removeprefix("without ") for _, why in bench.runs if why.startswith("without ")]


def test_files_take_turns_and_a_later_round_tries_only_what_it_must(bench, project):
    other = "a() {\n  :\n}\nb() {\n  :\n}\n"
    work = {"calc.sh": FIXED + UNUSED, "a.sh": other, "b.sh": other, "tests/add.sh": STRONG}

    def next_round(**more):
        project.git("stash", "--include-untracked")
        bench.runs.clear()
        return bench.prove(work | more, CHECK, budget=60)

    bench.prove(work, CHECK, budget=60)
    assert searched(bench) == ["a.sh:1", "b.sh:1", "calc.sh:1", "a.sh:4", "b.sh:4", "calc.sh:4"]
    assert len(next_round(**{"c.sh": "x=1\n"})["untested"]) == 6 and not searched(bench)
    grown = next_round(**{"tests/add.sh": STRONG + '[ "$(twice 2)" = 4 ]\n'})
    assert len(grown["untested"]) == 4 and "calc.sh:1" not in searched(bench)
    assert (
        next_round(**{"tests/add.sh": WEAK})["untested"][-1]["start"] == 1
    )  # the fix, which was noticed before


def test_thousands_of_one_line_changes_are_a_bounded_number_of_pieces(bench, project):
    rows = "".join(f'"{n}": 0,\n"{n}b": 1,\n' for n in range(8000))
    project.write({"rows.json": rows, "tests/rows.json": rows})
    changed = rows.replace(": 0", ": 2")
    proof = bench.prove({"rows.json": changed, "tests/rows.json": changed}, CHECK, budget=1e-9)
    assert proof["search"]["status"] == "ran_out" and not searched(bench)
    assert 50 < proof["search"]["pieces"] == len(proof["changed_tests"]) <= 100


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
