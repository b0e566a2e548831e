import json
import subprocess
from pathlib import Path

from agent_team.demo import sample
from agent_team.engine.runtime.run import Run, folders
from harness import REPOSITORY
from views.support import only_on_path


def test_the_demo_runs_on_a_bare_python_and_says_that_it_is_scripted(tmp_path, tools):
    env = {
        "PATH": f"{tools}:/usr/bin:/bin",
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "LANG": "C.UTF-8",
    }
    command = [REPOSITORY / "scripts/agent-team", "demo"]
    said = subprocess.check_output(command, cwd=tmp_path, env=env, encoding="utf-8").splitlines()
    page = Path(said[-1].removeprefix("The report: "))
    assert said[0].startswith("A scripted demo")
    assert "A scripted demo" in page.read_text(encoding="utf-8")

    state = Run(page.parent).state
    assert (state.outcome, state.round, state.refusals, state.cost.tokens) == ("approved", 2, 1, 0)
    proofs = [state.evidence.proof["checks"][item["check"]] for item in sample.PLAN["criteria"][:2]]
    assert [found["proof"] for found in proofs] == ["proven", "unproven"]
    assert "AssertionError" in proofs[0]["output"]
    assert (page.parents[3] / "slug.py").read_text() == sample.FIXED
    assert not folders(tmp_path)


def test_the_demo_takes_only_a_new_folder(cli, project, tmp_path):
    assert "is not empty" in cli("demo", "--out", ".").err
    assert project.git("status", "--porcelain") == ""
    facts = json.loads(cli("demo", "--json", "--out", str(tmp_path / "new")).out)
    assert (facts["scripted"], facts["project"]) == (True, str(tmp_path / "new"))


def test_the_demo_names_what_is_missing(cli, monkeypatch, tmp_path):
    only_on_path(monkeypatch, tmp_path / "bin", "python3")
    assert "the demo needs git on PATH" in cli("demo", "--out", str(tmp_path / "new")).err
