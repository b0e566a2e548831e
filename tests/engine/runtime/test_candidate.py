"""What is checked is what is committed, whoever else changes the files."""

import contextlib
import random
import subprocess
from pathlib import Path

import pytest

from agent_team.engine import git
from agent_team.engine.store.ledger import Ledger
from harness import BROKEN, CALC, FIXED, Project, report
from scenarios import API, SUM, plan, task, verdict
from table import QUICK, quick, seeds
from variants import thorough
from views.support import cli

__all__ = ["cli"]

LINES = "".join(f"line {n}\n" for n in range(12))
GENERATE = "echo 'PLUS = 1' > ops.py\n"
LONE = task("fix")


@pytest.fixture
def files():
    return {**CALC, "a.txt": LINES, "b.txt": LINES, "generate.sh": GENERATE, "docs/index.md": "Docs\n"}


def checked_by(command, **more):
    return plan(criteria=[{**SUM, "check": command}, API], **more)


def committed(project):
    return project.git("show", "--name-only", "--format=").split()


def passes_in_a_clone(project, command, folder):
    project.git("clone", "--quiet", ".", str(folder))
    return subprocess.run(["sh", "-c", command], cwd=folder).returncode == 0


def append(file, line):
    with file.open("a") as opened:
        opened.write(line)


def test_a_formatter_hooks_text_is_checked_committed_and_undone(table, project, cli):
    table.start(checked_by(f"{QUICK} && ! grep -q ' $' calc.py"))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED.replace("b\n", "b  \n")})
    project.write({"calc.py": FIXED})
    assert table.finish("fix") is None
    table.review()
    tree = cli("status", "--json").json["tree"]
    table.ask("Approve and commit")
    assert (project.git("rev-parse", "HEAD^{tree}"), project.git("status", "--porcelain")) == (tree, "")
    assert cli("undo").code == 0
    assert project.read("calc.py") == BROKEN


def test_the_users_own_fix_is_committed_after_retry(table, project):
    table.start(quick())
    table.build({"calc.py": BROKEN.replace("-", "*")})
    while table.finish("fix"):
        pass
    project.write({"calc.py": FIXED})
    table.ask("Retry")
    table.build({})
    table.review()
    table.ask("Approve and commit")
    assert project.git("show", "HEAD:calc.py") == FIXED.rstrip()


def test_a_claimed_file_that_the_user_adds_to_is_committed_and_their_line_outlasts_undo(table, project, cli):
    table.start(quick())
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    assert "`mine`" in table.shell("fix", "sh generate.sh")
    assert table.finish("fix", report(mine=["*.py"])) is None
    table.review()
    append(project / "ops.py", "# mine\n")
    table.end_turn()
    assert table.run.state.evidence.latest["unreviewed"] == ["ops.py"]
    table.ask("Approve and commit")
    assert project.git("show", "HEAD:ops.py") == "PLUS = 1\n# mine"
    cli("undo", "--skip-edited")
    assert "# mine" in project.read("ops.py")


def test_a_check_that_needs_the_users_file_is_not_green_until_it_is_included(table, project, cli, tmp_path):
    check = f"{QUICK} && test -e helpers.py"
    project.write({"helpers.py": "", "secret.json": "{}", "a.txt": "mine\n", "z.txt": ""})
    table.start(checked_by(check))
    table.build()
    table.review()
    table.end_turn()
    assert (table.run.state.evidence.latest["needs"], cli("status", "--exit-code").code) == (
        ["helpers.py"],
        1,
    )
    assert "helpers.py" in table.question
    table.type("include: helpers.py")
    assert cli("status", "--exit-code").code == 0
    table.type("approve and commit")
    assert committed(project) == ["calc.py", "helpers.py"]
    assert passes_in_a_clone(project, check, tmp_path / "clone")
    cli("undo")
    assert (project / "helpers.py").exists()


def test_a_check_that_passes_in_no_copy_blames_none_of_the_users_files_and_is_named(table, project):
    check = f"{QUICK} && test -e .git/only-here"
    project.write({"notes.md": "mine\n", ".git/only-here": ""})
    table.start(checked_by(check))
    table.build()
    table.review()
    table.end_turn()
    latest = table.run.state.evidence.latest
    assert (latest["needs"], latest["not_tried_alone"]) == ([], [check])
    assert "other uncommitted files" in table.question


def test_a_file_that_set_up_generates_is_not_the_users(table, project, cli):
    project.write({"notes.md": "mine\n"})
    table.start(checked_by(f"{QUICK} && test -e ops.py", setup="sh generate.sh"))
    table.build()
    table.review()
    assert cli("status", "--exit-code").code == 0


def test_an_excluded_file_stays_on_disk_and_out_of_the_commit(table, project):
    table.start(quick(tasks=[LONE]))
    table.build({"calc.py": FIXED, "docs/new.md": "New\n"})
    table.review()
    assert "nothing.md" in str(table.type("exclude: nothing.md"))
    table.type("exclude: docs")
    table.type("approve and commit")
    assert (committed(project), project.git("status", "--porcelain")) == (["calc.py"], "?? docs/new.md")


def test_the_users_edit_during_a_later_round_does_not_end_an_exclusion(table, project):
    table.start(quick(tasks=[LONE]))
    table.build({"calc.py": FIXED, "docs/new.md": "New\n"})
    table.review()
    table.type("exclude: docs")
    table.type("revise: add a comment")
    table.spawn()
    project.write({"docs/new.md": "My own notes\n"})
    table.edit("fix", {"calc.py": FIXED + "# Sums.\n"})
    table.finish("fix")
    assert table.whose.team == ["calc.py"]


@pytest.mark.parametrize("owns", [[], ["calc.py", "docs"], thorough(["calc.py", "docs/**"])])
@pytest.mark.parametrize("disowned", [[], ["docs"]])
def test_what_the_user_saves_during_a_command_is_left_alone(table, project, cli, owns, disowned):
    saved = {"docs/draft.md": "mine\n", "docs/credentials.json": "{}"}
    table.start(quick(tasks=[task("fix", owns=owns)]))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    told = table.shell("fix", "make test", meanwhile=lambda: project.write(saved))
    assert "docs/draft.md" in told and "rm " not in told
    if not disowned:
        assert "docs/draft.md" in table.finish("fix")
    assert table.finish("fix", report(not_mine=disowned)) is None
    table.review()
    table.ask("Approve and commit")
    cli("undo")
    assert (committed(project), {name: project.read(name) for name in saved}) == (["calc.py"], saved)


def test_a_background_command_owns_nothing_by_time_alone(table, project):
    table.start(quick())
    table.spawn()
    table.shell("fix", "make serve", run_in_background=True)
    project.write({"notes.md": "mine\n"})
    table.edit("fix", {"calc.py": FIXED})
    told = table.shell("fix", "make") + table.finish("fix")
    assert "notes.md" in told and "rm " not in told
    assert (table.finish("fix"), table.whose.team, table.whose.outside) == (None, ["calc.py"], ["notes.md"])


def test_a_test_that_a_writer_does_not_own_cannot_be_claimed(table, project):
    table.start(quick())
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.shell("fix", "make", meanwhile=lambda: project.write({"test_calc.py": ""}))
    assert "restore" not in table.finish("fix", report(mine=["."]))
    assert "restore" in table.finish("fix", report(mine=["test_calc.py"]))


@pytest.mark.parametrize("has_a_commit", [True, False])
def test_no_commit_is_offered_until_lines_that_cannot_be_separated_are_included(table, project, has_a_commit):
    if has_a_commit:
        project.write({"calc.py": BROKEN.replace("b\n", "b  # mine\n")})
    else:
        project.git("update-ref", "-d", "HEAD")
        (project / ".git/index").unlink()
    table.start(quick())
    table.build()
    table.review()
    table.end_turn()
    assert not table.run.step().gate.can_commit
    assert "include:" in table.question
    table.type("approve and commit")
    assert table.where == "ask ship"
    table.type("include: calc.py")
    table.type("approve and commit")
    assert (committed(project), project.git("show", "HEAD:calc.py")) == (["calc.py"], FIXED.rstrip())


def test_the_users_earlier_lines_stay_uncommitted_even_where_git_skips_the_file(table, project):
    project.git("update-index", "--skip-worktree", "b.txt")
    project.write({"a.txt": LINES + "mine\n", "b.txt": LINES + "mine\n"})
    table.start(quick(tasks=[LONE]))
    table.build({"calc.py": FIXED, **dict.fromkeys(("a.txt", "b.txt"), f"team\n{LINES}mine\n")})
    table.review()
    table.ask("Approve and commit")
    assert committed(project) == ["a.txt", "b.txt", "calc.py"], table.run.state.shipping.failure
    assert "mine" not in project.git("show")


def test_work_that_the_user_commits_in_mid_run_is_still_reviewed(table, project):
    table.start(quick(tasks=[LONE]))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    project.commit("Work in progress")
    table.edit("fix", {"ops.py": ""})
    table.finish("fix")
    assert [change["path"] for change in table.run.state.evidence.latest["changes"]] == ["calc.py", "ops.py"]


def test_a_pull_that_breaks_the_work_stops_the_commit(table, project):
    table.start(checked_by(f"{QUICK} && test -e b.txt"))
    table.build()
    table.review()
    table.end_turn()
    project.git("rm", "--quiet", "b.txt")
    project.git("commit", "--message", "Theirs")
    table.type("approve and commit")
    assert (table.run.step().gate.topic, committed(project)) == ("changed", ["b.txt"])


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(monkeypatch, steps):
    """The hook dies at its n-th call of git or event."""
    left = [steps]

    def dying(function):
        def call(*args, **named):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return function(*args, **named)

        return call

    with monkeypatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(git, "call", dying(git.call))
        patch.setattr(Ledger, "append", dying(Ledger.append))
        yield


@pytest.mark.parametrize("seed", seeds(6))
def test_a_green_commit_is_the_checked_tree_and_loses_nothing(
    table, project, cli, monkeypatch, tmp_path, seed
):
    """The check fails on trailing spaces, and on a line `needs X` without a file X."""
    chance, users_lines, names = random.Random(seed), {}, ["a.txt", "b.txt", "notes.txt"]
    check = f"{QUICK} && ! grep -q ' $' calc.py && sed -n 's/^# needs //p' calc.py | xargs ls"
    project.git("clone", "--quiet", ".", str(tmp_path / "upstream"))
    upstream = Project(tmp_path / "upstream")

    def inserted(name, line):
        lines = project.read(name).splitlines(keepends=True) if (project / name).exists() else []
        lines.insert(chance.randint(0, len(lines)), line)
        return {name: "".join(lines)}

    def user_edits(n):
        name = chance.choice([*names, "calc.py"])
        users_lines[f"# user {n}.\n"] = name
        project.write(inserted(name, f"# user {n}.\n"))

    def user_pulls(n):
        upstream.write({f"pulled-{n}.txt": ""})
        upstream.git("add", ".")
        upstream.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Theirs")
        project.git("pull", "--quiet", "--ff-only", str(upstream.path), "main")

    def builder_edits(n):
        table.edit("fix", inserted(chance.choice(names), f"team {n}.\n"))

    def builder_edits_and_a_hook_formats(n):
        table.edit("fix", inserted("calc.py", f"# team {n}.  \n"))
        project.write({"calc.py": project.read("calc.py").replace("  \n", "\n")})

    def builder_relies_on_a_file(n):
        project.write({f"helper-{n}.txt": "mine\n"})
        table.edit("fix", inserted("calc.py", f"# needs helper-{n}.txt\n"))

    def user_edits_during_a_command(n):
        table.shell("fix", "make test", meanwhile=lambda: user_edits(n))

    def play(moves, count, first):
        for n in range(first, first + count):
            chance.choice(moves)(n)

    def perhaps_killed(action):
        with killed_after(monkeypatch, chance.randint(1, 120) if chance.random() < 0.6 else 10**6):
            action()

    users_moves = [user_edits, user_edits, user_pulls]
    builders_moves = [builder_edits, builder_edits_and_a_hook_formats, user_edits_during_a_command]
    play(users_moves, chance.randint(0, 2), 0)
    table.start(checked_by(check, tasks=[LONE], branch="fix"))
    table.spawn()
    table.edit("fix", {"calc.py": project.read("calc.py").replace("a - b", "a + b")})
    play([*users_moves, *builders_moves * 2, builder_relies_on_a_file], 6, 10)
    perhaps_killed(lambda: table.finish("fix"))
    for _ in range(2):
        if table.run.state.progress("fix").status == "active":
            table.finish("fix")
    table.end_turn()
    table.review(verdict())
    play(users_moves, chance.randint(0, 2), 20)

    for n in range(30, 40):
        table.end_turn()
        if table.where == "done approved":
            break
        latest = table.run.state.evidence.latest
        for path in latest["needs"] + latest["tangled"]:
            table.type(f"include: {path}")
        play(users_moves, chance.random() < 0.3, n)
        perhaps_killed(lambda: table.type("approve and commit"))

    assert (table.where, cli("status", "--exit-code").code) == ("done approved", 0)
    assert project.git("rev-parse", "HEAD^{tree}") == cli("status", "--json").json["tree"]
    assert project.git("log", "--format=%D", "main..HEAD") == "HEAD -> fix"
    assert passes_in_a_clone(project, check, tmp_path / "clone")
    assert [line for line, name in users_lines.items() if line not in Path(project / name).read_text()] == []
