"""Whole runs while the user, and another plugin, go on working in the same tree."""

import random

import pytest

from harness import CALC, FIXED, Project, report
from scenarios import API, SUM, task
from table import QUICK, quick, seeds
from views.support import cli

__all__ = ["cli"]

LINES = "".join(f"line {n}\n" for n in range(12))
SCRIPTS = {
    "install.sh": "echo 'left-pad 2' >> deps.lock\n",
    "format.sh": "sed -i.bak 's/ *$//' calc.py ugly.py; rm *.bak\n",
}


@pytest.fixture
def files():
    return {**CALC, **SCRIPTS, "deps.lock": "", "ugly.py": "x = 1 \n", "a.txt": LINES, "b.txt": LINES}


def append(file, line):
    with file.open("a") as opened:
        opened.write(line)


@pytest.fixture
def neighbour(table, monkeypatch):
    """Another plugin, which logs each hook before ours answers it."""
    hook = table.hook

    def logged(name, *args, **fields):
        append(table.project / "tools.log", f"{name}\n")
        return hook(name, *args, **fields)

    monkeypatch.setattr(table, "hook", logged)


@pytest.mark.parametrize("isolation", ["shared", "worktree"])
def test_the_commit_holds_all_of_the_teams_work_and_none_of_theirs(
    table, project, neighbour, cli, tmp_path, isolation
):
    project.git("clone", "--quiet", ".", str(tmp_path / "upstream"))
    upstream = Project(tmp_path / "upstream")
    upstream.write({"b.txt": "pulled\n", "pulled.py": ""})
    upstream.git("add", ".")
    upstream.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Theirs")

    table.start(quick(tasks=[task("fix")], isolation=isolation))
    table.spawn()
    project.write({"note.md": "mine\n"})
    table.edit("fix", {"calc.py": FIXED + "# adds \n", "ops.py": ""})
    project.git("pull", "--ff-only", str(upstream.path))
    assert "tools.log" not in table.shell("fix", "sh install.sh") + table.shell("fix", "sh format.sh")
    append(project / "a.txt", "mine\n")
    assert table.finish("fix", report(mine=["."])) is None
    [reviewer] = table.spawn()
    append(project / "a.txt", "mine, during the review\n")
    table.shell(reviewer, "make")
    table.review(task=reviewer)
    table.ask("Approve and commit")

    team, theirs = (
        ["calc.py", "deps.lock", "ops.py", "ugly.py"],
        ["a.txt", "b.txt", "note.md", "pulled.py", "tools.log"],
    )
    assert (table.whose.team, table.whose.outside) == (team, theirs)
    assert project.git("show", "--name-only", "--format=").split() == team
    assert project.git("status", "--porcelain") == " M a.txt\n?? note.md\n?? tools.log"
    assert [worker.status for worker in table.run.state.workers()] == ["done", "done"]
    undone = cli("undo", "--json").json
    assert (sorted(undone["restore"] + undone["remove"]), undone["unowned"]) == (team, theirs)
    assert project.git("diff", "--name-only", "HEAD^") == "a.txt"


def test_edits_during_the_baseline_and_after_the_review_survive_undo(table, project, cli):
    saves = "if [ ! -e saved ]; then echo mine >> a.txt; touch saved; fi"  # stands for the user's editor
    table.start(quick(tasks=[task("fix")], criteria=[{**SUM, "check": f"{saves}; {QUICK}"}, API]))
    table.build()
    table.review()
    append(project / "a.txt", "again\n")
    table.ask("Approve")
    assert (table.whose.outside, table.whose.check_outputs) == (["a.txt"], ["saved"])
    assert cli("undo", "--json").json["restore"] == ["calc.py"]
    assert project.read("a.txt") == LINES + "mine\nagain\n"


@pytest.mark.parametrize("seed", seeds(2))
def test_no_byte_of_the_users_is_lost(table, project, neighbour, cli, seed):
    """Everyone inserts lines of their own into the same files, and the builder also restores and removes them."""
    chance, mine, overwritten = random.Random(seed), {}, set()
    names = ["a.txt", "b.txt", "untracked.txt"]

    def inserted(file, line):
        lines = file.read_text().splitlines(keepends=True) if file.exists() else []
        lines.insert(chance.randint(0, len(lines)), line)
        return "".join(lines)

    def user(name, n):
        mine[f"user {n}."] = name
        project.write({name: inserted(project / name, f"user {n}.\n")})
        if name != "untracked.txt" and chance.random() < 0.2:
            project.git("add", name)

    def edit(name, n):
        table.edit("fix", {name: inserted(table.tree("fix") / name, f"team {n}.\n")})

    def command(name, n):
        table.shell("fix", f"echo team {n}. >> {name}")

    def restore(name, n):
        table.shell("fix", f"git restore {name}")

    def remove(name, n):
        overwritten.add(name)
        table.shell("fix", f"rm -f {name}")

    def check(name, n):
        assert table.finish("fix"), "calc.py is not fixed yet, so the check sends the builder back"

    user(chance.choice(names), "first")
    table.start(quick(tasks=[task("fix")], isolation=["shared", "worktree"][seed % 2]))
    table.spawn()
    moves = chance.choices([user, edit, command, restore, remove], [6, 3, 3, 2, 0.5], k=12) + [check] * 2
    for n, move in enumerate(chance.sample(moves, len(moves))):
        index = project.git("ls-files", "--stage")
        move(chance.choice(names), n)
        assert move is user or project.git("ls-files", "--stage") == index
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    if any(task.conflicts for task in table.run.state.tasks.values()):
        table.type("abort")
    else:
        table.review()
        assert not {*table.whose.team} - {"calc.py", *names}
        table.ask("Approve")
    cli("undo", "--skip-edited")

    project.git("gc", "--quiet", "--prune=now")
    refs = project.in_store("for-each-ref", "--format=%(refname)").split()
    on_refs = project.in_store("grep", "-h", "", *refs)
    for line, name in mine.items():
        on_disk = project.read(name) if (project / name).exists() else ""
        assert line in on_disk + (on_refs if name in overwritten else ""), (line, name)
