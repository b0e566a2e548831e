"""The client's sandbox and deny rules hold for the engine's commands too."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import FIXED, Project, report, says, writes
from harness.machine import client_version
from scenarios import API, FIX, SUM, TESTS, approved, bash, cast, gate, newest, plan, task, verdict, where

pytestmark = pytest.mark.skipif(client_version() < (2, 1, 358), reason="older clients let no plugin in")


@pytest.fixture
def project(files):
    """Not under tmp_path, which may be in /dev/shm: the sandbox hides that."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Project.create(Path(folder).resolve() / "project", files)


@pytest.fixture
def sandboxed(client):
    start = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not (shutil.which("bwrap") and shutil.which("socat")) or subprocess.run(start).returncode:
        pytest.skip("the client's sandbox needs socat, and a bubblewrap that can start")
    settings = {
        "sandbox": {"enabled": True, "credentials": {"envVars": [{"name": "HIDDEN", "mode": "deny"}]}}
    }
    client.env["HIDDEN"] = "a-secret"
    (client.home / ".claude").mkdir(exist_ok=True)
    (client.home / ".claude/settings.json").write_text(json.dumps(settings))
    return client


def test_set_up_checks_trials_and_git_hooks_run_inside_it(sandboxed, model, project):
    def reviewer(me):
        copy = newest(project).state.evidence.proof["old_copy"]
        assert not (yield bash(f"mkdir {copy}/built")).is_error
        yield from says(verdict())(me)

    # Each of them fails if it can write outside, or sees the hidden variable.
    outside = project.path.parent / "outside"
    confined = f'if touch {outside} || [ -n "$HIDDEN" ]; then exit 1; fi'
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\n{confined}\ntouch .git/hook-ran\n"})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    check = f"{confined}; echo text >/dev/stderr; (sleep 600 &); {TESTS}"
    cast(model, plan(setup=[confined], criteria=[{**SUM, "check": check}, API]), reviewer=reviewer)

    approved(sandboxed)
    assert where(sandboxed) == "ask ship", gate(project)
    assert re.search(r"\bproven +add", gate(project)), gate(project)
    sandboxed.run("/agent-team approve and commit", "-c")
    assert project.git("show", "HEAD:calc.py") == FIXED.strip()
    assert (project / ".git/hook-ran").exists() and not outside.exists()
    assert not list(Path(sandboxed.env["TMPDIR"]).glob("**/agent-team-*"))


@pytest.mark.thorough
@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_two_builders_whose_commands_overlap_reach_a_commit_in_a_terminal(
    sandboxed, model, project, isolation
):
    def builder(files, seconds):
        def script(me):
            for _ in range(2):
                result = yield bash(f"sleep {seconds}")
                assert not result.is_error and ".zprofile" not in result.context, result
            yield from writes(files, report())(me)

        return script

    two = plan(tasks=[FIX, task("notes", owns=["notes.md"])], isolation=isolation)
    builders = {"fix": builder({"calc.py": FIXED}, 1), "notes": builder({"notes.md": "Notes\n"}, 3)}
    cast(model, two, integrator=says(report()), **builders)
    terminal = sandboxed.terminal()
    terminal.send("/agent-team fix it")
    terminal.answer("Approve")
    model.wait(lambda: where(sandboxed) == "ask ship", lambda: terminal.screen)
    terminal.answer("Approve and commit")
    model.wait(lambda: where(sandboxed) == "done approved", lambda: terminal.screen)
    assert project.git("show", "--format=", "--name-only").split() == ["calc.py", "notes.md"]


@pytest.mark.thorough
def test_a_check_that_runs_out_of_time_is_ended_in_there(sandboxed, model, project):
    check = "while :; do echo tick >>.git/ticks; sleep 0.1; done"
    cast(model, plan(criteria=[{**SUM, "check": check, "timeout": 8}, API]))
    session = sandboxed.session()
    session.send("/agent-team fix it")
    session.answer("Approve")
    model.wait(lambda: where(sandboxed) == "ask escalation")

    def is_still():
        before = project.read(".git/ticks")
        time.sleep(1)
        return project.read(".git/ticks") == before

    model.wait(is_still)
    assert not list(sandboxed.home.glob(".claude/plugins/data/*/requests/*"))


def test_a_rule_from_the_command_line_refuses_a_plan(client, model, project):
    lead = cast(model, plan(criteria=[{**SUM, "check": f"{TESTS} && touch ran"}]), plan())
    client.run("/agent-team fix it", "--disallowedTools", "Bash(touch *)")
    assert any("Bash(touch *)" in step for step in lead.steps)
    assert where(client) == "ask plan" and "touch" not in gate(project)
