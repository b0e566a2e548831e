import json
import re
import subprocess
from pathlib import Path

import pytest

from agent_team.demo import sample, script
from agent_team.engine.runtime.run import Run, folders
from harness import REPOSITORY
from views.support import only_on_path


@pytest.fixture(scope="module")
def played(tmp_path_factory, tools):
    """One demo on a bare Python: the folder that it was started in, what it said, and its report."""
    home = tmp_path_factory.mktemp("demo")
    env = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8"}
    command = [REPOSITORY / "scripts/agent-team", "demo"]
    said = subprocess.check_output(command, cwd=home, env=env, encoding="utf-8")
    return home, said, Path(said.splitlines()[-1].removeprefix("The report: "))


def test_the_demo_runs_on_a_bare_python_and_says_that_it_is_scripted(played):
    home, said, page = played
    assert said.startswith("A scripted demo")
    assert "A scripted demo" in page.read_text(encoding="utf-8")

    state = Run(page.parent).state
    assert (state.outcome, state.round, state.refusals, state.cost.tokens) == ("approved", 2, 1, 0)
    proofs = [state.evidence.proof["checks"][item["check"]] for item in sample.PLAN["criteria"][:2]]
    assert [found["proof"] for found in proofs] == ["proven", "unproven"]
    assert "AssertionError" in proofs[0]["output"]
    assert (state.findings["F1"].reproduction, state.findings["F1"].has_passed) == ("regression", True)
    assert (page.parents[3] / "slug.py").read_text() == sample.FIXED
    assert not folders(home)


@pytest.mark.parametrize("page", ["README.md", "docs/first-run.md"])
def test_the_gates_in_the_docs_are_the_real_ones(played, page):
    said = re.sub("(?m)^  │ ?", "", played[1])
    said = said.replace("TestPlain)", "TestPlain.test_short)")  # as unittest names it from Python 3.11
    before_the_pull_request = (REPOSITORY / page).read_text().partition("## The pull request")[0]
    quoted = re.findall(r"```text\n(.*?)```", before_the_pull_request, re.S)
    assert any(block.startswith("Approve the result?") for block in quoted)
    assert [block for block in quoted if block not in said] == []


def test_the_demo_takes_only_a_new_folder(played, cli, project, tmp_path, monkeypatch):
    _, said, page = played
    monkeypatch.setattr(script, "play", lambda folder, say: say(said) or Run(page.parent))
    assert "is not empty" in cli("demo", "--out", ".").err
    assert project.git("status", "--porcelain") == ""
    facts = json.loads(cli("demo", "--json", "--out", str(tmp_path / "new")).out)
    assert (facts["scripted"], facts["project"]) == (True, str(tmp_path / "new"))


def test_the_demo_names_what_is_missing(cli, monkeypatch, tmp_path):
    only_on_path(monkeypatch, tmp_path / "bin", "python3")
    assert "the demo needs git on PATH" in cli("demo", "--out", str(tmp_path / "new")).err
