"""The verbs that only look, typed into the real client."""

import json
import re
import threading
from pathlib import Path

from harness import FIXED, USAGE, Call, report, writes
from harness.machine import client_binary
from scenarios import cast, command, where


def typed(client, model, verb, *options):
    before = len(model.requests)
    said = client.run(f"/agent-team {verb}", *options).text
    assert len(model.requests) == before, "the verb cost a model call"
    return said


def test_status_at_each_gate_says_how_to_answer(client, model, project):
    cast(model)
    client.run("/agent-team fix the failing test")
    said = typed(client, model, "status", "-c")
    assert "Stage: Gate A (build), round 0 of 3" in said
    assert "Type /agent-team approve · /agent-team revise: <what>" in said

    client.run("/agent-team approve", "-c")
    said = typed(client, model, "status", "-c")
    assert "[pass] sum: add(2, 3) is 5 (failed before, passes now)" in said
    assert "Waiting for your answer on the result (gate B)." in said
    assert where(client) == "ask ship"


def test_status_shows_a_worker_at_work(client, model, project):
    arrived, released = threading.Event(), threading.Event()

    def builder(me):
        yield Call("Read", file_path=str(project / "calc.py"))
        arrived.set()
        released.wait(60)
        yield from writes({"calc.py": FIXED}, report())(me)

    def row():
        return json.loads(command(client, "status", "--json").stdout)["tasks"][0]

    cast(model, builder=builder)
    session = client.session()
    session.send("/agent-team fix the failing test")
    session.answer("Approve", wait=False)
    model.wait(arrived.is_set)
    model.wait(lambda: row()["activity"] == "Read calc.py")
    seen = row()
    released.set()
    assert (seen["state"], seen["silent"]) == ("running", False)
    assert seen["tokens"]["input"] == 2 * USAGE["input_tokens"]


def test_report_and_cleanup_are_answered_at_once(client, model, project):
    cast(model)
    client.run("/agent-team fix the failing test")
    page = Path(typed(client, model, "report", "-c").partition("The report is in ")[2].splitlines()[0])
    assert "add() returns the sum" in page.read_text(encoding="utf-8")
    assert "it is open" in typed(client, model, "cleanup", "-c")
    assert where(client) == "ask plan"


def test_doctor_knows_the_client_and_leaves_no_trace(client, model, project, tools, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").symlink_to(client_binary())
    (tmp_path / "bin/sh").symlink_to("/bin/sh")
    client.env["PATH"] = f"{tmp_path / 'bin'}:{tools}"
    said = typed(client, model, "doctor")
    assert re.search(r"^ok +client +Claude Code \d", said, re.M)
    assert re.search(r"^ok +guards", said, re.M)
    assert "No run here." in typed(client, model, "status")
    assert not (project / ".agent-team").exists()
