import shutil
import subprocess

import pytest

from harness import BROKEN, CALC, FIXED, Project, report
from scenarios import FIX, task
from table import quick
from views.support import as_if_cloned, finish

ANYTHING = quick(tasks=[task("fix")])
WIDE = task("fix", owns=["calc.py", "../other/calc.py"])
MINE = FIXED + "# mine\n"


def abort_in_mid_work(table, files):
    table.start(ANYTHING)
    table.spawn()
    table.edit("fix", files)
    table.type("abort")
    table.end_turn()


def test_it_goes_back_to_the_users_uncommitted_work_and_keeps_what_it_removes(table, cli, project):
    project.write({"notes": "staged"})
    project.git("add", "notes")
    project.write({"calc.py": BROKEN + "# unstaged\n", "old é.bin": b"\0\1"})
    before, index = project.git("status", "--porcelain"), project.git("ls-files", "--stage")
    table.start(ANYTHING)
    table.spawn()
    table.edit("fix", {"calc.py": FIXED, "new/ops.py": "PLUS = 1\n"})
    table.shell("fix", "rm 'old é.bin'")
    table.finish("fix")
    table.review()
    table.ask("Approve")
    project.write({"later": "mine"})

    assert "To restore:\n  calc.py\n  old é.bin\nTo remove:\n  new/ops.py" in cli("undo", "--dry-run").out
    assert project.read("calc.py") == FIXED
    said = cli("undo").out
    assert "covers files only" in said
    (project / "later").unlink()
    assert project.read("calc.py") == BROKEN + "# unstaged\n"
    assert (project.git("status", "--porcelain"), project.git("ls-files", "--stage")) == (before, index)
    assert "nothing to undo" in cli("undo").out

    project.git("gc", "--quiet", "--prune=now")
    way_back = said.partition("To get a file back: ")[2].splitlines()[0]
    subprocess.run(way_back.replace("FILE", "new/ops.py"), shell=True, check=True)
    assert project.read("new/ops.py") == "PLUS = 1\n"


def test_it_refuses_where_the_user_has_edited_since(table, cli, project):
    finish(table, {"calc.py": FIXED, "ops.py": ""}, ANYTHING)
    project.write({"calc.py": MINE})
    refused = cli("undo", "--json")
    assert (refused.code, refused.json["done"], refused.json["edited"]) == (1, False, ["calc.py"])
    assert (project / "ops.py").exists()
    assert cli("undo", "--skip-edited").code == 0
    assert (project.read("calc.py"), (project / "ops.py").exists()) == (MINE, False)


@pytest.mark.parametrize("answer", ["Approve", "Revise"])
def test_an_edit_at_gate_b_is_the_users(table, cli, project, answer):
    table.start(ANYTHING)
    table.build()
    table.review()
    project.write({"calc.py": MINE})
    table.end_turn()
    table.ask(answer)
    if answer == "Revise":
        table.build({"calc.py": MINE + "# the team's\n"})
        table.review()
        table.ask("Approve")
    assert table.where == "done approved"
    assert cli("undo", "--json").json["edited"] == ["calc.py"]


def test_an_edit_while_a_builder_is_blocked_is_the_users(table, cli, project):
    table.start(ANYTHING)
    table.spawn()
    table.finish("fix", report(status="blocked"))
    project.write({"settings.ini": "what the builder asked for"})
    table.ask("Retry")
    table.build()
    table.type("abort")
    assert cli("undo", "--json").json["unowned"] == ["settings.ini"]
    assert (project.read("calc.py"), (project / "settings.ini").exists()) == (BROKEN, True)


def test_a_further_repository_is_undone_too(table, cli, project, tmp_path):
    other = Project.create(tmp_path / "other")
    finish(
        table, {"calc.py": FIXED, "../other/calc.py": FIXED}, quick(repositories=["../other"], tasks=[WIDE])
    )
    assert list(cli("undo", "--json").json["refs"]) == [".", "../other"]
    assert project.read("calc.py") == other.read("calc.py") == BROKEN


def test_what_no_task_owned_stays(table, cli, project):
    table.start(quick())
    table.build()
    project.write({"notes": "written by the user meanwhile"})
    table.review()
    table.ask("Approve")
    assert cli("undo", "--json").json["unowned"] == ["notes"]
    assert (project.read("calc.py"), (project / "notes").exists()) == (BROKEN, True)


def test_a_run_aborted_in_mid_work_is_undone(table, cli, project):
    abort_in_mid_work(table, {"calc.py": "half", "ops.py": "half"})
    project.write({"ops.py": "mine now"})
    assert cli("undo", "--json").json["edited"] == ["ops.py"]
    cli("undo", "--skip-edited")
    assert (project.read("calc.py"), project.read("ops.py")) == (BROKEN, "mine now")


def test_work_that_never_reached_the_project_leaves_nothing_to_undo(table, cli, project):
    table.start(quick(isolation="worktree"))
    table.build(message=report(status="blocked"))
    project.write({"calc.py": MINE})
    table.type("abort")
    assert "nothing to undo" in cli("undo").out
    assert project.read("calc.py") == MINE


def test_merged_work_is_undone_and_its_commit_stays(table, cli, project):
    table.start(quick(isolation="worktree"))
    table.build()
    table.review()
    table.ask("Approve and commit")
    head = project.git("rev-parse", "HEAD")
    assert head[:7] in cli("undo").out
    assert (project.read("calc.py"), project.git("rev-parse", "HEAD")) == (BROKEN, head)


@pytest.mark.parametrize("files", [{**CALC, ".gitignore": ".env\n*.log\n", ".env": "KEY", "data": "a file"}])
def test_ignored_files_of_the_users_are_never_removed(table, cli, project):
    table.start(ANYTHING)
    table.spawn()
    table.shell("fix", "rm data")
    table.edit("fix", {"calc.py": FIXED, ".gitignore": "*.log\n"})
    table.finish("fix")
    table.type("abort")
    project.write({"data/mine.log": "in the way"})
    assert cli("undo", "--skip-edited", "--json").json["edited"] == ["data"]
    assert (project.read(".env"), project.read("data/mine.log")) == ("KEY", "in the way")
    assert project.read("calc.py") == BROKEN


def test_it_refuses_an_open_run_a_cloned_one_and_a_lost_base(table, cli, project):
    project.write({"notes": "so that the base is no commit's tree"})
    table.start(quick(tasks=[FIX]))
    table.build()
    assert "Type `/agent-team abort` first" in cli("undo").err
    table.type("abort")
    shutil.rmtree(*project.stores)
    assert "base is gone" in cli("undo").err
    as_if_cloned(table)
    assert "cannot be trusted" in cli("undo").err
    assert project.read("calc.py") == FIXED


def test_with_json_an_error_is_json_too(table, cli):
    table.start(quick())
    assert "is still open" in cli("undo", "--json").json["error"]
