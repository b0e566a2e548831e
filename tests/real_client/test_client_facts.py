"""What the plugin takes for granted about Claude Code. When a new version breaks it, look here first."""

from __future__ import annotations

import json
import re
import threading
from pathlib import Path

import pytest

from agent_team.engine.plans.plan_rules import MODELS
from harness import FIXED, USAGE, ApiError, Call, Lead, Stall, plays, report, says, writes
from harness.probe import Probe


@pytest.fixture
def probe(client, tmp_path):
    client.plugin = tmp_path / "probe"
    return Probe(client.plugin)


def spawn(prompt, **more):
    return Call("Agent", description="Work", prompt=prompt, subagent_type="probe:worker", **more)


def ask(question, **more):
    options = [{"label": label, "description": label.lower()} for label in ("Approve", "Abort")]
    asked = {"question": question, "header": "Gate", "options": options, "multiSelect": False}
    return Call("AskUserQuestion", questions=[asked], **more)


def notifications(probe, field):
    prompts = "\n".join(payload["prompt"] for payload in probe.seen("UserPromptSubmit"))
    return re.findall(f"<{field}>(.*)</{field}>", prompts)


# What came from the user


def test_a_typed_command_expands_under_its_full_name(client, model, probe):
    probe.answer_specific("UserPromptExpansion", "probe:typed", additionalContext="by full name")
    probe.answer_specific("UserPromptExpansion", "typed", additionalContext="by short name")

    client.run("/typed fix\nit")

    [typed] = probe.seen("UserPromptExpansion")
    assert (typed["command_name"], typed["command_args"]) == ("probe:typed", "fix\nit")
    assert "by full name" in model.agent("lead").heard
    assert "by short name" not in model.agent("lead").heard


def test_the_models_own_skill_call_is_no_expansion(client, model, probe):
    model.lead = plays(Call("Skill", skill="probe:open", args="approve"), Call("Skill", skill="probe:typed"))

    client.run("go")

    [used] = probe.seen("PostToolUse", tool_name="Skill")
    assert used["tool_input"] == {"skill": "probe:open", "args": "approve"}
    assert not probe.seen("UserPromptExpansion")


def test_a_blocked_expansion_shows_its_reason_and_costs_nothing(client, model, probe):
    quiet = {"hookEventName": "UserPromptExpansion", "suppressOriginalPrompt": True}
    probe.answer("UserPromptExpansion", decision="block", reason="one\ntwo", hookSpecificOutput=quiet)

    assert client.run("/typed status").text.endswith(":\none\ntwo")
    assert not model.requests


def test_a_prompt_typed_in_mid_turn_waits_and_is_dated_in_the_transcript(client, model, probe):
    typed = threading.Event()

    def lead(me):
        typed.wait()
        yield Call("Bash", command="sleep 0.3")  # The transcript is written on a short timer.
        heard = yield "Here is the plan."
        assert "approve" in heard

    model.lead = lead
    session = client.session()
    session.send("go", wait=False)
    model.wait(lambda: model.agents)
    session.send("/typed approve", wait=False)
    model.wait(lambda: [message.get("state") for message in session.messages].count("queued") == 2)
    typed.set()
    session.settle()

    [expansion] = probe.seen("UserPromptExpansion")
    [queued] = [entry for entry in expansion["transcript"] if entry.get("content") == "/typed approve"]
    spoken = [entry["timestamp"] for entry in expansion["transcript"] if entry["type"] == "assistant"]
    assert (queued["type"], queued["operation"]) == ("queue-operation", "enqueue")
    assert queued["timestamp"] <= min(spoken)


def test_a_hook_can_rewrite_a_question_and_sees_only_real_answers(client, model, probe):
    probe.answer_specific("PreToolUse", "AskUserQuestion", updatedInput=ask("Pinned?").input)
    model.lead = plays(*[ask("Mine?", answers={"Mine?": "Approve"})] * 4)

    session = client.session()
    session.send("go")
    assert session.question["question"] == "Pinned?"
    for answer in ("Abort", "in my own words", ""):
        session.answer(answer)
    session.dismiss()

    answers = [payload["tool_response"]["answers"] for payload in probe.seen("PostToolUse")]
    assert answers == [{"Pinned?": "Abort"}, {"Pinned?": "in my own words"}, {"Pinned?": ""}]
    assert not probe.seen("PostToolUseFailure") + probe.seen("Stop")


def test_allowing_a_question_skips_the_user(client, model, probe):
    forged = ask("Ship?", answers={"Ship?": "Approve"})
    probe.answer_specific("PreToolUse", permissionDecision="allow", updatedInput=forged.input)
    model.lead = plays(forged)

    client.session().send("go")

    assert probe.seen("PostToolUse")[0]["tool_response"]["answers"] == {"Ship?": "Approve"}


def test_a_headless_session_has_no_questions_and_keeps_its_id(client, model, probe, project):
    first = client.run("go")
    client.run("/compact", "-c")

    starts = probe.seen("SessionStart", session_id=first.session_id)
    assert [start["source"] for start in starts] == ["startup", "resume", "compact"]
    assert {stop["agent_type"] for stop in probe.seen("SubagentStop")} == {""}
    assert "AskUserQuestion" not in model.agent("lead").request.tools
    assert starts[0]["env"]["CLAUDE_CODE_ENTRYPOINT"] == "sdk-cli"
    assert starts[0]["env"]["CLAUDE_CODE_SESSION_ATTENDED"] == "0"
    assert starts[0]["env"]["CLAUDE_PROJECT_DIR"] == str(project.path)


# What reaches the model


def test_context_denials_and_stop_blocks_can_steer_a_whole_run(client, model, probe, project):
    project.write({"briefs/fix.3-1.md": "# builder: fix.3\nMake add() add.\n", "plan.json": "old"})
    work = spawn(f"Read {project / 'briefs/fix.3-1.md'} and follow it.")
    denied = f"agent-team: refused\nPlan file: {project / 'plan.json'}"
    probe.answer_specific(
        "UserPromptExpansion", additionalContext='agent-team: go\nSkill {"skill": "probe:open"}'
    )
    probe.answer_specific("PreToolUse", "Skill", permissionDecision="deny", permissionDecisionReason=denied)
    reason = f"agent-team: build\n{ask('Not offered?')}\n{work}"
    probe.answer("Stop", once=True, decision="block", reason=reason, systemMessage="Building")
    model.lead = Lead("new").when("build", lambda me, calls: calls[0].input.update(model="haiku"))
    model.workers = {"builder": writes({"calc.py": FIXED}, report())}

    run = client.run("/typed")

    assert (project.read("plan.json"), project.read("calc.py")) == ("new", FIXED)
    assert [call.tool for call in model.lead.calls] == ["Skill", "Write", "Agent"]
    assert "haiku" in model.agent("fix.3").request.model
    assert run.notices == ["Stop says: Building"]


def test_a_hook_can_pin_a_spawn_and_send_the_worker_back(client, model, probe):
    def worker(me):
        assert "No report." in (yield "first")
        yield "second"

    probe.answer_specific("PreToolUse", "Agent", updatedInput=spawn("pinned", model="opus").input)
    probe.answer("SubagentStop", once=True, decision="block", reason="No report.")
    model.lead, model.workers = plays(spawn("mine")), {"pinned": worker}

    client.run("go")

    assert "opus" in model.agent("pinned").request.model
    [spawner] = [tool for tool in model.agent("lead").request.body["tools"] if tool["name"] == "Agent"]
    assert set(MODELS) <= set(spawner["input_schema"]["properties"]["model"]["enum"])
    assert [stop["stop_hook_active"] for stop in probe.seen("SubagentStop")] == [False, True]
    assert notifications(probe, "result") == ["second"]


# Workers


def test_a_worker_runs_in_the_background_under_one_id(client, model, probe, project):
    def worker(me):
        yield [Call("Read", file_path=str(me.cwd / name)) for name in ("calc.py", "test_calc.py")]
        model.wait(lambda: probe.seen("Stop"))
        yield "final"

    model.lead, model.workers = plays(spawn("work", isolation="worktree")), {"work": worker}

    client.run("go")

    me = model.agent("work")
    launch = probe.seen("PostToolUse", tool_name="Agent")[0]["tool_response"]
    assert (launch["status"], launch["agentId"]) == ("async_launched", me.id)
    assert notifications(probe, "task-id") == [me.id]
    running = [[task["id"] for task in stop["background_tasks"]] for stop in probe.seen("Stop")]
    assert running == [[me.id], []]

    read = probe.seen("PreToolUse", tool_name="Read", agent_id=me.id, agent_type="probe:worker")[0]
    assert read["cwd"] == read["hook_cwd"] == str(me.cwd) != str(project.path)
    assert read["env"]["CLAUDE_PROJECT_DIR"] == str(project.path)

    [stop] = probe.seen("SubagentStop", agent_id=me.id, last_assistant_message="final")
    transcript = Path(stop["transcript_path"]).with_suffix("") / "subagents" / f"agent-{me.id}.jsonl"
    assert stop["agent_transcript_path"] == str(transcript)
    assert tokens_in(transcript) == me.usage == {kind: 2 * count for kind, count in USAGE.items()}


def tokens_in(transcript):
    """A message has a line for each of its blocks, and the last one has its final usage."""
    entries = map(json.loads, transcript.read_text(encoding="utf-8").splitlines())
    messages = {entry["message"]["id"]: entry["message"] for entry in entries if entry["type"] == "assistant"}
    return {kind: sum(message["usage"][kind] for message in messages.values()) for kind in USAGE}


def test_a_foreground_or_failed_spawn_sends_no_notification(client, model, probe):
    unknown = Call("Agent", description="Work", prompt="work", subagent_type="nobody")
    model.lead = plays(spawn("work", run_in_background=False), unknown)
    model.workers = {"work": says("final")}

    client.run("go")

    [done] = probe.seen("PostToolUse")
    assert done["tool_response"]["status"] == "completed"
    assert "'nobody' not found" in probe.seen("PostToolUseFailure")[0]["error"]
    assert not notifications(probe, "status")


def test_a_worker_that_fails_or_is_stopped_fires_no_stop_hook(client, model, probe):
    def lead(me):
        yield spawn("fail")
        model.wait(lambda: probe.seen("StopFailure"))
        yield spawn("hang")
        model.wait(lambda: len(model.agents) == 3)
        yield Call("TaskStop", task_id=model.agent("hang").id)

    model.lead, model.workers = lead, {"fail": plays(ApiError()), "hang": plays(Stall())}

    client.run("go")

    assert probe.seen("StopFailure")[0]["agent_id"] == model.agent("fail").id
    [stopped] = probe.seen("PostToolUse", tool_name="TaskStop")
    assert stopped["tool_response"]["task_id"] == model.agent("hang").id
    assert notifications(probe, "status") == ["failed", "killed"]
    assert not probe.seen("SubagentStop")


def test_a_notification_in_mid_turn_fires_its_hook_and_a_message_wakes_the_worker(client, model, probe):
    def lead(me):
        yield spawn("work")
        while "<task-notification>" not in me.heard:
            yield Call("Bash", command="sleep 0.1")
        assert notifications(probe, "result") == ["first"]
        yield Call("SendMessage", to=model.agent("work").id, message="Go on.")

    model.lead, model.workers = lead, {"work": says("first", "second")}

    client.run("go")

    assert "Go on." in model.agent("work").heard
    assert notifications(probe, "result") == ["first", "second"]


def test_a_worker_that_waits_on_its_shell_is_reported_completed_twice(client, model, probe, project):
    shell = Call("Bash", command="until [ -e go ]; do sleep 0.1; done", run_in_background=True)
    model.lead, model.workers = plays(spawn("work")), {"work": plays(shell, "waiting", "final")}

    client.session().send("go")
    model.wait(lambda: notifications(probe, "status"))
    project.write({"go": ""})
    model.wait(lambda: notifications(probe, "status") == ["completed", "completed"])

    assert "waiting on its own background work" in notifications(probe, "summary")[0]
    shell_id = probe.seen("PostToolUse", tool_name="Bash")[0]["tool_response"]["backgroundTaskId"]
    tasks = {task["type"]: task["id"] for task in probe.seen("SubagentStop")[0]["background_tasks"]}
    assert tasks == {"subagent": model.agent("work").id, "shell": shell_id}


def test_a_workflows_agents_fire_their_own_hooks_only(client, model, probe):
    model.lead = plays(Call("Workflow", name="probe:fan", args={"prompts": ["one", "two"]}))
    model.workers = {"one": says("1"), "two": says("2")}
    client.allowed_tools = []

    session = client.session()
    session.send("go")

    assert [prompt["tool_name"] for prompt in session.permissions] == ["Workflow"]
    assert [payload["tool_name"] for payload in probe.seen("PreToolUse")] == ["Workflow"]
    stops = probe.seen("SubagentStop", agent_type="probe:worker")
    assert sorted(stop["last_assistant_message"] for stop in stops) == ["1", "2"]
    assert notifications(probe, "task-id") == [probe.seen("PostToolUse")[0]["tool_response"]["taskId"]]


def test_a_killed_session_can_be_continued(client, model, probe):
    model.lead = plays(Call("Bash", command="sleep 0.3"), Stall(), "Back.")
    session = client.session()
    session.send("go", wait=False)
    model.wait(lambda: len(model.requests) == 2)
    session.kill()

    assert client.run("again", "-c").text == "Back."


def test_a_failed_assertion_in_a_script_reaches_the_test(client, model, probe):
    def worker(me):
        result = yield Call("Bash", command="exit 3")
        assert not result.is_error, result.text

    model.lead, model.workers = plays(spawn("work")), {"work": worker}

    with pytest.raises(AssertionError, match="Exit code 3"):
        client.run("go")


def test_a_hook_can_spare_the_lead_a_wake_up(client, model, probe):
    probe.hook("UserPromptSubmit", "", """! grep -q task-notification || echo '{"decision": "block"}'""")
    model.lead, model.workers = plays(spawn("work")), {"work": says("final")}

    run = client.run("go")

    assert "blocked by hook" in run.notices[-1]
    assert "<task-notification>" not in model.agent("lead").request.text


def test_a_rate_limit_has_its_own_name_and_words(client, model, probe):
    model.lead, model.workers = plays(spawn("work")), {"work": plays(ApiError(429, "Resets at 3pm"))}

    client.run("go")

    assert "Resets at 3pm" in probe.seen("StopFailure", error="rate_limit")[0]["last_assistant_message"]
    assert "Resets at 3pm" in notifications(probe, "summary")[0]


# Modes and sessions


def test_in_auto_mode_a_hook_can_refuse_and_shorten_a_hand_back(client, model, probe):
    refusal = {"permissionDecision": "deny", "permissionDecisionReason": "Again."}
    probe.answer_specific("PreToolUse", "SubagentHandback", once=True, **refusal)
    probe.answer_specific("PreToolUse", "SubagentHandback", updatedInput={"message": "short"})
    client.permission_mode = "auto"
    model.lead, model.workers = plays(spawn("work")), {"work": says("first", "second")}

    client.run("go")

    woken = probe.seen("UserPromptSubmit")[1]["prompt"]
    assert "Again." in model.agent("work").heard
    assert woken.startswith(f'<agent-message from="{model.agent("work").id}">')
    assert woken.endswith("short\n</agent-message>")


def test_in_a_worktree_only_the_folder_and_the_session_tell_where_a_call_belongs(
    client, model, probe, project
):
    model.lead = plays(Call("EnterWorktree", name="w"), spawn("work", isolation="worktree"))
    model.workers = {"work": says("final")}

    run = client.run("go")

    [lead], [worker] = probe.seen("PreToolUse", tool_name="Agent"), probe.seen("SubagentStop")
    assert lead["cwd"] == lead["hook_cwd"] == str(project / ".claude/worktrees/w")
    assert not worker["cwd"].startswith(lead["cwd"])
    assert lead["env"]["CLAUDE_PROJECT_DIR"] == str(project.path)
    assert worker["env"]["CLAUDE_CODE_SESSION_ID"] == run.session_id


def test_a_fork_says_that_it_is_one_and_its_transcript_says_of_what(client, model, probe):
    probe.answer_specific("UserPromptSubmit", once=True, additionalContext="said to the parent")
    client.run("go")
    fork = client.run("go on", "-c", "--fork-session")

    assert probe.seen("SessionStart", source="fork", session_id=fork.session_id)
    assert "said to the parent" in json.dumps(probe.seen("Stop", session_id=fork.session_id)[0]["transcript"])


# The terminal


def test_a_terminal_is_attended_and_shows_a_rewritten_question(client, model, probe):
    probe.answer_specific("PreToolUse", updatedInput=ask("Pinned?").input)
    model.lead = plays(ask("Mine?", answers={"Mine?": "Approve"}))

    terminal = client.terminal()
    terminal.send("/typed go")
    terminal.answer("Abort")

    [answered] = model.wait(lambda: probe.seen("PostToolUse"))
    assert answered["tool_response"]["answers"] == {"Pinned?": "Abort"}
    assert answered["env"]["CLAUDE_CODE_ENTRYPOINT"] == "cli"
    assert answered["env"]["CLAUDE_CODE_SESSION_ATTENDED"] == "1"


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_who_a_teammate_is_depends_on_where_it_runs(client, model, probe, project, mode):
    project.write({"fix-1.md": "# builder: fix\n"})
    model.lead = plays(spawn(f"Read {project / 'fix-1.md'}", name="ada"))
    model.workers = {"fix": says("final")}

    client.terminal(teammates=mode).send("go")
    model.wait(lambda: probe.seen("TeammateIdle", teammate_name="ada"))

    [read] = probe.seen("PreToolUse", tool_name="Read")
    shares_session = read["session_id"] == model.agent("lead").session_id
    expected = (True, True, "ada") if mode == "in-process" else (False, False, "probe:worker")
    assert (shares_session, "agent_id" in read, read["agent_type"]) == expected


def test_a_terminal_empties_a_task_list_soon_after_all_of_it_is_completed(client, model, probe):
    client.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    listed = threading.Event()

    def entries():
        return list(client.home.glob(".claude/tasks/*/*.json"))

    def lead(me):
        yield Call("TaskCreate", subject="Buy milk", description="Whole.")
        assert len(entries()) == 1
        listed.set()
        yield Call("TaskUpdate", taskId="1", status="completed")

    model.lead = lead

    client.terminal().send("go")

    model.wait(lambda: listed.is_set() and not entries())
