"""The user's ignored files can be had back, whatever command removed or overwrote them."""

import os
import subprocess
import time

import pytest

from agent_team.cli import main
from harness import CALC, FIXED
from scenarios import API, SUM, gate, task
from table import QUICK, quick

DATA = {"data/dev.db": b"rows\r\n\0", "data/more/old.db": b"older\n", ".env": b"KEY=1\r\n"}


@pytest.fixture
def files():
    ignored = "data/\n.env\n*.log\nbuild/\n__pycache__/\n"
    return {
        **CALC,
        ".gitignore": ignored,
        ".gitattributes": "* text\n",
        "Makefile": "clean:\n\trm -rf data build\n",
    }


def start(table, **changes):
    table.project.write({**DATA, "build/a.o": "", "app.log": "one\n"})
    (table.project / ".env").chmod(0o600)
    (table.project / "data").chmod(0o700)
    table.start(quick(**{"tasks": [task("fix")], **changes}))
    table.spawn()


def on_disk(project):
    return {name: (project / name).read_bytes() for name in DATA if (project / name).exists()}


def as_the_user(action):
    """Clear of the calls before and after it, since the clock that stamps files moves in steps."""
    time.sleep(0.03)
    action()
    time.sleep(0.03)


def finish(table):
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    table.review()
    table.end_turn()


def undo(table, monkeypatch):
    table.type("abort")
    table.end_turn()
    monkeypatch.chdir(table.project.path)
    assert main(["undo"]) == 0


def test_what_a_command_removes_is_put_back_at_once(table, project):
    start(table)
    stamp = (project / "data/dev.db").stat().st_mtime_ns
    for command in (
        "make clean",
        "ls data/*.db | xargs rm",
        "rm $(find data -name '*.db') .env",
        "gzip data/dev.db",
        "tar -cf $TMPDIR/data.tar --remove-files data",
        "rm -rf data",
    ):
        assert "data/dev.db" in table.shell("fix", command), command
        assert (table.output.returncode, on_disk(project)) == (0, DATA), command
    assert [(project / name).stat().st_mode & 0o777 for name in (".env", "data")] == [0o600, 0o700]
    assert (project / "data/dev.db").stat().st_mtime_ns == stamp
    assert not (project / "build").exists()
    assert table.run.state.tree.overwritten == {}


def test_what_is_overwritten_is_named_at_gate_b_and_undone(table, project, monkeypatch):
    start(table)
    assert "data/dev.db" in table.shell("fix", "python3 -c \"open('data/' + 'dev.db', 'w')\"")
    table.shell("fix", "echo other > data/dev.db; echo B=2 >> .env; touch data/more/old.db")
    assert sorted(table.run.state.tree.overwritten) == [".env", "data/dev.db"]
    finish(table)
    assert "data/dev.db" in gate(project)
    project.git("gc", "--quiet", "--prune=now")
    undo(table, monkeypatch)
    assert on_disk(project) == DATA
    assert (project / ".env").stat().st_mode & 0o777 == 0o600


def test_typed_undo_lists_ignored_data_and_says_how_to_go_ahead(table, project):
    start(table)
    table.shell("fix", "echo other > data/dev.db")
    table.type("abort")
    listed = table.type("undo")["reason"]
    assert "data/dev.db" in listed and listed.endswith("/agent-team undo now")
    table.type("undo now")
    assert on_disk(project) == DATA


def test_the_agent_is_given_a_command_that_puts_it_back(table, project):
    start(table)
    way_back = table.shell("fix", "cp calc.py .env").split("```")[1]
    assert table.shell("fix", way_back) == ""
    assert (on_disk(project), table.run.state.tree.overwritten) == (DATA, {})


def test_what_the_user_removes_or_changes_is_left_alone(table, project, monkeypatch):
    start(table)
    as_the_user((project / "data/dev.db").unlink)
    as_the_user(lambda: project.write({"data/more/old.db": "mine"}))
    assert (
        table.shell("fix", "make --version", lambda: os.system(f"echo two >> '{project / 'app.log'}'")) == ""
    )
    table.shell("fix", "rm data/more/old.db; echo theirs > .env")
    as_the_user(lambda: project.write({".env": "mended"}))
    undo(table, monkeypatch)
    assert on_disk(project) == {"data/more/old.db": b"mine", ".env": b"mended"}
    assert project.read("app.log") == "one\ntwo\n"


def test_a_file_is_put_back_when_the_command_that_may_have_removed_it_ends(table, project):
    start(table)

    def the_lead_runs_one_meanwhile():
        time.sleep(0.03)
        assert table.shell(None, "make --version") == ""

    assert "data/dev.db" in table.shell("fix", "make clean", the_lead_runs_one_meanwhile)
    assert on_disk(project) == DATA


def test_the_copies_outlast_a_script_that_removes_the_run_too(table, project):
    start(table)
    run = table.run.id
    project.git("clean", "-xfdq")
    way_back = f"git --git-dir=.git/agent-team/{run} archive agent-team/{run}/ignored | tar -x"
    subprocess.run(way_back, shell=True, cwd=project.path, check=True)
    assert on_disk(project) == DATA


def test_an_edit_is_undone_to_the_users_latest_version(table, project, monkeypatch):
    start(table)
    project.write({".env": "KEY=2"})
    table.edit("fix", {".env": "gone"})
    undo(table, monkeypatch)
    assert project.read(".env") == "KEY=2"


def test_what_an_approved_check_removes_waits_for_undo(table, project, monkeypatch):
    start(table, criteria=[{**SUM, "check": f"make clean && {QUICK}"}, API])
    assert sorted(table.run.state.tree.overwritten) == ["data/dev.db", "data/more/old.db"]
    undo(table, monkeypatch)
    assert on_disk(project) == DATA


def test_gate_a_names_what_is_past_the_limit_and_the_guard_keeps_agents_off_it(table, project, monkeypatch):
    project.write(
        {".claude/agent-team/team.yaml": "limits: {max_ignored_bytes: 100}", "data/big.db": "x" * 101}
    )
    monkeypatch.chdir(project.path)
    assert main(["render"]) == 0
    start(table)
    assert [said for said in table.run.state.plan.warnings if "data/big.db" in said and "dev.db" not in said]
    for command in ("rm -r data", "sqlite3 data/big.db 'drop table t'"):
        assert "data/big.db" in table.guard("fix", "Bash", command=command)
    assert table.guard("fix", "Bash", command="rm app.log") is None

    as_the_user(lambda: project.write({"app.log": "x" * 101}))
    table.shell("fix", "make --version")
    assert table.guard("fix", "Bash", command="rm app.log")
