"""Repositories as they really are."""

import pytest

from harness import BROKEN, CALC, FIXED, Project, report
from scenarios import FIX, SUM, plan, task, verdict
from table import quick
from variants import thorough

ALL = {"id": "fix", "role": "builder", "objective": "Fix it."}


def move(table, monkeypatch, path):
    table.project = Project(path)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(path))


def no_commit(project, tmp_path):
    project.git("update-ref", "-d", "HEAD")
    (project / ".git/index").unlink()
    return project.path


def detached(project, tmp_path):
    project.git("checkout", "--detach")
    return project.path


def subfolder(project, tmp_path):
    project.write({f"my päckage/{name}": content for name, content in CALC.items()})
    project.commit("Move")
    return project / "my päckage"


def linked(project, tmp_path):
    project.git("worktree", "add", str(tmp_path / "linked"))
    return tmp_path / "linked"


def in_conflict(project, tmp_path):
    blob = project.git("hash-object", "-w", "calc.py")
    project.write({"torn.txt": "<<<<<<<"})
    shell = f"!printf '100644 {blob} 2\\ttorn.txt\\n100644 {blob} 3\\ttorn.txt\\n' | git update-index --index-info"
    project.git("-c", f"alias.tear={shell}", "tear")
    return project.path


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
@pytest.mark.parametrize("shape", [no_commit, thorough(detached), subfolder, linked, in_conflict])
def test_a_build_works_in(table, monkeypatch, tmp_path, shape, isolation):
    move(table, monkeypatch, shape(table.project, tmp_path))
    index = table.project.git("ls-files", "--stage")
    table.start(quick(isolation=isolation))
    table.spawn()
    folder = table.tree("fix")
    assert table.guard("fix", "Write", file_path=str(folder / "test_calc.py"))
    table.edit("fix", {"calc.py": FIXED})
    assert table.finish("fix") is None
    table.review()
    assert table.run.state.evidence.latest["changes"] == [
        {"path": "calc.py", "status": "M", "added": 1, "removed": 1}
    ]
    assert (table.whose.team, table.whose.outside, table.run.state.refusals) == (["calc.py"], [], 1)
    table.ask("Approve")
    assert (table.project.read("calc.py"), table.project.git("ls-files", "--stage")) == (FIXED, index)


def test_odd_names_and_binary_and_huge_files(table):
    table.start(quick(tasks=[ALL]))
    odd = {
        "a b/ünï*.txt": "x",
        ":(top)-n\nl": "x",
        "logo.png": b"\0\xff" * 100,
        "huge.txt": "line\n" * 600_000,
    }
    table.build({"calc.py": FIXED, **odd})
    table.review()
    diff = (table.run.folder / table.run.state.evidence.latest["diff"]).read_bytes()
    assert len(diff) < 2_001_000
    assert b"The diff is cut at 2 MB" in diff
    table.ask("Approve and commit")
    assert table.project.git("status", "--porcelain") == ""


def test_an_edit_inside_a_submodule_is_seen(table, tmp_path):
    library = Project.create(tmp_path / "library", CALC)
    table.project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    table.project.commit("Add the library")
    table.start(plan(criteria=[{**SUM, "check": "grep -q + lib/calc.py"}], tasks=[{**FIX, "owns": ["lib"]}]))
    table.build({"lib/calc.py": FIXED})
    table.review(verdict(ids=["sum"]))
    assert table.whose.team == ["lib/calc.py"]
    table.end_turn()
    table.project.write({"lib/calc.py": BROKEN})
    table.type("approve")
    assert table.run.state.outcome == ""


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_a_further_repository_has_its_own_snapshots_ownership_and_commit(table, tmp_path, isolation):
    api = Project.create(tmp_path / "api", CALC)
    tasks = [{**FIX, "owns": ["calc.py", "../api/calc.py"]}]
    table.start(quick(repositories=["../api"], isolation=isolation, tasks=tasks))
    table.spawn()
    space = table.run.workspace("fix-1" if isolation == "worktree" else "")
    assert "do not own ../api/test_calc.py" in table.guard(
        "fix", "Edit", file_path=str(space.top("../api") / "test_calc.py")
    )
    for label in (".", "../api"):
        table.edit("fix", {str(space.top(label) / "calc.py"): FIXED})
    table.finish("fix")
    table.review()
    table.ask("Approve and commit")
    assert api.git("show", "HEAD:calc.py") == table.project.git("show", "HEAD:calc.py") == FIXED.rstrip()


def test_a_commit_that_would_take_the_users_work_is_not_made(table):
    table.project.write({"calc.py": "def add(a, b):\n    return a * b\n"})
    table.start(quick())
    table.build()
    table.review()
    table.end_turn()
    table.type("approve and commit")
    assert (table.where, table.run.step().gate.can_commit) == ("ask ship", False)
    assert "include: <path>" in table.question
    assert (table.project.git("rev-list", "--count", "HEAD"), table.project.read("calc.py")) == ("1", FIXED)


def test_a_replacement_takes_over_the_worktree_of_a_lost_builder(table):
    table.start(quick(isolation="worktree"))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.hook("session-start", source="resume")
    table.spawn()
    assert table.finish("fix") is None
    assert table.project.read("calc.py") == FIXED


def test_in_its_own_worktree_a_builder_answers_for_what_it_does_not_own(table):
    table.start(quick(isolation="worktree"))
    table.spawn()
    table.edit("fix", {"test_calc.py": "import unittest\n"})
    assert "You changed test_calc.py, which you do not own" in table.finish("fix")


def test_a_migration_sends_a_pilot_batch_first(table):
    table.project.write({f"old/{name}.js": "" for name in "abcde"})
    migrate = task("move", files="old/*.js", batch=2, owns=["{stem}.ts"], check="! ls {files}")
    table.start(plan(pattern="slices", criteria=[{**SUM, "check": "true"}], tasks=[migrate]))
    assert table.spawn() == ["move.1"]
    assert table.guard("move.1", "Bash", command="mv old/a.js old/a.ts") is None
    assert table.guard("move.1", "Bash", command="mv old/c.js old/c.ts")
    assert "! ls old/a.js old/b.js" in table.finish("move.1")
    table.shell("move.1", "rm old/a.js old/b.js")
    table.finish("move.1", report("Watch for default exports."))
    assert table.spawn() == ["move.2", "move.3"]
    assert "Watch for default exports." in table.run.brief_file("move.3", 1).read_text()


def test_a_partial_clone_needs_no_object_that_it_lacks(table, monkeypatch, tmp_path):
    table.project.write({"far/away.txt": "not fetched"})
    table.project.commit("Far")
    table.project.git("config", "uploadpack.allowFilter", "true")
    table.project.git(
        "clone", "--filter=blob:none", "--sparse", table.project.path.as_uri(), str(tmp_path / "part")
    )
    move(table, monkeypatch, tmp_path / "part")
    table.project.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    table.start(quick())
    table.build()
    table.review()
    assert (table.where, table.whose.team, table.whose.outside) == ("ask ship", ["calc.py"], [])


def test_a_merge_in_progress_is_named_at_gate_a_and_stops_no_worktree(table, project):
    project.git("checkout", "-b", "other")
    project.write({"other.txt": ""})
    project.commit("Other")
    project.git("checkout", "main")
    project.git("merge", "--no-ff", "--no-commit", "other")
    table.start(quick(isolation="worktree"))
    assert "A merge is in progress" in str(table.run.state.plan.warnings)
    table.build()
    table.review()
    table.end_turn()
    table.type("approve and commit")
    assert (table.where, "a merge is in progress" in table.question) == ("ask ship", True)
    assert project.git("status", "--porcelain") == " M calc.py\nA  other.txt"


def test_strict_line_endings_stop_nothing(table, project):
    project.git("config", "core.autocrlf", "input")
    project.git("config", "core.safecrlf", "true")
    project.write({"notes.txt": "mine\r\n"})
    table.start(quick(isolation="worktree"))
    table.build({"calc.py": FIXED.replace("\n", "\r\n")})
    table.review()
    table.ask("Approve and commit")
    assert project.git("show", "--name-only", "--format=") == "calc.py"


def test_a_huge_untracked_file_is_named_and_never_copied(table, project):
    with (project / "dump.bin").open("wb") as file:
        file.truncate(500_000_000)
    table.start(quick(tasks=[ALL]))
    assert "dump.bin" in str(table.run.state.plan.warnings)
    table.spawn()
    assert "model.bin" in table.shell("fix", "dd if=/dev/null of=model.bin bs=1 seek=500000000")
    sizes = project.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split()
    assert (max(map(int, sizes)) < 1000, table.run.state.tree.hidden) == (True, ["model.bin"])


@pytest.mark.parametrize("listed", [False, True])
def test_a_worktree_gets_the_ignored_files_that_worktreeinclude_names(table, project, listed):
    project.write({".gitignore": ".env\n", ".env": "KEY=1", ".worktreeinclude": ".env\n" * listed})
    table.start(quick(isolation="worktree"))
    assert (
        ".env. List what the checks need in .worktreeinclude" in str(table.run.state.plan.warnings)
    ) != listed
    table.spawn()
    assert (table.tree("fix") / ".env").exists() == listed


def test_a_repository_that_git_does_not_trust_gets_gits_own_fix(table, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert f"git config --global --add safe.directory {table.project.path}" in table.type("fix it")["reason"]
