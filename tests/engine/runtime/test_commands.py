"""What an agent's command did is seen when it ends, and it is told what it should know."""

import re

import pytest

from agent_team.engine.runtime.tracking import claims
from harness import BROKEN, CALC, FIXED, report
from scenarios import FIX, task
from table import quick

MINE = "one\ntwo\nmine\n"
SCRIPTS = {
    "install.sh": "echo 'left-pad 2' > deps.lock\n",
    "format.sh": "for file in notes.md calc.py; do echo '#' >> $file; done\n",
    "stage.sh": "git add calc.py\n",
    "many.sh": "for n in 1 2 3; do echo $n > $n.txt; done\n",
}
WIDE = {**FIX, "owns": ["calc.py", "ops.py", "notes.md", "gen", "sub"]}


@pytest.fixture
def files():
    ignored = {".gitignore": "data/\ndist/\ngen/\n", "data/users.db": "rows", "dist/app.js": ""}
    return {**CALC, **SCRIPTS, **ignored, "notes.md": "one\ntwo\n", "deps.lock": "left-pad 1\n"}


def at_work(table, *tasks, **more):
    table.start(quick(tasks=list(tasks or [FIX]), **more))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})


def put_back(table, task, told):
    return table.shell(task, re.search("```\n(.*)\n```", told)[1])


def commit(table, message=None):
    assert table.finish("fix", message) is None
    table.review()
    table.ask("Approve and commit")
    return table.project.git("show", "--name-only", "--format=").split()


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_an_installers_lock_file_is_reviewed_and_committed(table, isolation):
    at_work(table, isolation=isolation)
    assert "deps.lock" in table.shell("fix", "sh install.sh")
    assert commit(table, report(mine=["*.lock"])) == ["calc.py", "deps.lock"]
    assert table.whose.beyond_plan == ["deps.lock"]
    assert "deps.lock" in [change["path"] for change in table.run.state.evidence.reviewed["changes"]]


def test_a_formatters_stray_change_is_put_back_to_the_users_uncommitted_edit(table, project):
    project.write({"notes.md": MINE})
    at_work(table)
    table.shell("fix", "sh format.sh")
    table.shell("fix", "git restore notes.md")
    assert (project.read("notes.md"), table.whose.team) == (MINE, ["calc.py"])
    [ref] = table.run.state.tree.put_back
    assert project.in_store("show", f"{ref}:notes.md") == MINE + "#"


def test_a_reviewer_can_put_back_what_it_did_to_the_work(table, project):
    table.start(quick())
    table.build()
    [reviewer] = table.spawn()
    assert "calc.py" in table.shell(reviewer, "sh format.sh")
    table.shell(reviewer, "sed -i '$d' calc.py notes.md")
    table.review(task=reviewer)
    assert (project.read("calc.py"), table.whose.by_readers, table.where) == (FIXED, {}, "ask ship")


def test_what_the_user_saves_during_a_command_can_be_disowned(table, project):
    at_work(table)
    assert "not_mine" in table.shell("fix", "make", meanwhile=lambda: project.write({"notes.md": MINE}))
    assert commit(table, report(not_mine=["notes.md"])) == ["calc.py"]
    assert (table.whose.disowned, project.read("notes.md")) == (["notes.md"], MINE)


def test_a_stray_change_is_told_once_even_if_another_agents_hook_found_it(table):
    at_work(table, FIX, task("docs", owns=["README"]))
    assert "deps.lock" in table.shell("fix", "sh install.sh", meanwhile=lambda: table.shell("docs", "make"))
    assert table.shell("fix", "make") == ""


def test_what_a_background_command_changes_later_is_told_after_the_next(table, project):
    at_work(table)
    assert table.shell("fix", "make watch", run_in_background=True) == ""
    project.write({"deps.lock": "by the watcher\n"})
    assert "deps.lock" in table.shell("fix", "make")


def test_many_files_that_cannot_be_kept_are_put_back_in_parts(table, monkeypatch):
    monkeypatch.setattr(claims, "MOST_NAMED", 2)
    at_work(table, FIX, task("docs", owns=["*.txt"]))
    table.shell("fix", "sh many.sh")
    put_back(table, "fix", table.finish("fix", report(mine=["1.txt", "2.txt", "3.txt"])))
    put_back(table, "fix", table.finish("fix"))
    assert (table.finish("fix"), table.whose.team) == (None, ["calc.py"])


@pytest.mark.parametrize("first", [None, "abort"])
def test_a_command_of_the_leads_that_never_ran_claims_nothing(table, project, first):
    table.start(quick())
    assert table.guard(None, "Bash", command="make") is None  # and the user declines it
    if first:
        table.type(first)
        table.end_turn()
        table.start(quick())
    project.write({"notes.md": MINE})
    table.build()
    assert (table.whose.outside, table.whose.by_readers) == (["notes.md"], {})


def test_git_on_its_own_files_and_scratch_work_are_allowed_and_leave_the_index(table, project):
    project.write({"deps.lock": "staged\n"})
    project.git("add", "deps.lock")
    index = project.git("ls-files", "--stage")
    at_work(table, WIDE)
    for command in (
        "sh stage.sh",
        "git mv calc.py ops.py && mv ops.py calc.py",
        "git rm -q notes.md",
        "git restore notes.md",
        "mkdir $TMPDIR/try && cd $TMPDIR/try && git init -q && echo a > a && git add a",
        "git worktree add -q --detach $TMPDIR/old && git worktree remove $TMPDIR/old",
        "echo a > scratch.txt; rm scratch.txt",
    ):
        assert "Refused" not in table.shell("fix", command)
        assert (table.output.returncode, project.git("ls-files", "--stage")) == (0, index), command
    assert table.whose.team == ["calc.py"]


def test_what_the_user_stages_during_a_command_stays_staged(table, project):
    project.write({"notes.md": MINE})
    at_work(table)
    table.shell("fix", "make", meanwhile=lambda: project.git("add", "notes.md"))
    assert project.git("diff", "--cached", "--name-only") == "notes.md"


@pytest.mark.parametrize(("then", "added"), [("true", ""), ("echo team >> notes.md", "team\n")])
def test_a_restore_spares_the_users_uncommitted_lines(table, project, then, added):
    project.write({"notes.md": MINE})
    at_work(table, WIDE)
    table.edit("fix", {"notes.md": "zero\n" + MINE})
    assert "in again" in table.shell("fix", f"git checkout -- notes.md && {then}")
    assert project.read("notes.md") == MINE + added


def test_only_what_cannot_be_taken_back_is_refused(table, project):
    at_work(table)
    for command in ("uv run twine upload x", "pnpm -r publish", "docker push x", "git tag v1"):
        assert table.guard("fix", "Bash", command=command), command
    assert table.shell("fix", "mkdir gen && touch gen/a.o") == table.shell("fix", "rm -rf dist gen") == ""
    assert not (project / "dist").exists()
    assert table.guard("fix", "Bash", command="rm -rf data") is None  # it has a copy
    table.shell("fix", "rm -rf data")
    assert project.read("data/users.db") == "rows"


@pytest.mark.parametrize(
    ("command", "path"),
    [("mkdir gen; echo x > gen/ops.py", "gen/ops.py"), ("git init -q sub; echo x > sub/a.py", "sub/")],
)
def test_new_source_that_git_does_not_see_is_told_and_kept_for_gate_b(table, command, path):
    at_work(table, WIDE)
    assert path in table.shell("fix", command)
    assert table.finish("fix") is None
    assert table.run.state.tree.hidden == [path]


def test_a_nested_repository_that_is_dissolved_is_work(table):
    at_work(table, WIDE)
    table.shell("fix", "git init -q sub; echo x > sub/a.py")
    table.shell("fix", "rm -rf sub/.git")
    assert (commit(table, report(mine=["sub"])), table.run.state.tree.hidden) == (["calc.py", "sub/a.py"], [])


def test_hidden_source_from_a_generator_is_told_at_the_report(table, project):
    at_work(table, WIDE)
    table.shell("fix", "make", meanwhile=lambda: project.write({"gen/ops.py": ""}))
    assert "git ignores gen/ops.py" in table.finish("fix")
    assert table.finish("fix") is None


def test_under_pause_the_changes_of_the_user_and_the_lead_are_outside(table, project):
    at_work(table, task("fix"))
    table.type("pause")
    project.write({"todo.txt": "mine"})
    assert table.shell(None, "echo asked >> notes.md") == ""
    table.type("resume")
    assert (commit(table), table.whose.outside) == (["calc.py"], ["notes.md", "todo.txt"])


def test_an_edit_of_the_users_that_a_builder_overwrites_is_on_a_ref(table, project):
    at_work(table)
    project.write({"calc.py": BROKEN + "# mine\n"})
    table.edit("fix", {"calc.py": FIXED + "# again\n"})
    assert project.in_store("grep", "mine", *project.in_store("for-each-ref", "--format=%(refname)").split())


def test_a_restore_spares_a_line_of_the_users_that_touches_the_teams(table, project):
    at_work(table, WIDE)
    table.edit("fix", {"notes.md": "one\ntwo\nteam\n"})
    project.write({"notes.md": "one\ntwo\nteam\nmine\n"})
    table.shell("fix", "git restore notes.md")
    assert project.read("notes.md").endswith("mine\n")


def test_a_pull_during_a_lone_builders_command_is_outside(table, project):
    def pull():
        project.write({"notes.md": "pulled\n"})
        project.git("commit", "-m", "Theirs", "notes.md")

    at_work(table, task("fix"))
    table.shell("fix", "sh install.sh", meanwhile=pull)
    table.finish("fix", report(mine=["."]))
    assert (table.whose.team, table.whose.outside) == (["calc.py", "deps.lock"], ["notes.md"])


def test_an_edit_to_a_file_that_git_holds_with_crlf_is_only_the_teams(table, project):
    project.write({"calc.py": BROKEN.replace("\n", "\r\n")})
    project.commit("From Windows")
    project.git("config", "core.autocrlf", "input")
    table.start(quick())
    table.spawn()
    table.edit("fix", {"calc.py": FIXED.replace("\n", "\r\n")})
    assert (commit(table), table.whose.outside) == (["calc.py"], [])
    assert project.git("show", "--numstat", "--format=") == "1\t1\tcalc.py"
