"""Approve and commit, in each state that a repository can be in."""

import pytest

from harness import FIXED
from table import quick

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


@pytest.mark.parametrize("shape", [on_main, detached, no_commit])
def test_a_hook_that_refuses_leaves_the_user_where_they_were(table, project, shape):
    shape(project)
    project.write({".git/hooks/pre-commit": "#!/bin/sh\necho no tabs, please; exit 1\n"})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    before = heads(project), project.read(".git/HEAD"), project.git("ls-files", "--stage")
    at_gate_b(table, branch="z/fix")
    table.ask("Approve and commit")
    assert (heads(project), project.read(".git/HEAD"), project.git("ls-files", "--stage")) == before
    assert table.run.state.commit.startswith("Nothing was committed")
    assert ("no tabs, please" in table.run.state.commit, project.read("calc.py")) == (True, FIXED)


def test_a_failed_signature_names_its_fix(table, project):
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    at_gate_b(table)
    table.ask("Approve and commit")
    assert "mend your signing key" in table.run.state.commit


def test_a_locked_index_does_not_hide_that_the_commit_was_made(table, project):
    at_gate_b(table)
    project.write({".git/index.lock": ""})
    table.ask("Approve and commit")
    assert table.run.state.commit.startswith("Committed 1 file")
    assert "git restore --staged" in table.run.state.commit
