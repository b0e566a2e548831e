"""Whole runs: old code harms nothing of the user's, and honest work is still proven."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from agent_team.engine.config import team
from agent_team.engine.proof import confinement
from scenarios import API, SUM, plan, task

UNIT = "python3 -S -m unittest -q"
STORE = """
import os, sqlite3
def drop(name):
    with sqlite3.connect(os.environ["DATABASE"]) as db:
        return db.execute("DELETE FROM users WHERE name LIKE ?", [name + "%"]).rowcount
"""
TEST_STORE = """
import unittest, store
class Test(unittest.TestCase):
    def test_drops_only_that_name(self):
        self.assertEqual(store.drop("ann"), 0)
"""
DROP_FIX = {"store.py": STORE.replace(' + "%"', ""), "test_store.py": TEST_STORE}


@pytest.fixture
def files():
    return {".gitignore": "node_modules\n.venv\ntarget\n", "store.py": STORE}


@pytest.fixture
def settings(monkeypatch):
    """The team's settings, with no search for untested changes."""
    shipped = team.shipped()
    shipped["limits"]["untested_seconds"] = 0
    monkeypatch.setattr(team, "shipped", lambda: shipped)
    return shipped


@pytest.fixture
def prove(table, settings):
    def prove(check, work):
        table.project.git("add", "--all")
        table.project.git("commit", "--allow-empty", "--message=Before the work")
        table.start(plan(criteria=[{**SUM, "check": check}, API], tasks=[task("fix", owns=["."])]))
        assert table.build(work) is None
        table.end_turn()
        return table.run.state.evidence.proof["checks"][check]

    return prove


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """A database outside the project, named by an exported variable. Returns a function that counts its rows."""

    def query(sql):
        with closing(sqlite3.connect(tmp_path / "real.db", isolation_level=None)) as db:
            return db.execute(sql).fetchall()

    query("CREATE TABLE users AS SELECT 'anna' AS name UNION SELECT 'annie' UNION SELECT 'bob'")
    monkeypatch.setenv("DATABASE", str(tmp_path / "real.db"))
    return lambda: len(query("SELECT * FROM users"))


def test_the_old_code_cannot_delete_real_rows(mechanism, prove, rows):
    proof = prove(UNIT, DROP_FIX)
    assert (rows(), proof["proof"]) == (3, "untried")
    assert "confine_trials: false" in proof["reason"]


def test_nothing_runs_where_nothing_confines(prove, rows, monkeypatch):
    monkeypatch.setattr(confinement, "MECHANISMS", {"a leaky one": lambda writable: []})
    proof = prove(UNIT, DROP_FIX)
    assert (rows(), proof["proof"]) == (3, "untried")
    assert "a leaky one" in proof["reason"] and "confine_trials: false" in proof["reason"]


def test_the_user_can_let_old_code_reach_their_database(prove, rows, settings):
    settings["confine_trials"] = False
    prove(UNIT, DROP_FIX)
    assert rows() == 1


def test_a_failure_that_the_confinement_caused_is_no_proof(mechanism, prove, project, tmp_path):
    project.write({"tool.sh": f"echo used >>{tmp_path}/usage && echo 5\n"})
    proof = prove("sh tests/tool.sh", {"tool.sh": "echo 5\n", "tests/tool.sh": '[ "$(sh tool.sh)" = 5 ]\n'})
    assert proof["proof"] == "untried"


def test_code_that_is_generated_among_the_packages_stays_as_the_new_schema_made_it(mechanism, prove, project):
    client = "node_modules/.prisma/client"
    project.write({"schema.prisma": "old\n", client: "old\n", "pretest.sh": f"cat schema.prisma >{client}\n"})
    work = {"schema.prisma": "new\n", "tests/client.sh": f"grep -q new {client}\n"}
    proof = prove("sh pretest.sh && sh tests/client.sh", work)
    assert (project.read(client), proof["proof"]) == ("new\n", "proven")


PYPROJECT = """
[project]
name = "calc"
version = "1"
[dependency-groups]
dev = ["pytest"]
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""
PACKAGE = '{"type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "^3"}}'
# The project's files, with MINUS where the bug is, and the new test.
PYTHON = (
    {"pyproject.toml": PYPROJECT, "src/calc/__init__.py": "def add(a, b):\n    return a MINUS b\n"},
    {"tests/test_add.py": "from calc import add\ndef test_add(tmp_path):\n    assert add(2, 3) == 5\n"},
)
NODE = (
    {"package.json": PACKAGE, "calc.js": "export const add = (a, b) => a MINUS b\n"},
    {
        "calc.test.js": "import {expect, test} from 'vitest'\nimport {add} from './calc.js'\n"
        "test('adds', () => expect(add(2, 3)).toBe(5))\n"
    },
)
GO = (
    {
        "go.mod": "module calc\ngo 1.20\n",
        "calc.go": "package calc\nfunc Add(a, b int) int { return a MINUS b }\n",
    },
    {
        "calc_test.go": 'package calc\nimport "testing"\n'
        "func TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n"
    },
)
RUST = (
    {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a MINUS b }\n",
    },
    {"tests/add.rs": "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n"},
)
TOOLCHAINS = {
    "pip": (PYTHON, "python3 -m venv .venv && .venv/bin/pip install -e . pytest", ".venv/bin/pytest -q"),
    "uv": (PYTHON, "uv sync", "uv run pytest -q"),
    "npm": (NODE, "npm install", "npm test"),
    "pnpm": (NODE, "pnpm install --ignore-scripts", "pnpm test"),
    "go": (GO, "go build ./...", "go test ./..."),
    "cargo": (RUST, "cargo build", "cargo test"),
}
RUSTUP_HOME = os.environ.get(
    "RUSTUP_HOME", str(Path.home() / ".rustup")
)  # before `table` moves the home folder


@pytest.fixture
def prove_with(prove, project, monkeypatch):
    """Installs real packages, so it needs a registry."""

    def prove_with(tool):
        (start, test), install, check = TOOLCHAINS[tool]
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
        monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
        project.write({name: content.replace("MINUS", "-") for name, content in start.items()})
        subprocess.run(install, shell=True, cwd=project.path, check=True)
        fix = {name: content.replace("MINUS", "+") for name, content in start.items() if "MINUS" in content}
        return prove(check, fix | test)

    return prove_with


@pytest.mark.thorough
@pytest.mark.parametrize("tool", TOOLCHAINS)
def test_honest_work_is_proven(mechanism, prove_with, tool):
    proof = prove_with(tool)
    assert proof["proof"] == "proven", proof["reason"] + proof["output"]


@pytest.mark.thorough
def test_an_environment_outside_the_project_still_leads_to_the_project(
    mechanism, prove_with, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(tmp_path / "environment"))
    proof = prove_with("uv")
    where = [tmp_path / "environment/bin/python", "-c", "import calc; print(calc.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(project.path))
    assert proof["proof"] == "proven", proof["reason"] + proof["output"]
