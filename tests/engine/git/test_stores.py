"""Snapshots hold the user's secrets, so they stay out of the user's own objects and refs."""

import subprocess

import pytest

from agent_team.cli import main
from harness import BROKEN, CALC, FIXED
from table import quick

SECRET = "hunter2-hunter2"


@pytest.fixture
def files():
    return {**CALC, ".gitignore": ".env\n"}


def all_objects(repository):
    listing = ["git", "-C", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(listing).decode(errors="replace")


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_secrets_enter_no_repository_and_leave_with_cleanup(table, project, monkeypatch, isolation):
    project.write({"credentials.json": SECRET, ".env": f"KEY={SECRET}"})
    table.start(quick(isolation=isolation))
    table.build()
    assert (table.tree("fix") / "credentials.json").read_text() == SECRET
    table.review()
    table.ask("Approve and commit")
    table.end_turn()
    assert project.git("show", "HEAD:calc.py") == FIXED.rstrip()
    assert SECRET not in all_objects(project.path)
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    project.git("fsck", "--strict")
    assert SECRET in all_objects(*project.stores)

    monkeypatch.chdir(project.path)
    assert main(["undo"]) == main(["cleanup", "--yes", "--older-than", "0"]) == 0
    [what_undo_took_back] = map(all_objects, project.stores)
    assert (FIXED in what_undo_took_back, SECRET in what_undo_took_back) == (True, False)


def test_a_snapshot_outlasts_the_staged_version_that_it_shares(table, project, monkeypatch, capsys):
    project.write({"calc.py": f"{BROKEN}# staged\n"})
    project.git("add", "calc.py")
    table.start(quick())
    table.build({"calc.py": f"{FIXED}# staged\n"})
    table.type("abort")
    table.end_turn()
    project.git("reset", "--quiet")
    project.git("gc", "--quiet", "--prune=now")
    monkeypatch.chdir(project.path)
    assert main(["undo"]) == 0
    assert project.read("calc.py") == f"{BROKEN}# staged\n"

    way_back = capsys.readouterr().out.partition("To get a file back: ")[2].splitlines()[0]
    subprocess.run(way_back.replace("FILE", "calc.py"), shell=True, check=True)
    assert project.read("calc.py") == f"{FIXED}# staged\n"


def test_a_diff_is_converted_as_by_git_show_and_caches_nothing(table, project):
    project.write({".gitattributes": "*.bin diff=text\n", "a.bin": "\0one\n"})
    project.commit("Add a binary file")
    project.git("config", "diff.text.textconv", "tr -d '\\0' <")
    project.git("config", "diff.text.cachetextconv", "true")
    table.type("fix it")
    space = table.run.workspace().replace(labels=["."])
    before = space.snapshot()
    project.write({"a.bin": "\0two\nthree\n"})
    after = space.snapshot()
    assert b"-one\n+two\n+three\n" in space.diff(before, after)
    assert space.changes(before, after) == [{"path": "a.bin", "status": "M", "added": 2, "removed": 1}]
    assert project.git("for-each-ref", "refs/notes") == ""
