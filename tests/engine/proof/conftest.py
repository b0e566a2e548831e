import sys
import tempfile
from pathlib import Path

import pytest

from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import prover
from agent_team.engine.proof.trials import Check, Trials
from agent_team.engine.runtime import process

TESTS = ["**/test_*", "**/tests/**", "**/*.test.*", "**/*_test.*"]


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """The system's temporary folder, where copies are made."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


class Bench:
    """Proves a change to the project with real commands, and notes each run in a copy."""

    def __init__(self, project, folder):
        self.project, self.folder, self.runs = project, folder, []
        self.space = Workspace(project.path, ["."], caches=["__pycache__/", "node_modules/"])

    def shell(self, command, folder, timeout=60, why=""):
        if why:
            self.runs.append((command, why))
        path = f"PATH={Path(sys.executable).parent}:$PATH\n"
        return process.run(path + command, folder, timeout, "", self.folder / "log")

    def prove(self, change, *commands, guards=(), budget=0, timeout=60):
        """`change` gives each file's new text, or None to remove it."""
        old = self.space.snapshot()
        before = {
            command: self.shell(command, self.project.path, timeout) for command in (*commands, *guards)
        }
        for name in (name for name, content in change.items() if content is None):
            (self.project / name).unlink()
        self.project.write({name: content for name, content in change.items() if content is not None})
        checks = [Check(c, timeout, self.shell(c, self.project.path), before[c], c in guards) for c in before]
        assert all(check.now.passed for check in checks), checks
        self.request = prover.Request(old, self.space.snapshot(), checks, {}, TESTS, budget)
        begun = self.begin()
        self.before_review = len(self.runs)
        with self.trials("search") as trials:
            return prover.finish(trials, self.request, begun, self.folder / "pieces.json")

    def trials(self, purpose):
        return Trials(self.space, self.shell, self.folder, "", purpose=purpose)

    def begin(self, last=None):
        with self.trials("old") as trials:
            return prover.begin(trials, self.request, last)


@pytest.fixture
def bench(project, tmp_path):
    return Bench(project, tmp_path / "kept")
