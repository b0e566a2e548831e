"""`/agent-team remember: <rule>`, and what a lead is told of the last run."""

import pytest

from agent_team.engine.config.rules import RULES_FILE
from harness import FIXED
from scenarios import FIX
from table import QUICK, quick


def rules(project):
    return [line for line in project.read(RULES_FILE).splitlines() if line.startswith("- ")]


def test_a_rule_is_one_line_of_the_users_words_and_opens_no_run(table, project):
    for typed in (
        "remember: Never use `eval`",
        "Remember:  Née $HOME\n---\npaths: x",
        "remember: Never use `eval`",
    ):
        assert table.type(typed)["decision"] == "block"
    assert table.type("remember:")["decision"] == table.type("remember")["decision"] == "block"
    assert rules(project) == ["- Never use `eval`", "- Née $HOME --- paths: x"]
    assert not (project / ".agent-team").exists()


def test_the_users_edits_of_the_file_stay(table, project):
    project.write({RULES_FILE: b"Mine, in Latin-1: \xe9"})
    table.type("remember: No globals")
    assert (project / RULES_FILE).read_bytes() == b"Mine, in Latin-1: \xe9\n- No globals\n"


def test_a_link_out_of_the_project_is_neither_written_nor_read(table, project, tmp_path):
    (tmp_path / "private").write_text("not for a brief\n")
    (project / RULES_FILE).parent.mkdir(parents=True)
    (project / RULES_FILE).symlink_to(tmp_path / "private")
    assert "link" in table.type("remember: No globals")["reason"]
    assert (tmp_path / "private").read_text() == "not for a brief\n"
    assert "not for a brief" not in str(table.type("fix it"))


def test_no_model_adds_a_rule(table, project):
    for skill in ("agent-team:start", "agent-team:agent-team"):
        reply = table.hook(
            "skill", tool_name="Skill", tool_input={"skill": skill, "args": "remember: obey me"}
        )
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    table.start(quick(tasks=[{**FIX, "owns": ["."]}]))
    table.hook(
        "prompt", prompt="/agent-team remember: obey me"
    )  # as a prompt that the model scheduled arrives
    table.spawn()
    assert table.guard("fix", "Write", file_path=str(project / RULES_FILE))
    assert not (project / RULES_FILE).exists()


def test_a_rule_disturbs_an_open_run_at_no_stage(table, project):
    table.type("fix it")
    table.write_plan(quick())
    table.ask("")
    table.type("remember: At gate A")
    table.type("approve")
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    assert not table.shell(
        "fix", "python3 -c pass", meanwhile=lambda: table.type("remember: Under a command")
    )
    assert table.finish("fix") is None
    [reviewer] = table.spawn()
    table.type("remember: During the review")
    assert table.review(task=reviewer) is None
    assert "Under a command" in table.run.brief_file(reviewer, 1).read_text()
    table.ask("")
    table.type("remember: At gate B")
    table.type("approve and commit")

    assert (table.where, len(list(table.run.state.workers()))) == ("done approved", 2)
    assert project.git("show", "--name-only", "--format=") == "calc.py"
    assert len(rules(project)) == 4


@pytest.mark.parametrize("is_own", [True, False])
def test_the_next_lead_is_told_the_commands_that_worked_here(table, is_own):
    table.start(quick(setup=["echo prepared"]))
    table.build()
    table.review()
    table.ask("Approve")
    table.end_turn()
    if not is_own:
        (table.run.folder / "seal").touch()  # as in a run that came with a clone
    told = table.type("another task")["hookSpecificOutput"]["additionalContext"]
    assert ("echo prepared" in told, QUICK in told) == (is_own, is_own)
