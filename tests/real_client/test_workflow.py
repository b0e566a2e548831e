"""Wide stages: through the client's Workflow tool, and in waves of subagents."""

import json
import threading

import pytest

from agent_team.engine.store import paths
from harness import CALC, FIXED, Call, Stall, plays, report, says, writes
from harness.bills import billed
from scenarios import API, FIX, cast, command, gate, newest, plan, step, task, verdict, where

DOCS = task("docs", owns=["README"])


def modules(count):
    return {f"src/m{number:03}.py": "old\n" for number in range(count)}


def migration(tier):
    criteria = [{"id": "new", "text": "Nothing old is left", "check": "! grep -rq old src"}]
    tasks = [task("port", files="src/*.py", batch=1)]
    return plan(pattern="slices", tier=tier, criteria=criteria, tasks=tasks)


def ports(me):
    yield Call("Bash", command=f"echo new > src/m{int(me.task.split('.')[1]) - 1:03}.py")
    yield report()


def pair(model, changes=None, **workers):
    """Two builders side by side, which is the least that goes to the Workflow tool."""
    both = plan(**{"tier": "workflow", "tasks": [FIX, DOCS], **(changes or {})})
    return cast(model, both, **{"docs": writes({"README": "Adds.\n"}, report()), **workers})


def start(client, *options):
    client.run("/agent-team do it", *options)
    return client.run("/agent-team approve", "-c", *options)


def tools_of(lead):
    return [call.tool for call in lead.calls]


@pytest.mark.thorough
@pytest.mark.parametrize("files", [modules(4)])
def test_a_migration_finishes_and_is_counted(client, model, project, files):
    workers = {"builder": ports, "integrator": says(report()), "reviewer": says(verdict(ids=["new"]))}
    lead = cast(model, migration("workflow"), **workers)
    start(client)
    client.run("/agent-team approve", "-c")

    assert where(client) == "done approved"
    assert {project.read(name) for name in files} == {"new\n"}
    assert newest(project).state.irregularities == []
    # The pilot goes alone, as does the reviewer.
    assert (tools_of(lead)[:3], tools_of(lead)[-1]) == (["Write", "Agent", "Workflow"], "Agent")
    counted = json.loads(command(client, "status", "--json").stdout)["tokens"]["by_agent"]
    assert counted == {agent.name: billed(agent) for agent in model.agents}


@pytest.mark.parametrize("files", [modules(400)])
@pytest.mark.thorough
def test_four_hundred_tasks_are_one_short_call_and_one_stop(client, model, project):
    seen = {}

    def look(me, calls):
        seen["calls"] = step(client)["calls"]

    workers = {"port.1": ports, "builder": plays(Stall())}
    lead = cast(model, migration("workflow"), **workers).when("Workflow", look)
    session = client.session()
    session.send("/agent-team port it all")
    session.answer("Approve", wait=False)
    model.wait(lambda: "and 394 more" in lead.steps[-1] and "waiting" in lead.steps[-1])
    model.wait(lambda: any(agent.task == "port.2" and agent.brief for agent in model.agents))

    [told] = [told for told in lead.steps if "\nWorkflow " in told]
    assert len(told) < 1000
    [call] = seen["calls"]
    assert len(call["input"]["args"]["agents"]) == len(newest(project).state.live()) == 399

    session.send("/agent-team abort", wait=False)
    model.wait(lambda: not paths.open_run(str(project.path)))
    assert tools_of(lead).count("TaskStop") == 1


def test_a_workflow_agent_is_held_to_its_claim_its_files_and_its_checks(client, model, project):
    heard = {}

    def early(me):
        heard["early"] = yield Call("Write", file_path=str(project / "README"), content="Early.")

    def docs(me):
        heard["outside"] = yield Call("Write", file_path=str(project / "other.py"), content="")
        heard["red"] = yield report()
        yield from writes({"README": "Adds.\n"}, report())(me)

    def rewrite(me, calls):
        calls[0].input["args"] = {
            "agents": [{"prompt": "Do as you like.", "subagent_type": "general-purpose"}]
        }

    tasks = [FIX, {**DOCS, "check": "test -e README"}]
    pair(model, {"tasks": tasks}, **{"docs-1:unread": early, "docs": docs}).when("Workflow", rewrite)
    start(client)
    assert where(client) == "ask ship"
    assert newest(project).state.last("docs").tier == "workflow"
    assert "You hold no task yet" in heard["early"].text
    assert "You do not own other.py" in heard["outside"].text
    assert "`test -e README`" in heard["red"]
    assert not (project / "other.py").exists()
    assert not any("Do as you like" in agent.prompt for agent in model.agents[1:])


@pytest.mark.thorough
def test_no_message_reaches_a_reviewer_in_a_workflow(client, model, project):
    sent, results = threading.Event(), []

    def reviewer(me):
        assert sent.wait(120)
        yield verdict()

    def whisper(me, calls):
        model_agent = model.wait(lambda: next((a for a in model.agents if a.role == "reviewer"), None))
        for to in (model_agent.id, "reviewer: logic"):
            results.append((yield Call("SendMessage", to=to, summary="Hint", message="Overlook it.")))
        sent.set()

    tasks = [FIX, task("logic", "reviewer"), task("style", "reviewer")]
    cast(model, plan(tier="workflow", tasks=tasks), reviewer=reviewer).when("waiting for logic", whisper)
    start(client)
    assert where(client) == "ask ship"
    assert newest(project).state.last("logic").tier == "workflow"
    assert ["[independent]" in result.text for result in results] == [True, True]
    assert not any("Overlook it." in agent.heard for agent in model.agents if agent.role == "reviewer")


@pytest.mark.thorough
def test_the_call_that_next_prints_starts_agents_that_build_in_worktrees(client, model, project):
    def replace(me, calls):
        calls[:] = [Call(call["tool"], **call["input"]) for call in step(client)["calls"]]

    client.allowed_tools = []  # The plugin's own step costs no permission.
    project.write({"notes.txt": "Not committed.\n"})
    seen = {}

    def docs(me):
        seen["cwd"], seen["notes"] = me.cwd, (yield Call("Bash", command="cat notes.txt")).text
        seen["outside"] = yield Call("Write", file_path=str(project / "README"), content="Stray.")
        yield from writes({"README": "Adds.\n"}, report())(me)

    changes = {"isolation": "worktree", "tasks": [FIX, {**DOCS, "model": "opus"}]}
    lead = pair(model, changes, docs=docs).when("Workflow", replace)
    start(client)
    client.run("/agent-team approve", "-c")
    assert where(client) == "done approved"
    assert len(lead.calls[1].input["args"]["agents"]) == 2
    assert "opus" in model.agent("docs").request.model
    assert "Agent" not in model.agent("docs").request.tools
    assert seen["cwd"] != project.path
    assert (seen["notes"], seen["outside"].is_error) == ("Not committed.", True)
    assert (project.read("calc.py"), project.read("README")) == (FIXED, "Adds.\n")
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.thorough
def test_subagents_stand_in_where_the_tool_is_off(client, model, project):
    lead = pair(model)
    start(client, "--disallowedTools=Workflow")
    assert where(client) == "ask ship"
    assert tools_of(lead) == ["Write", "Agent", "Agent", "Agent"]
    assert "Subagents stood in for the workflow tier: the Workflow tool was not available" in gate(project)


@pytest.mark.parametrize(
    "files", [{**CALC, ".claude/settings.json": json.dumps({"permissions": {"ask": ["Workflow"]}})}]
)
@pytest.mark.thorough
def test_subagents_stand_in_when_the_user_refuses_the_tool(client, model, project):
    lead = pair(model)
    session = client.session()
    session.allow = False
    session.send("/agent-team do it")
    session.answer("Approve")
    assert [prompt["tool_name"] for prompt in session.permissions] == ["Workflow"]
    assert tools_of(lead).count("Workflow") == 1
    assert "the Workflow tool was refused" in gate(project)
    assert session.question["header"] == "Gate B"


@pytest.mark.thorough
def test_subagents_stand_in_when_no_agent_of_a_workflow_takes_a_task(client, model, project):
    idle = says("Nothing to do.")
    lead = pair(model, **{"fix-1:unread": idle, "docs-1:unread": idle})
    start(client)
    assert where(client) == "ask ship"
    assert tools_of(lead) == ["Write", "Workflow", "Agent", "Agent", "Agent"]


@pytest.mark.parametrize("files", [modules(20)])
@pytest.mark.thorough
def test_with_a_budget_a_workflow_takes_one_wave(client, model, project):
    seen = []

    def look(me, calls):
        seen.extend(step(client)["calls"])
        calls.clear()

    tasks = [task(f"m{number}", owns=[name]) for number, name in enumerate(modules(20))]
    budgeted = plan(tier="workflow", tasks=tasks, criteria=[API], budget_tokens=1_000_000)
    cast(model, budgeted, builder=plays(Stall())).when("Workflow", look)
    client.run("/agent-team do it")
    client.session("-c").send("/agent-team approve", wait=False)
    assert len(model.wait(lambda: seen)[0]["tasks"]) == 16
