"""Telling the team's changes from the user's, and from what commands leave behind."""

import pytest

from agent_team.engine import ownership
from harness import BROKEN, CALC, FIXED, report
from scenarios import BLOCKING, FIX, SUM, TESTS, plan, task, verdict

LONE = task("fix")
REPORTING = [{**SUM, "check": f"date +%N > report.xml; {TESTS}"}]


@pytest.fixture
def files():
    return {**CALC, ".gitignore": "local.cfg\n", "notes.md": "one\n"}


def changed(table):
    return [change["path"] for change in table.run.state.evidence["changes"]]


def edit(table, name, content):
    """The task's builder writes in its worktree."""
    for path, text in content.items():
        (table.tree(name) / path).write_text(text)


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_a_check_may_rewrite_its_report_from_an_earlier_day(table, isolation):
    table.project.write({"report.xml": "old\n"})
    table.start(plan(criteria=REPORTING, tasks=[LONE], isolation=isolation))
    table.spawn()
    edit(table, "fix", {"calc.py": FIXED, "report.xml": "the builder ran the tests too\n"})
    assert table.finish("fix") is None
    table.review(verdict(ids=["sum"]))
    assert (table.where, changed(table)) == ("ask ship", ["calc.py"])


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_a_generated_file_that_its_owner_edits_is_work(table, isolation):
    table.start(plan(tasks=[LONE], setup="echo a > made.cfg; echo b > other.cfg", isolation=isolation))
    table.spawn()
    edit(table, "fix", {"calc.py": FIXED, "made.cfg": "edited\n"})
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
    table.write_plan(plan(tasks=tasks))
    assert f"Git does not see {path}, so" in table.question
    table.write_plan(plan(tasks=tasks, isolation="worktree"))
    assert [f"Git does not see `{path}`" in fault for fault in table.step["faults"]] == [True]


def test_a_merge_keeps_an_edit_that_git_was_told_to_skip(table):
    table.project.git("update-index", "--skip-worktree", "notes.md")
    table.project.write({"notes.md": "mine\n"})
    table.start(plan(tasks=[LONE], isolation="worktree"))
    table.spawn()
    edit(table, "fix", {"calc.py": FIXED, "notes.md": "theirs\n"})
    table.finish("fix")
    assert {"mine", "theirs"} <= set(table.project.read("notes.md").split())


def test_a_later_round_starts_from_the_merged_work_not_from_a_lost_attempt(table):
    table.start(plan(isolation="worktree"))
    table.spawn()
    table.finish("fix", report("Stuck.", status="blocked"))
    table.ask("Retry")
    table.spawn()
    edit(table, "fix", {"calc.py": FIXED})
    table.finish("fix")
    table.review(verdict(BLOCKING))
    table.spawn()
    assert (table.tree("fix") / "calc.py").read_text() == FIXED


def test_the_commit_leaves_out_what_changed_with_no_builder_at_work(table):
    table.start(plan(tasks=[LONE]))
    table.project.write({"before.txt": "mine"})
    table.build()
    table.project.write({"notes.md": "mine"})
    table.review()
    assert "so not the team's: before.txt, notes.md" in table.question
    assert "void" not in table.question
    table.ask("Approve and commit")
    assert table.project.git("show", "--name-only", "--format=") == "calc.py"


def test_an_edit_before_the_reviewer_starts_is_in_its_diff(table):
    table.start()
    table.build()
    table.project.write({"calc.py": FIXED + "# mine\n"})
    table.review()
    assert table.where == "ask ship"
    assert "Irregular" not in table.question


@pytest.mark.parametrize(("mended", "then"), [(True, "ask ship"), (False, "spawn")])
def test_the_users_unfinished_edit_starts_no_builder_unasked(table, mended, then):
    table.start()
    table.build()
    table.review()
    table.project.write({"calc.py": BROKEN})
    table.end_turn()
    table.end_turn()
    assert "Checks fail since calc.py changed with no builder at work" in table.question
    table.project.write({"calc.py": FIXED} if mended else {})
    table.type("retry")
    table.end_turn()
    assert table.where == then


def test_an_approval_that_a_changing_file_voids_names_the_file(table):
    table.start()
    table.build()
    table.review()
    table.end_turn()
    table.project.write({"server.log": "GET /"})
    assert "server.log changed after the user was shown" in str(table.type("approve"))


def test_a_commit_hook_that_rewrites_the_work_is_reported(table):
    table.project.write({".git/hooks/pre-commit": "#!/bin/sh\necho '#' >> calc.py; git add calc.py\n"})
    (table.project / ".git/hooks/pre-commit").chmod(0o755)
    table.start()
    table.build()
    table.review()
    table.ask("Approve and commit")
    assert "a commit hook changed calc.py" in table.run.state.commit
    assert table.project.git("status", "--porcelain") == ""


def test_nothing_is_committed_into_a_bisection(table):
    table.project.git("bisect", "start")
    table.start()
    table.build()
    table.review()
    table.ask("Approve and commit")
    assert "a bisection is in progress" in table.run.state.commit


def test_a_folder_behind_a_wildcard_covers_what_is_below_it():
    assert ownership.matches("packages/*/src", "packages/a/src/deep/x.ts")
    assert ownership.overlap("packages/*/src", "packages/a/src/x.ts")
    assert not ownership.matches("packages/*", "packages/a/x.ts")
