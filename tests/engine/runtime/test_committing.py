"""Approve and commit, in each state that a repository can be in."""

import os
import subprocess
import sys
import time

import pytest

from harness import BROKEN, FIXED, REPOSITORY
from table import quick
from views.support import cli

__all__ = ["cli"]

MESSAGE = "Make add() add\n\n#12 says why."


def at_gate_b(table, **more):
    table.start(quick(**more))
    table.build()
    table.review()


def on_main(project):
    pass


def detached(project):
    project.git("checkout", "--detach")


def no_commit(project):
    project.git("update-ref", "-d", "HEAD")
    (project / ".git/index").unlink()
    (project / "calc.py").unlink()


def heads(project):
    return project.git("for-each-ref", "refs/heads").splitlines()


@pytest.mark.parametrize("shape", [on_main, detached, no_commit])
def test_the_user_ends_on_the_plans_branch_and_the_old_one_stays(table, project, shape):
    shape(project)
    before = heads(project)
    at_gate_b(table, branch="z/fix", commit_message=MESSAGE)
    table.ask("Approve and commit")
    assert (project.git("branch", "--show-current"), heads(project)[:-1]) == ("z/fix", before)
    assert project.git("log", "-1", "--format=%B") == MESSAGE
    assert project.git("show", "--name-only", "--format=") == "calc.py"
    assert project.git("status", "--porcelain", "--untracked-files=no") == ""


def install_hook(project, name, script):
    project.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (project / ".git/hooks" / name).chmod(0o755)


def failure(table):
    assert table.where == "ask ship"
    return table.run.state.shipping.failure


@pytest.mark.parametrize("shape", [on_main, detached, no_commit])
def test_a_hook_that_refuses_leaves_the_user_at_gate_b_and_where_they_were(table, project, shape):
    shape(project)
    install_hook(
        project, "pre-commit", "git diff --cached --quiet -- '*.py' || { echo no tabs, please; exit 1; }"
    )
    before = heads(project), project.read(".git/HEAD"), project.git("ls-files", "--stage")
    at_gate_b(table, branch="z/fix")
    table.ask("Approve and commit")
    assert (heads(project), project.read(".git/HEAD"), project.git("ls-files", "--stage")) == before
    assert (failure(table)["output"], project.read("calc.py")) == ("no tabs, please", FIXED)
    assert "no tabs, please" in table.question


def test_a_message_that_a_hook_refuses_can_be_changed(table, project):
    install_hook(project, "commit-msg", "grep -q ^fix: $1 || { echo Start with a type.; exit 1; }")
    at_gate_b(table)
    table.ask("Approve and commit")
    assert failure(table)["output"] == "Start with a type."
    table.type("message: fix: add")
    table.type("approve and commit")
    assert (table.where, project.git("log", "-1", "--format=%s")) == ("done approved", "fix: add")


@pytest.mark.parametrize("ending", ["exit 1", "git add calc.py"])
def test_what_a_hook_rewrites_is_checked_before_it_is_committed(table, project, cli, ending):
    install_hook(project, "pre-commit", f"grep -q '#' calc.py || {{ echo '#' >> calc.py; {ending}; }}")
    at_gate_b(table)
    first = cli("status", "--json").json["tree"]
    table.ask("Approve and commit")
    assert (failure(table)["rewritten"], project.git("rev-list", "--count", "HEAD")) == (["calc.py"], "1")
    assert "editor" not in failure(table)["output"]
    table.ask("Approve and commit")
    assert first != cli("status", "--json").json["tree"] == project.git("rev-parse", "HEAD^{tree}")
    assert (project.git("status", "--porcelain"), cli("undo").code, project.read("calc.py")) == (
        "",
        0,
        BROKEN,
    )


def test_a_hook_cannot_add_the_users_files_to_the_commit(table, project):
    install_hook(project, "pre-commit", "git add --all")
    project.write({"secret.txt": "mine"})
    at_gate_b(table)
    table.ask("Approve and commit")
    assert (failure(table)["rewritten"], project.git("rev-list", "--count", "HEAD")) == (["secret.txt"], "1")


def test_a_commit_is_tried_again_once_the_signing_key_works(table, project):
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    at_gate_b(table)
    table.ask("Approve and commit")
    assert "failed to sign" in failure(table)["output"]
    project.git("config", "commit.gpgSign", "false")
    table.ask("Approve and commit")
    assert (table.where, project.git("rev-list", "--count", "HEAD")) == ("done approved", "2")


def test_a_hook_that_is_killed_during_pre_commit_leaves_one_commit(table, project):
    install_hook(project, "pre-commit", "echo >> .git/ran; sleep 1; echo Checked.")
    at_gate_b(table, branch="fix")
    table.end_turn()
    typed = {"session_id": table.session, "cwd": str(project.path), "command_name": "agent-team"}
    typed |= {"command_args": "approve and commit", "hook_event_name": "UserPromptExpansion"}
    code = f"from agent_team import hooks; hooks.handle('typed', {typed!r})"
    with subprocess.Popen(
        [sys.executable, "-c", code], env={**os.environ, "PYTHONPATH": REPOSITORY / "src"}
    ) as hook:
        while hook.poll() is None and not (project / ".git/ran").exists():
            time.sleep(0.02)
        hook.kill()
    table.end_turn()
    assert (table.where, project.read(".git/ran"), project.git("status", "--porcelain")) == (
        "done approved",
        "\n",
        "",
    )
    assert project.git("log", "--format=%D", "--decorate-refs=refs/heads") == "fix\nmain"


def test_no_commit_is_offered_in_the_middle_of_a_bisection(table, project):
    at_gate_b(table)
    table.end_turn()
    project.git("bisect", "start")
    table.type("approve and commit")
    assert (table.where, table.run.step().gate.can_commit) == ("ask ship", False)
    assert "a bisection" in table.question


def test_work_that_the_user_has_committed_is_not_committed_again(table, project):
    at_gate_b(table)
    project.commit("Mine")
    table.ask("Approve and commit")
    assert (table.where, project.git("log", "-1", "--format=%s")) == ("done approved", "Mine")


def test_an_earlier_round_that_the_user_staged_does_not_stay_in_the_index(table, project):
    table.start(quick())
    table.spawn()
    table.edit("fix", {"calc.py": BROKEN.replace("-", "*")})
    project.git("add", "calc.py")
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    table.review()
    table.ask("Approve and commit")
    assert project.git("status", "--porcelain") == ""


def test_a_locked_index_does_not_hide_that_the_commit_was_made(table, project):
    at_gate_b(table)
    project.write({".git/index.lock": ""})
    assert "git restore --staged" in str(table.ask("Approve and commit"))
    assert [commit["index_is_behind"] for commit in table.run.state.shipping.commits] == [True]
