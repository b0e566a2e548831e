"""Runs that a release stored open, print what they printed, and go on to their end."""

import contextlib
import json
import os
import sqlite3
import tarfile
from pathlib import Path

import pytest

from agent_team.cli import main
from harness import BROKEN, FIXED, REPOSITORY, Project
from scenarios import API, BLOCKING, MINOR, PLAN, SUM
from stored.printing import printed

STORED = {f"{file.parent.name}/{file.stem}": file for file in sorted(Path(__file__).parent.glob("*/*.json"))}
PROSE = ("question", "description", "prompt", "evidence", "advice")
FACTS = [
    PLAN["goal"],
    SUM["text"],
    API["text"],
    BLOCKING["text"],
    MINOR["text"],
    "No TODO",
    "I need a README.",
]
FILES = ["calc.py", "notes.txt", "README"]
FACTS += FILES


@pytest.fixture(params=STORED)
def stored(request):
    file = STORED[request.param]
    return {**json.loads(file.read_bytes()), "name": file.stem, "archive": file.with_suffix(".tar.xz")}


@pytest.fixture
def project(stored, tmp_path, monkeypatch):
    """The stored project, as if it had always been here."""
    here = tmp_path.resolve() / "project"
    with tarfile.open(stored["archive"]) as archive:
        archive.extractall(here, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    old = stored["project"]
    for file in [*here.glob(".git/worktrees/*/gitdir"), *here.glob(".agent-team/runs/*/trees/*/*/.git")]:
        file.write_text(file.read_text().replace(old, str(here)))
    [run] = here.glob(".agent-team/runs/*")
    with contextlib.closing(sqlite3.connect(run / "ledger.db")) as db, db:
        [(trigger,)] = db.execute("SELECT sql FROM sqlite_master WHERE name = 'no_update'")
        db.execute("DROP TRIGGER no_update")
        for table in ("events", "rights"):
            db.execute(f"UPDATE {table} SET data = replace(data, ?, ?)", (old, str(here)))
        db.execute(trigger)
        [(rights,)] = db.execute("SELECT data FROM rights")
    sealed_at = int(json.loads(rights)["seal"].rpartition(":")[2])
    os.utime(run / "seal", ns=(sealed_at, sealed_at))
    monkeypatch.chdir(here)
    return Project(here)


def holds(now, then):
    """Whether JSON has all that it had. It may have more, and sentences for people may be put better."""
    if isinstance(then, dict):
        return all(key in now and (key in PROSE or holds(now[key], value)) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def test_a_stored_run_prints_what_it_printed(table, stored):
    now, then = printed(table.project.path, stored["now"]), stored["printed"]
    for command in ("next --json", "status --json"):
        assert holds(json.loads(now[command]), json.loads(then[command])), now[command]
    for command in ("next", "status"):
        assert now[command].splitlines()[0] == then[command].splitlines()[0]
    # A pull request's text leaves the files to its diff, and has no fault that is fixed.
    gone = [*FILES, *(row["text"] for row in json.loads(now["status --json"])["findings"] if row["fixed"])]
    for command in ("status", "report", "report --markdown"):
        facts = FACTS if "--markdown" not in command else [fact for fact in FACTS if fact not in gone]
        assert [fact for fact in facts if fact in then[command] and fact not in now[command]] == []


def test_a_stored_run_has_each_of_todays_settings(table, stored):
    today, team = json.loads((REPOSITORY / "team.json").read_bytes()), table.run.state.team
    assert (team.keys(), team["limits"].keys()) == (today.keys(), today["limits"].keys())
    assert team["max_rounds"] == (2 if stored["name"] == "customized" else 3)


def test_a_stored_run_goes_on_after_an_update(table, stored, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1")
    table.agents |= stored["agents"]
    project, name = table.project, stored["name"]
    if name in ("mid_build", "worktrees", "teammates"):
        assert table.guard("fix", "Write", file_path=str(table.tree("fix") / "calc.py")) is None
        assert "do not own" in table.guard("fix", "Write", file_path=str(table.tree("fix") / "test_calc.py"))
        assert table.finish("fix") is None
    if name in ("gate_a", "escalation"):
        table.type("approve")  # The gate was shown before the update.
        assert table.build() is None
    if name == "second_round":
        assert table.spawn() == ["fix"]
        assert BLOCKING["text"] in table.run.brief_file("fix", 2).read_text()
        table.edit("fix", {"calc.py": FIXED})
        assert table.finish("fix") is None
    if name == "gate_b":
        table.type("approve and commit")
    elif name not in ("ended", "committed"):
        table.review()
        table.ask("Approve and commit")
    if name != "ended":
        committed = project.git("show", "--name-only", "--format=").split()
        assert committed == ["README"] * (name == "worktrees") + ["calc.py"]
    assert (table.where, project.read("calc.py")) == ("done approved", FIXED)
    assert main(["undo"]) == 0
    assert project.read("calc.py") == BROKEN
    assert (project / "notes.txt").exists() == (name in ("gate_b", "ended", "committed"))


def test_a_stored_runs_snapshots_leave_the_users_refs(table, stored):
    def refs(git):
        return git("for-each-ref", "refs/agent-team").splitlines()

    project = table.project
    before = refs(project.git)
    assert table.run.state.team
    assert refs(project.git) == []
    project.git("gc", "--quiet", "--prune=now")
    assert before == (refs(project.in_store) if before else [])
    assert not before or "missing" not in project.in_store("fsck", "--no-dangling")
    if stored["name"] in ("ended", "committed"):
        assert main(["cleanup", "--yes", "--older-than", "0"]) == 0
        assert project.stores == []
