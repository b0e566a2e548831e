"""Telling tests from source, additions from changes, and counts from a runner's output."""

import json
from pathlib import Path

import pytest

from agent_team.engine.proof import changed_tests, kinds, languages, outputs, pieces
from agent_team.engine.proof.work import File
from agent_team.engine.runtime import process
from harness.project import TEST

SCRIPTS = {"scripts": {"test": "node --test", "start": "node ."}}
PACKAGE = json.dumps(SCRIPTS)


@pytest.mark.parametrize(
    ("path", "old", "new", "command", "kind"),
    [
        ("pytest.ini", "", "x", "pytest", "settings"),
        ("web/jest.config.mjs", "", "x", "npm test", "settings"),
        (".mocharc.yml", "", "x", "npm test", "settings"),
        ("unittest.py", "", "x", "python -m unittest", "settings"),
        ("src/sitecustomize.py", "", "x", "pytest", "settings"),
        ("pyproject.toml", "", '[tool.pytest.ini_options]\naddopts = "-k no"', "pytest", "settings"),
        (
            "pyproject.toml",
            "[tool.pytest]\nx = 1\n",
            "[project]\ny = 2\n[tool.pytest]\nx = 1",
            "pytest",
            "manifests",
        ),
        ("package.json", PACKAGE, PACKAGE.replace("node --test", "true"), "npm test", "settings"),
        ("package.json", PACKAGE, json.dumps({**SCRIPTS, "jest": {"roots": []}}), "npm test", "settings"),
        ("package.json", PACKAGE, "\ufeff" + PACKAGE.replace("node .", "node a"), "npm test", "manifests"),
        ("Makefile", "a", "b", "make check", "settings"),
        ("Makefile", "a", "b", "pytest", "code"),
        ("ruff.toml", "a", "b", "ruff check .", "settings"),
        ("ruff.toml", "a", "b", "pytest", "code"),
        ("src/coverage.py", "a", "b", "pytest", "code"),
        ("scripts/check.sh", "a", "b", "CI=1 bash -e scripts/check.sh --all", "tests"),
        ("src/checks.py", "a", "b", "mypy src/checks.py", "code"),
        ("expected.txt", "a", "b", "./run | diff - expected.txt", "tests"),
        ("cli.py", "a", "b", "python3 cli.py --help | grep -q x", "code"),
    ],
)
def test_what_a_file_is(path, old, new, command, kind):
    file = File(path, Path(), "", "", old, new)
    found = kinds.sort([file], ["**/test_*"], [command])
    assert getattr(found, kind) == [file]
    assert (file in found.tests) == (kind in ("tests", "settings")) != (file in found.source)


@pytest.mark.parametrize(
    ("path", "old", "new", "inert"),
    [
        ("a.py", "def f(a):\n  b = a\n", "c = 1\ndef f(a):\n  b = a\n", False),
        ("a.py", "def f(a):\n  b = a\n", 'def f(a: Any) -> None:\n  "Doc."\n  b: int = a  # c', True),
        ("a.py", "", "from typing import Any\nif TYPE_CHECKING:\n  import x\n", True),
        ("a.py", "x = '''\n# a\n'''", "x = '''\n# b\n'''", False),
        ("a.ts", "f();\n", "/**\n * Doc.\n */\nf();\r\n// more\n", True),
        ("a.c", "f();\n", "f();\n*p = 1;\n", False),
        ("a.c", "f();\n", "#define f g\nf();\n", False),
        ("docs/a.txt", "a", "b", True),
        ("words.txt", "a", "b", False),
    ],
)
def test_what_has_no_effect(path, old, new, inert):
    assert languages.is_inert(path, old, new) == inert


@pytest.mark.parametrize(
    ("new", "how"),
    [
        (TEST + "\n    def test_zero(self):\n        x = 0\n        assert add(x, x) == 0\n", []),
        (TEST.replace("import add", "import add, sub") + "        assert sub(1, 1) == 0\n", []),
        (TEST.replace("    def", "    # The sum.\n    def"), []),
        (TEST.replace("    def", "    @unittest.skip('later')\n    def"), ["skipped"]),
        (TEST.replace("    def", "    @patch('test_calc.add', sum)\n    def"), ["changed"]),
        (TEST.replace("        self", "        return\n        self"), ["changed"]),
        (TEST + "\n    def test_sum(self):\n        pass\n", ["changed"]),
        (TEST + "\n    def run(self, result):\n        pass\n", ["changed"]),
        (TEST + "\n\nfrom operator import add\n", ["changed"]),
        (TEST + "\n\ndel AddTest\n", ["changed"]),
        (TEST + "\n    @unittest.skipIf(WINDOWS, 'no')\n    def test_link(self):\n        pass\n", []),
        (TEST.replace("    def", "    @unittest.skip(\n        'later'\n    )\n    def"), ["skipped"]),
        (
            TEST.replace("        self", "        assert 1\n\n    def unused(self):\n        self"),
            ["changed"],
        ),
        (TEST.partition("class")[0], ["removed"]),
    ],
)
def test_an_added_test_is_no_change_to_the_existing_ones(tmp_path, project, new, how):
    project.write({"test_calc.py": new})
    blobs = project.git("rev-parse", "HEAD:test_calc.py"), project.git("hash-object", "-w", "test_calc.py")
    versions = (f"100644 {blob}" for blob in blobs)
    found = kinds.sort([File("test_calc.py", project.path, *versions, TEST, new)], ["test_*"], [])
    assert [change["how"] for change in changed_tests.find(found, [], doctests=False)] == how


@pytest.mark.parametrize(
    ("output", "count"),
    [
        ("Ran 3 tests in 0.001s\n\nOK (skipped=1)\n", (2, 1)),
        ("Ran 0 tests in 0.000s\n\nOK\n", (0, 0)),
        ("==== 1 failed, 12 passed, 2 skipped in 0.3s ====\n", (13, 2)),
        ("1 xfailed in 0.01s\n", (0, 1)),
        ("no tests ran in 0.01s\n", (0, 0)),
        ("test result: ok. 2 passed; 0 failed; 1 ignored\n\ntest result: ok. 0 passed; 0 failed\n", (2, 1)),
        ("# tests 2\n# pass 1\n# fail 0\n# skipped 1\n", (1, 1)),
        ("Tests:       1 skipped, 4 passed, 5 total\n", (4, 1)),
        ("No tests found, exiting with code 0\n", (0, 0)),
        ("?   \tm/a\t[no test files]\nok  \tm/b\t0.1s\n", (1, 0)),
        ("ok  \tm/b\t0.1s [no tests to run]\n", (0, 0)),
        ("All checks passed!\n", None),
    ],
)
def test_how_many_tests_ran(output, count):
    assert outputs.count(output) == count


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("seq 9999; printf 'Ran 0 tests in 0.0s\\n\\nOK\\n'", (0, 0)),
        ("printf 'Ran 0 tests in 0.0s\\n\\nOK\\n'; seq 9999", (0, 0)),
        ("echo 'test result: ok. 2 passed'; seq 9999; echo 'test result: ok. 0 passed'", (2, 0)),
    ],
)
def test_a_long_output_keeps_its_summaries_and_its_first_failure(tmp_path, script, count):
    output = process.run(
        f"echo 'AssertionError: 1 != 2'; {script}", tmp_path, 60, "", tmp_path / "log"
    ).output
    assert (outputs.count(output), outputs.main_failure(output)) == (count, "AssertionError: 1 != 2")
    assert len(output) < process.KEPT_BYTES + 200


# What each runner printed, less its stack traces.
@pytest.mark.parametrize(
    ("output", "failure"),
    [
        (
            "E   ImportError: no x\n>   assert add(1, 1) == 2\nE   assert 0 == 2\nE    +  where\n1 failed in 0.1s",
            "assert 0 == 2",
        ),
        ("FAIL: test_sum\nAssertionError: -1 != 5\n\nFAILED (failures=1)", "AssertionError: -1 != 5"),
        (
            "    assert add(1, 1) == 2\n           ^^^^^^\nAssertionError\n",
            "assert add(1, 1) == 2 AssertionError",
        ),
        (
            " FAIL  a.test.js > sum\nAssertionError: expected -1 to be 5\n\n   Duration  3.74s",
            "AssertionError: expected -1 to be 5",
        ),
        (
            "not ok 1 - sum\n  error: |-\n    Expected equal:\n    \n    -1 !== 5\n    \n  code: 'X'\n",
            "Expected equal: -1 !== 5",
        ),
        (
            "  AssertionError [ERR_ASSERTION]: Expected equal:\n  \n  -1 !== 5\n\n      at a.js:2\n",
            "AssertionError [ERR_ASSERTION]: Expected equal: -1 !== 5",
        ),
        (
            "    expect(received).toBe(expected)\n\n    Expected: 5\n    Received: -1\n",
            "expect(received).toBe(expected) Expected: 5 Received: -1",
        ),
        (
            "thread 'a' (7) panicked at src/lib.rs:2:9:\nassertion failed\n  left: 0\n right: 4\nerror: test failed",
            "assertion failed left: 0 right: 4",
        ),
        (
            "--- FAIL: TestAdd (0.00s)\n    a_test.go:3: got -1, want 5\nFAIL\tm\t0.002s",
            "a_test.go:3: got -1, want 5",
        ),
        ("@app/lib:test: AssertionError: expected -1 to be 5\n", "AssertionError: expected -1 to be 5"),
        ("E       Failed: DID NOT RAISE ValueError\n", "Failed: DID NOT RAISE ValueError"),
        ("   Duration  3.74s\n", ""),
    ],
)
def test_the_failing_assertion(output, failure):
    assert outputs.main_failure(output) == failure


@pytest.mark.parametrize(
    ("path", "code", "emptied"),
    [
        (
            "a.py",
            "class A:\n  def f(s, a=(1,)): return a\n",
            "class A:\n  def f(s, a=(1,)): return; return a\n",
        ),
        (
            "a.js",
            "export function f({a}) {\n  if (a) {\n  }\n}\n",
            "export function f({a}) {\n  return;\n  if (a) {\n  }\n}\n",
        ),
        (
            "a.js",
            "const f = (a) => a + 1;\nf(g(1));\n",
            "const f = (a) => true ? undefined : a + 1;\nf(g(1));\n",
        ),
        (
            "a.go",
            "func (t *T) F() interface{} {\n\tg()\n}\n",
            'func (t *T) F() interface{} {\n\tif true { panic("emptied") };\n\tg()\n}\n',
        ),
        (
            "a.rs",
            "pub fn f<T>(a: T) -> T { a }\n",
            "pub fn f<T>(a: T) -> T { if true { unimplemented!() }; a }\n",
        ),
        ("a.txt", "def f(): 1\n", "def f(): 1\n"),
    ],
)
def test_a_new_function_is_emptied(path, code, emptied):
    assert pieces.emptied(File(path, Path(), "", "100644 0", "", code)) == emptied
