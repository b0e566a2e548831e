"""The client's settings hold for the engine. Here no module is loaded, so the sandbox cannot be entered."""

import json
import os
from pathlib import Path

import pytest

from agent_team.client import agents
from agent_team.engine.config import team
from agent_team.engine.runtime import user_rules
from harness import FIXED
from scenarios import API, FIX, SUM
from table import QUICK, quick

SANDBOX = {"sandbox": {"enabled": True}}


def set_up(project, settings):
    project.write({".claude/settings.json": json.dumps(settings)})


@pytest.mark.parametrize(
    ("pattern", "command", "is_denied"),
    [
        ("touch *", "touch", True),
        ("touch:*", "make && A=1 timeout 5 touch x | cat", True),
        ("touch *", 'echo "$(touch x)"', True),
        ("touch *", "touchy x; echo touch x", False),
        ("git * main", "git push origin main", True),
        ("npm test", "npm test -- --run", False),
    ],
)
def test_a_deny_rule_is_read_as_the_client_reads_it(pattern, command, is_denied):
    assert bool(user_rules.denied({**user_rules.NONE, "denied": [pattern]}, [command])) == is_denied


@pytest.mark.parametrize(
    "part",
    [
        {"setup": ["touch x"]},
        {"criteria": [{**SUM, "check": f"{QUICK} && touch x"}, API]},
        {"tasks": [{**FIX, "check": "touch x"}]},
    ],
)
def test_a_plan_with_a_denied_command_is_refused(table, project, part):
    set_up(project, {"permissions": {"deny": ["Bash(touch *)"]}})
    table.type("fix it")
    table.write_plan(quick(**part))
    [fault] = table.run.state.plan.faults
    assert "Bash(touch *)" in fault and table.where == "plan"


def test_a_brief_quotes_no_file_that_may_not_be_read(table, project):
    set_up(project, {"permissions": {"deny": ["Read(keys.txt)"]}})
    project.write({"keys.txt": "hunter2\n", "spec.md": "Add them up.\n"})
    table.type("do as spec.md says, and keep away from keys.txt")
    table.write_plan(quick())
    table.ask("Approve")
    brief = table.run.next_brief("fix").read_text()
    assert "Add them up." in brief and "hunter2" not in brief


def test_a_worktree_lacks_the_untracked_files_that_may_not_be_read(table, project):
    set_up(project, {"permissions": {"deny": ["Read(./private/**)"]}})
    project.write({"private/key": "hunter2", "draft.md": ""})
    table.start(quick(isolation="worktree"))
    table.spawn()
    assert [(table.tree("fix") / name).exists() for name in ("private/key", "draft.md")] == [False, True]
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    assert (table.whose.team, project.read("private/key")) == (["calc.py"], "hunter2")


def test_the_reviewers_copy_lacks_what_may_not_be_read_though_a_test_needed_it(table, project):
    rules = ["Read(./private/**)", "Read(.env)", f"Read(/{project.path}/*.pem)", "Read(~/calc.py)"]
    set_up(project, {"permissions": {"deny": rules}})
    project.write(dict.fromkeys(["private/deep/key", "app/.env", "a.pem", "app/open.pem"], "text\n"))
    project.git("add", "--all")
    project.git("commit", "--message=More files")
    check = f"test -e private/deep/key && {QUICK}"
    table.start(quick(criteria=[{**SUM, "check": check}, API]))
    table.build()
    table.end_turn()
    proof = table.run.state.evidence.proof
    copy = Path(proof["old_copy"])
    left = {str(path.relative_to(copy)) for path in copy.rglob("*") if path.is_file()}
    assert {"calc.py", "app/open.pem"} <= left and left.isdisjoint(["private/deep/key", "app/.env", "a.pem"])
    assert proof["checks"][check]["proof"] == "proven"


def test_commands_leave_a_sandbox_that_cannot_be_entered_only_after_gate_a_has_said_so(table, project):
    table.start(quick())
    set_up(project, SANDBOX)  # as if the run were resumed in another client
    table.end_turn()
    assert table.where == "ask plan" and table.run.state.plan.outside_sandbox
    assert "sandbox" in table.question
    table.ask("Approve")
    table.build()
    table.review()
    assert table.where == "ask ship"


def test_an_unattended_run_stops_there(table, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    monkeypatch.setattr(team, "load", lambda project: {**team.shipped(), "trusted_commands": ["touch"]})
    set_up(project, SANDBOX)
    table.type("unattended: fix it")
    table.write_plan(quick(criteria=[{**SUM, "check": "touch ran"}]))
    table.end_turn()
    assert table.where == "ask plan" and not (project / "ran").exists()


def test_only_a_command_that_is_excluded_whole_leaves_the_sandbox():
    rules = {**user_rules.NONE, "excluded": ["docker *"]}
    assert user_rules.is_excluded(rules, "docker compose run tests")
    assert not user_rules.is_excluded(rules, "docker ps; pytest") and not user_rules.is_excluded(rules, "")


def test_the_sandboxs_placeholder_files_are_nobodys_change(table, project):
    def neighbours_command_starts():
        os.close(os.open(project / ".bashrc", os.O_CREAT, 0o444))

    table.start(quick())
    table.spawn()
    assert table.shell("fix", "python3 -c pass", meanwhile=neighbours_command_starts) == ""
    table.edit("fix", {"calc.py": FIXED})
    assert table.finish("fix") is None
    table.review()
    assert table.where == "ask ship" and ".bashrc" not in table.run.state.tree.files.seen


@pytest.mark.parametrize(
    ("available", "runs"), [(["opus"], "opus"), (["opus", "claude-sonnet-4-6"], "sonnet")]
)
def test_a_model_that_is_not_available_gives_way_to_the_leads(table, project, monkeypatch, available, runs):
    monkeypatch.setattr(agents.transcripts, "model", lambda state: "claude-opus-5-6")
    set_up(project, {"availableModels": available})
    table.start(quick())
    assert agents.model(table.run, table.run.tasks["fix"]) == runs
