"""P9 and P11: a run survives what goes wrong, and outside one the plugin is not felt."""

import shutil
import threading
from pathlib import Path

import pytest

from harness import FIXED, ApiError, Call, Lead, Stall, plays, report, says, writes
from scenarios import (
    FIX,
    PLAN,
    SUM,
    approved,
    bash,
    cast,
    gate,
    newest,
    plan,
    refused,
    spawned,
    task,
    until,
    verdict,
    where,
)

FIXES = writes({"calc.py": FIXED}, report())


def edits(project, results):
    def script(me):
        while True:
            results.append((yield Call("Write", file_path=str(project / f"{len(results)}.txt"), content="")))
            yield "Written."

    return script


def replace_python(client, tmp_path, script):
    fake = tmp_path / "bin" / "python3"
    fake.parent.mkdir()
    fake.write_text(f"#!/bin/sh\n{script}\n")
    fake.chmod(0o755)
    client.env["PATH"] = f"{fake.parent}:{client.env['PATH']}"


def test_outside_a_run_no_python_starts_and_nothing_is_written_or_said(client, model, project, tmp_path):
    replace_python(client, tmp_path, f"touch '{tmp_path}/started'")
    model.workers = {"Look around.": says("Seen.")}
    model.lead = plays(
        Call("Write", file_path=str(project / "a.txt"), content=""),
        bash("ls"),
        Call("Skill", skill="another:skill"),
        Call("Agent", description="look", prompt="Look around.", subagent_type="general-purpose"),
    )
    run = client.run("Do something.")
    assert not (tmp_path / "started").exists()
    assert project.git("status", "--porcelain", "--ignored") == "?? a.txt"
    assert "agent-team: " not in model.agent("lead").heard
    assert run.notices == []


def test_without_a_usable_python_the_run_does_not_start(client, model, project, tmp_path):
    replace_python(client, tmp_path, "exit 49")
    assert "needs Python 3.9 or later" in client.run("/agent-team fix it").text
    assert model.requests == []


def test_a_second_session_is_left_alone_and_cannot_approve(client, model, project):
    cast(model)
    client.run("/agent-team fix it")
    results = []
    model.lead = edits(project, results)
    other = client.run("Write a file.")
    assert not results[0].is_error
    assert "agent-team: " not in model.agent("lead").heard
    assert any("is open" in message.get("output", "") for message in other.messages)
    assert "another session leads" in client.run("/agent-team approve", "-c").text
    assert "is still open" in client.run("/agent-team something else", "-c").text
    assert where(client) == "ask plan"


def test_pause_lifts_every_guard_until_resume(client, model, project):
    results = []
    model.lead = edits(project, results)
    session = client.session()
    for prompt in ("/agent-team fix it", "/agent-team pause", "Write it yourself.", "/agent-team resume"):
        session.send(prompt)
    assert [refused(result) for result in results] == [True, False, True]


@pytest.mark.thorough
def test_abort_works_on_a_damaged_ledger(client, model, project):
    cast(model)
    client.run("/agent-team fix it")
    (newest(project).folder / "ledger.db").write_bytes(b"not a database" * 100)
    assert "/agent-team abort" in client.run("/agent-team approve", "-c").text
    assert "closed" in client.run("/agent-team abort", "-c").text
    assert where(client) == "done aborted"
    cast(model)
    client.run("/agent-team fix it")
    assert where(client) == "ask plan"


@pytest.mark.thorough
def test_abort_stops_the_workers(client, model, project):
    lead = cast(model, builder=plays(Stall()))
    session = client.session()
    session.send("/agent-team fix it")
    session.answer("Approve", wait=False)
    model.wait(lambda: any("waiting for fix" in notice and "Stop" in notice for notice in session.notices))
    session.send("/agent-team abort")
    assert (where(client), lead.calls[-1].tool) == ("done aborted", "TaskStop")


def test_a_run_survives_compaction_and_clear_and_redoes_nothing(client, model, project):
    lead = cast(model)
    session = client.session()
    session.send("/agent-team fix it")
    session.dismiss()
    for prompt in ("/compact", "Where were we?"):
        session.send(prompt)
        if session.question:
            session.dismiss()
    assert "You lead a team on this task" in model.agent("lead").request.text
    session.send("/agent-team approve")
    session.dismiss()
    session.send("/clear")
    session.send("/agent-team resume")
    assert session.question["question"].startswith("Approve going on with this plan?")
    session.answer("Approve")
    assert session.question["header"] == "Gate B"
    assert spawned(lead) == ["fix", "judge.reviewer"]


def test_a_killed_client_goes_on_where_it_was(client, model, project):
    victims = ["fix-1", "judge.reviewer-1"]
    lead = cast(model, **dict.fromkeys(victims, plays(Stall())))
    for prompt, victim in zip(["fix it", "resume"], victims):
        session = client.session()
        session.send(f"/agent-team {prompt}")
        session.answer("Approve", wait=False)
        model.wait(lambda name=victim: any(agent.name == name and agent.brief for agent in model.agents))
        session.kill()
    client.run("/agent-team resume")
    client.run("/agent-team approve", "-c")
    assert (where(client), spawned(lead)) == ("ask ship", ["fix", "fix", "judge.reviewer", "judge.reviewer"])


def test_a_run_that_came_with_a_clone_has_no_power(client, model, project, tmp_path):
    ran = tmp_path / "ran"
    cast(model, plan(criteria=[{**SUM, "check": f"touch '{ran}'"}]), builder=plays(Stall()))
    session = client.session()
    session.send("/agent-team fix it")
    session.answer("Approve", wait=False)
    model.wait(lambda: any(agent.brief for agent in model.agents))
    session.kill()
    ran.unlink()
    client.cwd = Path(shutil.copytree(project.path, tmp_path / "clone"))

    model.lead = plays(Call("Read", file_path=str(next(client.cwd.glob(".agent-team/runs/*/briefs/*")))))
    client.run("What is in here?")
    client.run("/agent-team approve", "-c")
    model.lead = Lead()
    client.run("/agent-team resume")
    assert (where(client), ran.exists()) == ("ask plan", False)


def test_a_dying_worker_is_continued_then_replaced_then_the_user_is_asked(client, model, project):
    def dies(me):
        while True:
            yield ApiError()

    lead = cast(model, builder=dies, **{"fix-3": FIXES})
    approved(client)
    assert [call.tool for call in lead.calls] == ["Write", "Agent", "SendMessage", "Agent", "SendMessage"]
    assert "Attempt 1, round 1: lost (" in model.agent("fix-2").brief
    assert where(client) == "ask escalation"
    client.run("/agent-team retry", "-c")
    assert where(client) == "ask ship"


@pytest.mark.thorough
def test_a_stopped_worker_is_replaced_and_has_no_claim_if_it_wakes(client, model, project):
    reading, woke = threading.Event(), []

    def sleeper(me):
        reading.set()
        yield bash("sleep 60")
        woke.append((yield bash("echo x > calc.py")))

    def stop(me, calls):
        reading.wait(60)
        calls.append(Call("TaskStop", task_id=newest(project).state.last("fix").address))

    def wake(me, calls):
        calls.append(Call("SendMessage", to=model.agent("fix-1").id, message="Go on."))

    cast(model, **{"fix-1": sleeper}).when("waiting for fix", stop).when("gate B", wake)
    approved(client)
    assert refused(woke[0], "[task-ended]")
    assert (where(client), project.read("calc.py")) == ("ask ship", FIXED)


@pytest.mark.thorough
def test_a_worker_may_wait_for_its_own_command_but_not_stop_before_its_brief(client, model, project):
    def hasty(me):
        # A scripted worker can stop before the client has told the hooks which task it was started for.
        until(model, project, "judge.reviewer", lambda worker: worker.address)
        yield report("Done without looking.")

    def patient(me):
        yield Call("Bash", command="until [ -e ~/go ]; do sleep 0.1; done", run_in_background=True)
        yield "Waiting for the command."
        yield from FIXES(me)

    lead = cast(model, builder=patient, **{"judge.reviewer-1:unread": hasty})
    session = client.session()
    session.send("/agent-team fix it")
    session.answer("Approve")
    model.wait(lambda: any("blocked by hook" in notice for notice in session.notices))
    (client.home / "go").touch()
    assert model.wait(lambda: session.question)["header"] == "Gate B"
    assert "SendMessage" not in [call.tool for call in lead.calls]
    assert newest(project).state.last("fix").sent_back == 0
    assert "waiting on its own background work" not in model.agent("lead").heard
    assert "You have not taken your task" in model.agent("reviewer").heard


@pytest.mark.thorough
def test_a_spawn_that_cannot_launch_goes_to_the_user(client, model, project):
    cast(model, plan(tasks=[{**FIX, "agent": "no-such-agent"}]))
    approved(client)
    assert where(client) == "ask escalation"
    assert "no-such-agent" in gate(project)


def test_a_crashing_hook_delays_the_run_but_never_passes_it(client, model, project):
    clone = client.install()
    for script in client.home.glob(".claude/plugins/**/hooks/subagent-stop.sh"):
        script.write_text("exit 1\n")
    (clone / "hooks/subagent-stop.sh").write_text("exit 1\n")
    cast(model, PLAN, builder=says(report()))
    approved(client)
    assert where(client) == "ask escalation"


@pytest.mark.thorough
def test_eight_workers_finish_at_once(client, model, project):
    together = threading.Barrier(8, timeout=100)

    def builder(me):
        yield Call("Write", file_path=str(project / f"{me.task}.txt"), content="x")
        together.wait()
        yield report()

    tasks = [task(f"t{number}", owns=[f"t{number}.txt"]) for number in range(8)]
    criteria = [{"id": "sum", "text": "All are there", "check": "test $(ls t[0-9]*.txt | wc -l) = 8"}]
    lead = cast(
        model, plan(tasks=tasks, criteria=criteria), builder=builder, reviewer=says(verdict(ids=["sum"]))
    )
    approved(client)
    assert where(client) == "ask ship"
    assert gate(project).count(".txt (new, +1 -0)") == 8
    assert {len(progress.attempts) for progress in newest(project).state.tasks.values()} == {1}
    assert "SendMessage" not in [call.tool for call in lead.calls]
    assert sum("<task-id>" in request.news for request in model.agent("lead").requests) <= 4
