"""Builders work apart in repositories for which the client's own worktrees will not do."""

import pytest

from harness import FIXED, Project, report, writes
from scenarios import approved, bash, cast, newest, plan, where


def encrypted(project):
    project.git("crypt", "init")
    project.write({".gitattributes": "calc.py filter=git-crypt diff=git-crypt\n"})
    project.git("add", "--renormalize", ".")
    project.commit("Encrypt")
    return project


def in_a_bare_clone(project):
    bare, checkout = project.path.with_name("bare.git"), project.path.with_name("checkout")
    project.git("clone", "--bare", ".", str(bare))
    Project(bare).git("worktree", "add", str(checkout), "main")
    return Project(checkout)


@pytest.mark.thorough
@pytest.mark.parametrize("prepare", [encrypted, in_a_bare_clone])
def test_the_engine_makes_the_worktree(client, model, project, prepare):
    project = prepare(project)
    client.cwd = project.path

    def builder(me):
        tree = newest(project).workspace(me.name).folder
        assert not (yield bash(f"git -C {tree} status")).is_error
        yield from writes({str(tree / "calc.py"): FIXED}, report())(me)

    cast(model, plan(isolation="worktree"), builder=builder)
    approved(client)
    run = newest(project)
    assert (where(client), project.read("calc.py")) == ("ask ship", FIXED)
    assert len(run.state.progress("fix").attempts) == 1
    [change] = run.state.evidence.latest["changes"]
    assert (change["added"], change["removed"]) == (1, 1)
    assert "proven" in (run.folder / "gate.md").read_text()
