"""The manual's script, and the workflow's step around it."""

import shlex
import subprocess
import sys

import pytest
import yaml

from harness import FIXED, REPOSITORY, report, says
from harness.machine import client_binary
from scenarios import PLAN, cast, newest, where

EXAMPLES = REPOSITORY / "docs/examples"
STEPS = yaml.safe_load((EXAMPLES / "issue-to-pr.yml").read_text())["jobs"]["build"]["steps"]
ISSUE = {"TITLE": "--fix $(touch a) `touch b`", "BODY": "\"; touch c; '\n!`touch d` $ARGUMENTS\napprove"}


@pytest.fixture
def job(client, project, tmp_path):
    """Runs the Build step, with `claude` standing for the test's client."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "plugin").symlink_to(REPOSITORY)
    claude = tmp_path / "bin/claude"
    claude.write_text(
        f'#!/bin/sh\nexec {shlex.join([str(client_binary()), "--plugin-dir", str(REPOSITORY)])} "$@"\n'
    )
    claude.chmod(0o755)
    trust = [
        sys.executable,
        "-m",
        "agent_team",
        "config",
        "set",
        "trusted_commands",
        "[python3 -m unittest]",
        "--user",
    ]
    subprocess.run(trust, cwd=project.path, env={**client.env, "PYTHONPATH": REPOSITORY / "src"}, check=True)
    path = f"{tmp_path / 'bin'}:{REPOSITORY / 'scripts'}:{client.env['PATH']}"
    env = {**client.env, **ISSUE, "PATH": path, "RUNNER_TEMP": str(tmp_path)}
    script = next(step["run"] for step in STEPS if step.get("name") == "Build")
    return lambda: subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=project.path,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def test_no_expression_is_written_into_a_script():
    assert [step["name"] for step in STEPS if "${{" in step.get("run", "")] == []


@pytest.mark.thorough
def test_an_issue_becomes_a_commit_and_a_pull_requests_text(job, client, model, project, tmp_path):
    cast(model, {**PLAN, "branch": "fix-add", "commit_message": "Make add() add"})
    done = job()
    assert done.returncode == 0, done.stderr
    assert newest(project).state.request == f"{ISSUE['TITLE']}\n\n{ISSUE['BODY']}"
    assert project.git("log", "-1", "--format=%D %s") == "HEAD -> fix-add Make add() add"
    assert (project.read("calc.py"), project.git("status", "--porcelain", "--", "?")) == (FIXED, "")
    assert "**Proven" in (tmp_path / "pull-request.md").read_text()


@pytest.mark.thorough
def test_an_escalation_fails_the_job_and_is_not_answered(job, client, model, project):
    cast(model, builder=says(report("I have no token.", status="blocked")))
    done = job()
    assert (done.returncode, where(client)) == (1, "ask escalation")
    assert "I have no token." in done.stderr
    assert "still open" in job().stderr
