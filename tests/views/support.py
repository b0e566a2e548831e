"""What the tests of the views and of housekeeping share."""

import json
import shutil
import sqlite3
from typing import NamedTuple

import pytest

from agent_team.cli import main
from scenarios import BLOCKING, MINOR, verdict
from table import quick

WIDER = "def add(a, b, c=0):\n    return a + b + c\n"


class Printed(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(table, capsys, monkeypatch):
    """The command, in this process and in the project, with the table's scratch home."""
    monkeypatch.chdir(table.project.path)

    def run(*args):
        capsys.readouterr()
        return Printed(main(args), *capsys.readouterr())

    return run


def finish(table, files=None, plan=None):
    """One round, to the end of the lead's last turn."""
    table.start(plan or quick())
    table.build(files)
    table.review()
    table.ask("Approve")
    table.end_turn()


def two_rounds(table, second=None, plan=None):
    table.start(plan or quick())
    table.build({"calc.py": WIDER})
    table.review(verdict(BLOCKING, failed=["api"]))
    table.build()
    table.review(second or verdict(MINOR))


def play(table, sample):
    """A sample's run, up to gate B."""
    table.start(
        {
            **sample.plan,
            "tasks": [{k: v for k, v in task.items() if k != "agent"} for task in sample.plan["tasks"]],
        }
    )
    for files, built, reviewed in sample.rounds:
        assert not (built and table.build(files, built))
        while table.where == "spawn" and not any(task.builds for task in table.run.step().start):
            assert not table.review(reviewed)
    assert table.where == "ask ship"


def as_if_cloned(table):
    """Make the newest run's folder look as a clone's would."""
    folder = table.run.folder
    (folder / "seal").unlink()
    (folder / "seal").touch()
    assert not table.run.is_native


def forge(table, kind, **data):
    with sqlite3.connect(table.run.folder / "ledger.db") as db:
        db.execute("INSERT INTO events (at, kind, data) VALUES (1e9, ?, ?)", (kind, json.dumps(data)))


def only_on_path(monkeypatch, folder, *tools):
    folder.mkdir()
    for tool in tools:
        (folder / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(folder))
