"""The verbs that only look, typed into the real client."""

import json
import re
import threading

from harness import FIXED, USAGE, Call, report, writes
from harness.machine import client_binary
from scenarios import cast, command


def typed(client, model, verb, *options):
    before = len(model.requests)
    said = client.run(f"/agent-team {verb}", *options).text
    assert len(model.requests) == before, "the verb cost a model call"
    return said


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
