import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from agent_team.cli import main
from agent_team.engine.config import team
from harness import REPOSITORY, write_tree


@dataclass
class Desk:
    """A user's home and project, and the command run in that project."""

    home: Path
    project: Path
    capsys: pytest.CaptureFixture

    @property
    def folder(self):
        return self.project / ".claude/agent-team"

    def write(self, files, user=False):
        write_tree(self.home / ".claude/agent-team" if user else self.folder, files)

    def run(self, *args):
        code = main(args)
        printed = self.capsys.readouterr()
        return code, printed.out + printed.err

    def render(self, files=None, user=None):
        """Write these files, render them, and return the team that a run gets."""
        self.write(files or {})
        self.write(user or {}, user=True)
        code, printed = self.run("render")
        assert code == 0, printed
        return self.team()

    def faults(self, files):
        """What a render that has to fail finds, as (file's name, line, cause and fix)."""
        self.write(files)
        code, printed = self.run("render", "--json")
        assert code == 1, printed
        found = json.loads(printed)["findings"]
        return [(Path(f["file"]).name, f["line"], f"{f['cause']} {f['fix']}") for f in found]

    def team(self):
        return team.load(self.project)

    def notices(self):
        return "\n".join(team.notices(self.project))

    def agent(self, role):
        return self.project / f".claude/agents/agent-team-{role}.md"

    def tree(self):
        files = (path for path in self.project.rglob("*") if path.is_file())
        return {str(path.relative_to(self.project)): path.read_bytes() for path in files}


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    desk = Desk(tmp_path / "home", tmp_path / "my project", capsys)
    desk.home.mkdir()
    (desk.project / ".git").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(desk.home))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.chdir(desk.project)
    return desk


@pytest.fixture
def checkout(tmp_path):
    """A copy of the plugin's source, with its rendered files."""
    copy = tmp_path / "a checkout"
    skipped = shutil.ignore_patterns(
        ".*_cache", ".git", ".venv", "tests", "docs", "evals", "dist", "benchmarks"
    )
    return Path(shutil.copytree(REPOSITORY, copy, ignore=skipped))
