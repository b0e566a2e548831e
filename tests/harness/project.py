"""A real git repository to work on."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
TEST = """import unittest

from calc import add


class AddTest(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(add(2, 3), 5)
"""
CALC = {"calc.py": BROKEN, "test_calc.py": TEST}


def write_tree(root: Path, files: dict[str, str | bytes]) -> None:
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


@dataclass
class Project:
    path: Path

    @classmethod
    def create(cls, path: Path, files: dict[str, str | bytes] = CALC) -> Project:
        """A repository on `main`, with the files in its one commit."""
        path.mkdir(parents=True)
        project = cls(path.resolve())
        project.git("init", "--initial-branch=main")
        with (path / ".git/config").open("a") as config:
            config.write("[user]\nname = Test User\nemail = user@example.com\n[maintenance]\nauto = false\n")
        project.write(files)
        project.commit("Start")
        return project

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def read(self, name: str) -> str:
        return (self / name).read_text(encoding="utf-8")

    def write(self, files: dict[str, str | bytes]) -> None:
        write_tree(self.path, files)

    def commit(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)

    @property
    def stores(self) -> list[Path]:
        """The runs' own repositories."""
        return sorted(self.path.glob(".git/agent-team/*"))

    def in_store(self, *args: str) -> str:
        [store] = self.stores
        return self.git(f"--git-dir={store}", *args)

    def git(self, *args: str) -> str:
        # With no HOME and no GIT_ variables, the developer's own settings play no part.
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")
