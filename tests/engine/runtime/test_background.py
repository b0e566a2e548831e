"""The proof's second pass runs beside the reviewer, in a process that may die and must not linger."""

import os
import signal
import subprocess
import time

import pytest

from agent_team.engine.core import verdicts
from agent_team.engine.proof import copies
from agent_team.engine.runtime.evidence import background
from harness import FIXED
from scenarios import API, SUM, plan, task
from table import QUICK

START, REVIEWER = background.start, "judge.reviewer"


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def running(word):
    """The ids of the processes whose command line has this word."""
    rows = subprocess.run(["ps", "-Awwo", "pid,args"], capture_output=True, text=True).stdout.splitlines()
    return [int(row.split()[0]) for row in rows if word in row]


def search(table):
    return verdicts.proof(table.run.state)["search"]


@pytest.fixture
def held(table, tmp_path, monkeypatch):
    """A reviewer is at work, and the search's run without `extra.py` lasts until the returned file is removed."""
    monkeypatch.setattr(background, "start", START)
    (hold := tmp_path / "hold").touch()
    check = f"{QUICK} && if [ ! -f extra.py ]; then while [ -e {hold} ]; do sleep 0.05; done; fi"
    table.start(plan(criteria=[{**SUM, "check": check}, API], tasks=[task("fix", owns=["."])]))
    table.build({"calc.py": FIXED, "extra.py": "x = 1\n"})
    assert table.spawn() == [REVIEWER] and search(table)["status"] == "running"
    until(lambda: any("extra.py" in one["why"] for one in table.run.state.evidence.running.values()))
    until(lambda: running(str(hold)))
    yield hold
    hold.unlink(missing_ok=True)


def test_the_search_ends_by_itself_while_the_reviewer_works(table, held):
    held.unlink()
    until(lambda: search(table)["status"] == "done")
    assert table.run.state.live() and verdicts.proof(table.run.state)["untested"][0]["file"] == "extra.py"


def test_gate_b_waits_for_a_search_that_was_killed(table, held):
    for pid in running(f"{table.run.folder} "):
        os.kill(pid, signal.SIGKILL)
    until(lambda: not running(str(held)))
    held.unlink()
    table.review(task=REVIEWER)
    assert (table.where, search(table)["status"], search(table)["tried"]) == ("ask ship", "done", 2)


def test_an_abort_leaves_no_process_and_no_copy(table, held):
    table.type("abort")
    until(
        lambda: (
            not (running(str(held)) or running(f"{table.run.folder} ") or copies.existing(table.run.folder))
        )
    )
    assert not table.run.state.evidence.running
