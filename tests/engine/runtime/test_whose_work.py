"""Telling the team's changes from the user's, and from what commands leave behind."""

import os

import pytest

from agent_team.engine.core import globs
from harness import BROKEN, CALC, FIXED, Project, report
from scenarios import BLOCKING, FIX, SUM, TESTS, plan, task, verdict
from table import quick

LONE = task("fix")
FORMAT = f"sed -i.bak 's/ *$//' calc.py; rm calc.py.bak; {TESTS}"
REPORTING = [{**SUM, "check": f"date +%N > report.xml; {TESTS}"}]


@pytest.fixture
def files():
    return {**CALC, ".gitignore": "local.cfg\n", "notes.md": "one\n"}


def changed(table):
    return [change["path"] for change in table.run.state.evidence.latest["changes"]]


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_a_check_may_rewrite_its_report_from_an_earlier_day(table, isolation):
    table.project.write({"report.xml": "old\n"})
    table.start(plan(criteria=REPORTING, tasks=[LONE], isolation=isolation))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.shell("fix", "make test", meanwhile=lambda: (table.tree("fix") / "report.xml").write_text("again"))
    assert table.finish("fix") is None
    table.review(verdict(ids=["sum"]))
    assert (table.where, changed(table)) == ("ask ship", ["calc.py"])


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_a_generated_file_that_its_owner_edits_is_work(table, isolation):
    table.start(quick(tasks=[LONE], setup="echo a > made.cfg; echo b > other.cfg", isolation=isolation))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED, "made.cfg": "edited\n"})
    table.finish("fix")
    assert changed(table) == ["calc.py", "made.cfg"]
    assert table.project.read("made.cfg") == "edited\n"


def test_a_pass_from_before_a_builder_is_not_reused(table):
    table.start(plan(criteria=[{**SUM, "check": "! test -e local.cfg"}], tasks=[LONE]))
    assert "failed with exit 1" in table.build({"local.cfg": "broken"})


@pytest.mark.parametrize("path", ["local.cfg", "notes.md", "vendor/lib.py"])
def test_owning_what_git_does_not_see_is_pointed_out(table, path):
    table.project.git("update-index", "--skip-worktree", "notes.md")
    table.project.git("init", "vendor")
    table.type("fix it")
    tasks = [{**FIX, "owns": ["calc.py", "new/file.py", path]}]
    table.write_plan(quick(tasks=tasks))
    assert f"Git does not see {path}, so" in str(table.run.state.plan.warnings)
    table.write_plan(quick(tasks=tasks, isolation="worktree"))
    assert [f"Git does not see `{path}`" in fault for fault in table.step["faults"]] == [True]


def test_a_merge_keeps_an_edit_that_git_was_told_to_skip(table):
    table.project.git("update-index", "--skip-worktree", "notes.md")
    table.project.write({"notes.md": "mine\n"})
    table.start(quick(tasks=[LONE], isolation="worktree"))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED, "notes.md": "theirs\n"})
    table.finish("fix")
    assert {"mine", "theirs"} <= set(table.project.read("notes.md").split())


def test_a_later_round_starts_from_the_merged_work_not_from_a_lost_attempt(table):
    table.start(quick(isolation="worktree"))
    table.spawn()
    table.finish("fix", report("Stuck.", status="blocked"))
    table.ask("Retry")
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    table.review(verdict(BLOCKING))
    table.spawn()
    assert (table.tree("fix") / "calc.py").read_text() == FIXED


def test_the_commit_leaves_out_what_changed_with_no_builder_at_work(table):
    table.start(quick(tasks=[LONE]))
    table.project.write({"before.txt": "mine"})
    table.build()
    table.project.write({"notes.md": "mine"})
    table.review()
    assert table.whose.outside == ["before.txt", "notes.md"]
    assert [worker.status for worker in table.run.state.workers()] == ["done", "done"]
    table.ask("Approve and commit")
    assert table.project.git("show", "--name-only", "--format=") == "calc.py"


def test_an_edit_before_the_reviewer_starts_is_reviewed(table):
    table.start(quick())
    table.build()
    table.project.write({"calc.py": FIXED + "# mine\n"})
    table.review()
    assert "mine" in (table.run.folder / table.run.state.evidence.reviewed["diff"]).read_text()


@pytest.mark.parametrize(("mended", "then"), [(True, "ask ship"), (False, "spawn")])
def test_the_users_unfinished_edit_starts_no_builder_unasked(table, mended, then):
    table.start(quick())
    table.build()
    table.review()
    table.project.write({"calc.py": BROKEN})
    table.end_turn()
    table.end_turn()
    assert (table.run.step().gate.topic, table.run.state.tree.disturbed) == ("changed", ["calc.py"])
    table.project.write({"calc.py": FIXED} if mended else {})
    table.type("retry")
    table.end_turn()
    assert table.where == then


@pytest.mark.parametrize(("path", "then"), [("server.log", "done approved"), ("calc.py", "ask ship")])
def test_only_a_change_to_the_teams_files_voids_an_approval(table, path, then):
    table.start(quick())
    table.build()
    table.review()
    table.end_turn()
    table.project.write({path: FIXED + "# mine\n"})
    said = str(table.type("approve"))
    assert (table.where, f"{path} changed after the user was shown" in said) == (then, then == "ask ship")


def test_a_folder_behind_a_wildcard_covers_what_is_below_it():
    assert globs.matches("packages/*/src", "packages/a/src/deep/x.ts")
    assert globs.overlap("packages/*/src", "packages/a/src/x.ts")
    assert not globs.matches("packages/*", "packages/a/x.ts")


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_untracked_source_that_a_formatter_touches_stays_work(table, isolation):
    table.project.git("rm", "--cached", "calc.py")
    table.project.git("commit", "-m", "calc.py is not added yet")
    table.project.write({"calc.py": BROKEN + "# x \n"})
    table.start(plan(criteria=[{**SUM, "check": FORMAT}], tasks=[LONE], isolation=isolation))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED + "# yy \n"})
    assert table.finish("fix") is None
    assert changed(table) == ["calc.py"]


def test_a_merge_keeps_the_users_edit_to_a_generated_file(table):
    table.start(quick(tasks=[LONE], setup="test -e made.cfg || echo a > made.cfg", isolation="worktree"))
    table.spawn()
    table.project.write({"made.cfg": "a\nmine\n"})
    table.edit("fix", {"calc.py": FIXED})
    table.edit("fix", {"made.cfg": "theirs\na\n"})
    table.finish("fix")
    assert "mine" in table.project.read("made.cfg")


def test_a_check_that_deletes_the_users_untracked_file_is_shown(table):
    table.project.write({"out/notes.txt": "mine\n"})
    table.start(plan(criteria=[{**SUM, "check": f"rm -rf out; {TESTS}"}]))
    table.build()
    table.review(verdict(ids=["sum"]))
    assert table.whose.outside == ["out/notes.txt"]


def test_an_amendment_may_drop_a_repository_that_has_leftovers(table):
    Project.create(table.project.path.parent / "api", {"a.txt": "a\n"})
    criteria = [{**SUM, "check": f"date > ../api/out.log; {TESTS}", "regression": True}]
    table.start(plan(criteria=criteria, repositories=["../api"]))
    assert table.where == "ask escalation"
    table.ask("revise: leave the api out")
    table.write_plan(quick())
    table.ask("Approve")
    assert table.build() is None


def test_a_merge_may_turn_a_link_into_a_folder(table):
    table.project.write({"shared/x.py": "x = 1\n"})
    os.symlink("shared", table.project / "lib")
    table.project.commit("link")
    table.start(quick(tasks=[LONE], isolation="worktree"))
    table.spawn()
    table.shell("fix", "rm lib")
    table.edit("fix", {"lib/x.py": "x = 2\n", "calc.py": FIXED})
    table.finish("fix")
    assert (table.project.read("lib/x.py"), table.project.read("shared/x.py")) == ("x = 2\n", "x = 1\n")


def test_a_leftover_link_is_not_claimed_when_its_target_changes(table):
    table.start(quick(tasks=[LONE], setup="ln -sf $PWD/calc.py link.py"))
    table.build()
    assert table.whose.team == ["calc.py"]


def test_a_report_written_only_on_success_is_not_unstable(table):
    table.project.write({"report.xml": "old\n"})
    table.start(plan(criteria=[{**SUM, "check": f"{TESTS} && date +%N > report.xml"}], tasks=[LONE]))
    assert table.build() is None


def test_a_file_of_the_reviewed_branch_is_never_a_leftover(table):
    project = table.project
    project.git("checkout", "-b", "pr")
    project.write({"new.txt": "bad\n"})
    project.commit("pr")
    project.git("checkout", "main")
    check = "sed -i s/bad/good/ new.txt; grep good new.txt"
    table.start(
        plan(
            pattern="review",
            criteria=[{**SUM, "check": check}],
            tasks=[task("c", "critic")],
            target={"base": "main", "head": "pr"},
        )
    )
    table.spawn()
    assert table.run.state.tree.places["."].tracked == {"new.txt"}


def test_an_amendment_that_drops_a_finished_task_still_commits_its_work(table):
    docs = task("docs", owns=["README.md"])
    table.start(plan(pattern="custom", tasks=[FIX, docs]))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.edit("docs", {"README.md": "x\n"})
    table.finish("fix")
    table.finish("docs")
    table.write_plan(plan(pattern="custom", tasks=[FIX]))
    table.ask("Approve")
    table.ask("Approve and commit")
    assert "README.md" in table.project.git("show", "--name-only", "--format=")


def test_an_edit_to_a_generated_file_survives_a_crash(table):
    table.start(quick(tasks=[LONE], setup="test -e made.cfg || echo a > made.cfg", isolation="worktree"))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.edit("fix", {"made.cfg": "edited\n"})
    table.session = "new"
    table.type("resume")
    table.ask("Approve")
    table.spawn()
    assert (table.tree("fix") / "calc.py").read_text() == FIXED
    assert (table.tree("fix") / "made.cfg").read_text() == "edited\n"


def test_a_merged_file_that_git_skips_is_shown(table):
    table.project.write({"notes.md": "one\n"})
    table.project.commit("notes")
    table.project.git("update-index", "--skip-worktree", "notes.md")
    table.start(quick(tasks=[LONE], isolation="worktree"))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.edit("fix", {"notes.md": "theirs\n"})
    table.finish("fix")
    table.review()
    assert table.project.read("notes.md") == "theirs\n"
    assert table.whose.team == ["calc.py", "notes.md"]


def test_a_builder_may_turn_a_file_into_a_folder(table):
    table.project.write({"config": "a\n"})
    table.project.commit("config")
    table.start(quick(tasks=[LONE]))
    table.spawn()
    table.shell("fix", "rm config")
    table.edit("fix", {"config/a.txt": "a\n", "calc.py": FIXED})
    table.finish("fix")
    assert changed(table) == ["calc.py", "config", "config/a.txt"]


def test_a_change_to_gitignore_neither_adds_nor_removes_the_users_files(table):
    table.project.write(
        {".gitignore": "local.cfg\nlib/\n", "local.cfg": "secret", "lib/old": "", "todo.txt": ""}
    )
    table.start(quick(tasks=[LONE]))
    table.build({"calc.py": FIXED, ".gitignore": "*.txt\n", "lib/new.py": ""})
    assert changed(table) == [".gitignore", "calc.py", "lib/new.py"]


def test_the_users_edit_to_a_generated_file_between_rounds_is_not_committed(table):
    table.start(quick(tasks=[LONE], setup="echo a > made.cfg"))
    table.build()
    table.review()
    table.project.write({"made.cfg": "my password"})
    table.ask("revise: add a comment")
    table.build({"calc.py": FIXED + "# again\n"})
    table.review()
    table.ask("Approve and commit")
    assert table.project.git("show", "--name-only", "--format=") == "calc.py"


@pytest.mark.parametrize(
    ("isolation", "answer"), [("shared", "Retry"), ("shared", "Waive"), ("worktree", "Retry")]
)
def test_what_the_user_changes_for_a_blocked_builder_is_not_committed(table, isolation, answer):
    table.start(quick(tasks=[LONE], setup="test -e made.cfg || echo a > made.cfg", isolation=isolation))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED, "made.cfg": "edited\n"})
    table.finish("fix", report("I have no token.", status="blocked"))
    table.end_turn()
    table.project.write({"token.txt": "mine"})
    table.ask(answer)
    if answer == "Retry":
        table.build({})
    table.review()
    assert table.whose.outside == ["token.txt"]
    table.ask("Approve and commit")
    assert table.project.git("show", "--name-only", "--format=").split() == ["calc.py", "made.cfg"]


def test_what_a_waived_builder_left_in_its_worktree_is_committed(table):
    table.start(quick(isolation="worktree"))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix", report("I have no token.", status="blocked"))
    table.ask("Waive")
    table.review()
    table.ask("Approve and commit")
    assert table.project.git("show", "--name-only", "--format=") == "calc.py"
