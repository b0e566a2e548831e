"""Commit, undo, merge and cleanup can be killed at each write, and are finished by the next hook or call."""

import os
import shutil
import subprocess

import pytest

from agent_team.cli import main
from agent_team.engine import git
from agent_team.engine.runtime import jobs
from agent_team.engine.runtime.workers import worktrees
from agent_team.engine.store.ledger import Ledger
from harness import BROKEN, CALC, FIXED
from scenarios import choice, task
from table import quick

WORK = {"calc.py": FIXED, "new/ops.py": "PLUS = 1\n"}
# These are alike before and after a write that matters, or are written anew by every hook.
UNIMPORTANT = ("objects", "indexes", "logs", "briefs", "diffs", "checks", "proof", "playbooks", "commit")


@pytest.fixture
def files():
    return {**CALC, "old.txt": "old\n", "notes.md": "one\n"}


@pytest.fixture
def killed(table, tmp_path, monkeypatch):
    """Does something once, and then puts the project into each state in which a kill would have left it."""
    project, states = table.project.path, {}
    monkeypatch.chdir(project)

    def note_state():
        listing = []
        for folder, inner, names in os.walk(project):
            inner[:] = [name for name in inner if name not in UNIMPORTANT and name != "trash"]
            files = (os.path.join(folder, name) for name in names if not name.endswith((".tmp", "-journal")))
            own = (file for file in files if "/runs/" not in file or file.endswith((".db", "/.git", "/seal")))
            listing += [folder, *((file, os.lstat(file).st_mtime_ns) for file in own)]
        if (key := frozenset(listing)) not in states:
            states[key] = tmp_path / f"state{len(states)}"
            subprocess.run(["cp", "-a", project, states[key]], check=True)

    def watched(write):
        return lambda *args, **named: (note_state(), write(*args, **named))[1]

    def each_state(action):
        with monkeypatch.context() as patch:
            for owner, name in [
                (git, "call"),
                (Ledger, "append"),
                (os, "replace"),
                (os, "rename"),
                (os, "rmdir"),
                (os, "unlink"),
            ]:
                patch.setattr(owner, name, watched(getattr(owner, name)))
            action()
        assert len(states) > 3
        for state in states.values():
            shutil.rmtree(project)
            state.rename(project)
            os.chdir(project)
            yield

    return each_state


def build(table, **more):
    table.project.write({"notes.md": "one\nstaged\n"})
    table.project.git("add", "notes.md")
    table.start(quick(tasks=[task("fix")], **more))
    table.spawn()
    table.edit("fix", WORK)
    table.shell("fix", "rm old.txt")


def to_gate_b(table, **more):
    build(table, **more)
    table.finish("fix")
    table.review()


def test_a_commit_is_finished_by_the_next_hook(table, project, killed):
    to_gate_b(table, branch="fix")
    for _ in killed(lambda: table.ask("Approve and commit")):
        table.end_turn()
        if table.where == "ask ship":  # the answer itself was lost
            assert project.git("branch", "--format=%(refname:short)") == "main"
            continue
        assert [commit["files"] for commit in table.run.state.shipping.commits] == [3]
        assert project.git("log", "--format=%D", "--decorate-refs=refs/heads") == "fix\nmain"
        assert project.git("status", "--porcelain") == "M  notes.md"


def test_a_second_undo_finishes_the_first(table, project, killed):
    to_gate_b(table)
    table.ask("Approve")
    for _ in killed(lambda: main(["undo"])):
        assert project.read("calc.py") in (BROKEN, FIXED)
        assert main(["undo"]) == 0
        assert project.git("status", "--porcelain") == "M  notes.md"


@pytest.mark.parametrize("conflict", [False, True])
def test_a_merge_goes_on_and_has_each_conflict_once(table, project, killed, monkeypatch, conflict):
    build(table, isolation="worktree")
    project.write({"calc.py": BROKEN.replace("-", "*")} if conflict else {})
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "advance", lambda *_, **__: None)
        table.finish("fix")

    def merge():
        run = table.run
        assert run.step().job == "merge"
        run.record(worktrees.merge(run))

    for _ in killed(merge):
        merge()
        assert table.whose.team == ["calc.py", "new/ops.py", "old.txt"]
        assert (project.read("calc.py").count("<<<<<<<"), project.read("calc.py").count("a + b")) == (
            conflict,
            1,
        )
        assert project.git("status", "--porcelain") == " M calc.py\nM  notes.md\n D old.txt\n?? new/"


@pytest.mark.thorough
def test_the_choice_of_a_rival_is_whole_or_asked_for_again(table, project, killed, monkeypatch):
    table.start(quick(tasks=[task("fix", rivals=2)]))
    for name in table.spawn():
        table.edit(name, {"calc.py": FIXED, f"{name}.txt": ""})
        table.finish(name)
    table.spawn()

    def choose():
        with monkeypatch.context() as patch:
            patch.setattr(jobs, "advance", lambda *_, **__: None)
            table.finish("judge.reviewer", choice("fix.2"))
        run = table.run
        if run.step().job == "merge":
            run.record(worktrees.merge(run))

    for _ in killed(choose):
        choose()
        assert project.git("status", "--porcelain") == " M calc.py\n?? fix.2.txt"
        assert table.whose.team == ["calc.py", "fix.2.txt"]


def test_a_second_cleanup_finishes_the_first(table, project, killed):
    build(table, isolation="worktree")
    table.finish("fix")
    table.type("abort")
    table.end_turn()
    everything = ["cleanup", "--yes", "--older-than", "0"]
    for _ in killed(lambda: main(everything)):
        assert main(everything) == 0
        assert [*project.path.glob(".agent-team/runs/*"), *project.path.glob(".agent-team/trash/*")] == []
        assert project.stores == []
        assert (len(project.git("worktree", "list").splitlines()), project.read("calc.py")) == (1, FIXED)
