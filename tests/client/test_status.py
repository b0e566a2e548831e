"""The verbs that only look, typed into the real client."""

import json
import threading

from harness import FIXED, USAGE, Call, report, writes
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
