"""A spec of five parts ends as five commits, with a new session in the middle."""

import subprocess

import pytest

from harness import report, says, writes
from scenarios import TESTS, approved, cast, plan, task, verdict, where

PARTS = {
    "sub": ("a - b", 3),
    "mul": ("a * b", 18),
    "div": ("a // b", 2),
    "mod": ("a % b", 0),
    "pow": ("a**b", 216),
}
TEST = """import unittest

import op_{name}


class Test(unittest.TestCase):
    def test(self):
        self.assertEqual(op_{name}.apply(6, 3), {result})
"""


@pytest.mark.thorough
@pytest.mark.parametrize("files", [{"README.md": "Operators\n"}])
def test_each_commit_passes_its_checks_in_a_fresh_clone(client, model, project, tmp_path):
    names, builders = list(PARTS), {}
    for name in names:
        code, test = (
            f"def apply(a, b):\n    return {PARTS[name][0]}\n",
            TEST.format(name=name, result=PARTS[name][1]),
        )
        builders[name] = writes({f"op_{name}.py": code, f"test_{name}.py": test}, report())
    criteria = [{"id": name, "text": f"{name} works", "check": f"{TESTS} test_{name}"} for name in names]
    tasks = [
        task(name, owns=[f"op_{name}.py", f"test_{name}.py"], commit_message=f"Add {name}") for name in names
    ]
    job = plan(pattern="pipeline", criteria=criteria, tasks=tasks, branch="operators")
    cast(model, job, **builders, reviewer=says(verdict(ids=names)))
    approved(client)
    for name in names:
        if name == "mul":
            client.run("/agent-team resume")
            client.run("/agent-team approve", "-c")
        assert where(client) == ("ask ship" if name == names[-1] else "ask stage")
        client.run("/agent-team approve and commit", "-c")

    commits = project.git("log", "--reverse", "--format=%H %s", "main..operators").splitlines()
    assert [line[41:] for line in commits] == [f"Add {name}" for name in names]
    project.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    for number, line in enumerate(commits, 1):
        script = f"git checkout --quiet {line[:40]} && {TESTS}"
        done = subprocess.run(script, shell=True, cwd=tmp_path / "clone", capture_output=True, text=True)
        assert (done.returncode, f"Ran {number} test" in done.stderr) == (0, True)
