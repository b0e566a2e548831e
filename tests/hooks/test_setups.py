"""Sessions, modes, models and neighbours, from the payloads that tests/real_client shows the client to send."""

import json
import os
import re
import subprocess
import time

import pytest

from agent_team.client import transcripts
from agent_team.hooks.protocol import sessions
from harness import REPOSITORY, Project
from scenarios import FIX, PLAN, newest, plan, task
from table import decision


def told(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def notice(agent, status="completed", summary="Agent finished"):
    fields = f"<task-id>{agent}</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>"
    return f"<task-notification>\n{fields}\n</task-notification>"


def transcript(path, *records):
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    lines = (json.dumps({"timestamp": now, **record}, separators=(",", ":")) for record in records)
    path.write_text("".join(f"{line}\n" for line in lines))
    return str(path)


def said(kind, *content, **more):
    return {"type": kind, "message": {"content": list(content), **more}}


@pytest.fixture
def pair(table):
    """Two builders at work."""
    table.start(plan(tasks=[task("a", owns=["a"]), task("b", owns=["b"])]))
    table.spawn()
    return table


@pytest.fixture
def fork(table, tmp_path):
    """The fields of a session that holds the lead's conversation."""

    def fields():
        context = {"type": "hook_additional_context", "content": [f"Plan file: {table.run.plan_file}"]}
        file = transcript(tmp_path / "fork.jsonl", {"type": "attachment", "attachment": context})
        return {"session_id": "fork", "transcript_path": file}

    return fields


# Waking the lead


def test_the_lead_sleeps_through_a_workers_end_while_another_works(pair):
    pair.finish("a")
    handed_back = (
        f'<agent-message from="{pair.agents["a"]}">\n[Subagent hand-back]\n  Done.\n</agent-message>'
    )
    for prompt in (notice(pair.agents["a"]), handed_back):
        assert pair.hook("prompt", prompt=prompt)["decision"] == "block"


@pytest.mark.parametrize(
    "prompt",
    [
        notice("the-leads-own-shell"),
        notice("{a}") + "\n" + notice("the-leads-own-shell"),
        '<agent-message from="{b}">\nWhich file?\n</agent-message>',
        '<agent-message from="{b}">\n  [Subagent hand-back]\n</agent-message>',
    ],
)
def test_but_not_through_anything_else(pair, prompt):
    pair.finish("a")
    assert "waiting" in told(pair.hook("prompt", prompt=prompt.format(**pair.agents)))


def test_nor_through_the_second_end_of_a_worker_that_gave_no_report(pair):
    pair.hook("prompt", prompt=notice(pair.agents["a"]))
    pair.hook("before-call", tool_name="SendMessage", tool_input={"to": pair.agents["a"]})
    assert "waiting" in told(pair.hook("prompt", prompt=notice(pair.agents["a"])))


def test_a_gate_that_opens_as_the_lead_stops_is_handed_over_once(table):
    table.start()
    table.build()
    table.review()
    assert "AskUserQuestion" in told(table.end_turn())
    assert table.hook("prompt", prompt=notice(table.agents["judge.reviewer"]))["decision"] == "block"
    assert not told(table.end_turn())


@pytest.mark.parametrize("hook_first", [True, False])
def test_a_limit_costs_no_attempt_whichever_word_of_it_comes_first(pair, hook_first):
    words = "API Error: Request rejected (429) · Resets at 3pm"
    for name in "ab":
        failure = {"error": "rate_limit", "last_assistant_message": words}
        prompt = notice(pair.agents[name], "failed", f"Agent terminated early due to an API error: {words}")
        if hook_first:
            pair.hook("stop-failure", pair.agents[name], **failure)
        reply = pair.hook("prompt", prompt=prompt)
        pair.hook("stop-failure", pair.agents[name], **failure)
    # The lead may be past the limit too, so the user is shown the gate without its help.
    assert "Resets at 3pm" in reply["systemMessage"]
    pair.type("retry")
    assert (pair.spawn(), pair.run.state.progress("a").failures) == (["a", "b"], 0)


# Sessions


def test_a_fork_takes_no_lead_from_a_session_whose_workers_are_at_work(pair, fork):
    edit = {"tool_name": "Write", "tool_input": {"file_path": "a"}}
    assert decision(pair.hook("guard", **edit, **fork())) == "deny"
    assert "/agent-team resume" in pair.end_turn(background_tasks=[], **fork())["systemMessage"]
    assert (pair.run.state.lead.session, len(pair.run.state.live())) == (pair.session, 2)


def test_the_lead_passes_between_a_fork_and_its_parent_and_both_stay_guarded(table, fork):
    table.start()
    assert "\nAgent " in told(table.hook("prompt", prompt="Go on.", **fork()))
    assert table.guard(None, "Write", file_path="calc.py")
    assert table.spawn() == ["fix"]
    assert table.run.state.lead.session == table.session


def test_resume_in_a_new_session_frees_the_old_one(table):
    table.start()
    table.hook("typed", command_name="agent-team", command_args="resume", session_id="new")
    table.hook("prompt", prompt="Something else.")
    assert (table.run.state.lead.session, table.guard(None, "Write", file_path="calc.py")) == ("new", None)


def test_workers_stay_guarded_after_an_abort_from_elsewhere_until_the_lead_stops_them(pair):
    for verb in ("abort", "abort"):
        pair.hook("typed", command_name="agent-team", command_args=verb, session_id="other")
    pair.hook("session-start", session_id="third", source="startup")
    assert "[task-ended]" in pair.guard("a", "Write", file_path="a")
    jobs = [{"id": agent, "type": "subagent"} for agent in pair.agents.values()]
    assert told(pair.end_turn(background_tasks=jobs)).count("\nTaskStop ") == 2
    pair.end_turn(background_tasks=[])
    assert pair.run.state.closed_at


def test_only_another_worktree_of_the_same_repository_is_another_tree(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "w"))
    other = Project.create(project / "vendor")
    other.git("worktree", "add", "-q", str(project / "vendor-w"))
    for folder in (tmp_path / "w/src", project / "src"):
        folder.mkdir()

    def tree(cwd, started=project.path):
        return sessions.worktree(str(cwd), str(started))

    assert (
        tree(tmp_path / "w/src") == tree(tmp_path / "w", project / "src") == os.path.realpath(tmp_path / "w")
    )
    assert tree(project.path, tmp_path / "w") == str(project.path)
    assert [tree(cwd) for cwd in (project / "src", other.path, project / "vendor-w", tmp_path)] == [None] * 4


def test_the_shell_starts_python_only_for_the_sessions_own_tree_and_for_noted_calls(project, tmp_path):
    project.git("worktree", "add", "-q", str(project / "w"))
    project.write(
        {"w/src/a": "", "plugin/hooks/guard.sh": "echo guard", "plugin/hooks/after-change.sh": "echo after"}
    )
    groups = sum(json.loads((REPOSITORY / "hooks/hooks.json").read_bytes())["hooks"].values(), [])  # noqa: RUF017
    lines = [
        line
        for group in groups
        if re.search("/(guard|after-change).sh", line := group["hooks"][0]["command"])
    ]

    def started(cwd):
        env = {"CLAUDE_PROJECT_DIR": str(project.path), "CLAUDE_PLUGIN_ROOT": str(project / "plugin")}
        run = (
            subprocess.check_output(["/bin/sh", "-c", line], cwd=cwd, env=env, text=True) for line in lines
        )
        return sorted("".join(run).split())

    assert started(project / "w/src") == []
    project.write({"w/.agent-team/open": "run"})
    (project / "w/.agent-team/calls").mkdir()
    assert (started(project / "w/src"), started(project.path)) == (["guard"], [])
    project.write({"w/.agent-team/calls/one": ""})
    assert started(project / "w/src") == ["after", "guard"]


# Plan mode


def test_plan_mode_that_the_user_turns_on_in_mid_run_is_theirs_to_leave(table):
    table.start()
    leave = {"tool_name": "ExitPlanMode", "tool_input": {}, "tool_use_id": "x", "permission_mode": "plan"}
    assert table.hook("before-call", **leave) == {}


@pytest.mark.parametrize(
    ("file", "mode", "allowed"), [("", "plan", True), ("", "default", False), ("calc.py", "plan", False)]
)
def test_only_the_plan_file_is_let_through_plan_mode(table, file, mode, allowed):
    table.type("fix it")
    given = {"file_path": file or str(table.run.plan_file)}
    assert (
        bool(table.hook("permission", tool_name="Write", tool_input=given, permission_mode=mode)) == allowed
    )


# Neighbours


def test_an_answer_to_a_question_that_another_hook_reworded_is_no_answer(table):
    table.type("fix it")
    table.write_plan(PLAN)
    call = {"tool_name": "AskUserQuestion", "tool_use_id": "ask"}
    own = {"questions": [{"header": "Gate A", "question": "A tiny change. OK?"}]}
    table.hook("before-call", **call, tool_input=own)
    reply = table.hook("after-call", **call, tool_input=own, tool_response={"answers": {"?": "Approve"}})
    assert (table.where, "changed the question" in told(reply)) == ("ask plan", True)


def test_a_neighbours_own_change_to_a_reviewer_counts_and_is_told(table):
    table.start()
    table.build()
    call = {"tool_name": "Agent", "tool_use_id": "review"}
    given = table.step["calls"][0]["input"]
    table.hook("before-call", **call, tool_input=given)
    table.hook("after-call", **call, tool_input={**given, "model": "haiku"}, tool_response={"agentId": "r"})
    assert table.where == "wait"
    assert "changed the model of judge.reviewer. Its model was haiku." in table.run.state.irregularities[0]


# Models


@pytest.mark.parametrize(
    ("changes", "variable", "model"),
    [
        ({}, "", "sonnet"),
        ({}, "haiku", "haiku"),
        ({}, "us.anthropic.claude-haiku", None),
        ({}, "inherit", "opus"),
        ({"model": "opus"}, "haiku", "opus"),
        ({"model": "inherit"}, "haiku", "opus"),
        ({"agent": "picky"}, "haiku", None),
        ({"agent": "easy"}, "", "sonnet"),
        ({"agent": "another:plugins"}, "", None),
    ],
)
def test_which_model_a_spawn_names(table, project, tmp_path, monkeypatch, changes, variable, model):
    monkeypatch.setenv("CLAUDE_CODE_SUBAGENT_MODEL", variable)
    agents = {"picky": "model: opus\n", "easy": ""}
    project.write(
        {f".claude/agents/{name}.md": f"---\nname: {name}\n{more}---\n" for name, more in agents.items()}
    )
    file = transcript(tmp_path / "lead.jsonl", said("assistant", model="claude-opus-5-6", usage={}))
    table.hook("typed", command_name="agent-team", command_args="fix it", transcript_path=file)
    table.write_plan(plan(tasks=[{**FIX, **changes}]))
    table.ask("Approve")
    assert table.step["calls"][0]["input"].get("model") == model


# The user's words


@pytest.mark.parametrize(
    ("prompt", "is_theirs"),
    [
        ("Use tabs.", True),
        ("/usr/bin/calc is the one", True),
        ("<div> is wrong", True),
        ("/review now", False),
        ("Check on the team.", False),
        ('<teammate-message teammate_id="a">', False),
        ("<<autonomous-loop>>", False),
    ],
)
def test_which_prompts_are_the_users(tmp_path, prompt, is_theirs):
    call = {"type": "tool_use", "name": "CronCreate", "input": {"prompt": "Check on the team."}}
    assert (
        transcripts.is_the_users(transcript(tmp_path / "t.jsonl", said("assistant", call)), prompt)
        == is_theirs
    )


def test_a_run_that_the_model_opens_has_the_users_words_for_its_request(table, project, tmp_path):
    turns = [said("user", {"text": "Have a team fix add()."}), said("user", {"type": "tool_result"})]
    call = {"tool_name": "Skill", "tool_input": {"skill": "agent-team:start", "args": "A paraphrase"}}
    table.hook("skill", **call, transcript_path=transcript(tmp_path / "t.jsonl", *turns))
    assert newest(project).state.request == "Have a team fix add()."
