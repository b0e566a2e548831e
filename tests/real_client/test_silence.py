"""A worker that falls silent fires no hook, so a watcher has to wake the lead."""

import subprocess

import pytest

from harness import Stall, plays, report, says
from scenarios import approved, cast, newest, plan, task


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, encoding="utf-8").stdout
    return state.strip()[:1] not in ("", "Z")


def start(client, model, *plans):
    lead = cast(model, *plans, builder=plays(Stall()))
    terminal = client.terminal()
    terminal.send("/agent-team fix it")
    terminal.answer("Approve")
    return lead, terminal


@pytest.mark.thorough
@pytest.mark.parametrize("entry", ["claude-desktop", "-p"])
def test_an_idle_lead_is_woken_to_prompt_and_then_replace_a_silent_worker(client, model, project, entry):
    client.customize("limits: {silent_seconds: 4}")
    lead = cast(model, **{"fix-1": plays(Stall()), "fix-2": says(report(status="blocked"))})
    if entry == "-p":
        approved(client)
    else:
        client.env["CLAUDE_CODE_ENTRYPOINT"] = entry
        session = client.session()
        session.send("/agent-team fix it")
        session.answer("Approve")
    tools = [call.tool for call in lead.calls if call.tool not in ("Write", "AskUserQuestion")]
    assert tools == ["Agent", "SendMessage", "TaskStop", "Agent"]


@pytest.mark.thorough
def test_a_workflow_whose_agents_are_silent_is_stopped_and_its_queue_started_again(client, model, project):
    client.customize("limits: {silent_seconds: 5}")
    # More than ever run at once.
    tasks = [task(f"t{number}", owns=[f"{number}.txt"]) for number in range(20)]
    lead, _ = start(client, model, plan(tier="workflow", tasks=tasks))
    model.wait(lambda: newest(project).state.last("t19") and newest(project).state.last("t19").attempt == 2)
    assert [call.tool for call in lead.calls[2:5]] == ["Workflow", "TaskStop", "Workflow"]
    assert newest(project).state.progress("t19").failures == 0


def test_the_watcher_ends_with_the_client(client, model, project):
    _, terminal = start(client, model)
    file = newest(project).folder / "watcher"
    pid = model.wait(lambda: file.exists() and file.read_text())
    assert is_running(pid)
    terminal.close()
    model.wait(lambda: not is_running(pid))
