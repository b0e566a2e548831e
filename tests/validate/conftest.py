import json

import pytest

from agent_team.cli import main


@pytest.fixture(autouse=True)
def nobodys_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(capsys):
    """Run `agent-team validate --json`; give its exit code and its findings."""

    def run(*args):
        capsys.readouterr()
        code = main(["validate", "--json", *map(str, args)])
        printed = json.loads(capsys.readouterr().out)
        assert printed["ok"] == (code == 0)
        return code, printed["findings"]

    return run
