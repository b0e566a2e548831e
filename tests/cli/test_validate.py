"""What a path is taken for, what is printed, and the exit codes."""

from pathlib import Path

import pytest

from agent_team.cli import main
from harness import REPOSITORY, write_tree

EXAMPLES = REPOSITORY / "tests/validate/examples"
AGENT = "---\nname: reader\ndescription: Reads\ntools: Raed\n---\nRead.\n"


def test_text_has_place_cause_and_fix(tmp_path, capsys):
    write_tree(tmp_path, {"reader.md": AGENT})
    assert main(["validate", "reader.md"]) == 1
    finding, summary = capsys.readouterr().out.splitlines()
    assert finding.startswith("reader.md:4: error: ")
    assert finding.endswith("has no tool `Raed`. Did you mean `Read`?")
    assert summary.endswith("reader.md: 1 error, 0 warnings.")


def test_strict_fails_on_a_warning(check):
    assert check(EXAMPLES / "warned/links")[0] == 0
    assert check(EXAMPLES / "warned/links", "--strict")[0] == 1
    assert check(EXAMPLES / "good/skill", "--strict")[0] == 0


@pytest.mark.parametrize(
    ("name", "why"), [("gone", "does not exist"), ("src", "is not a"), ("src/a.py", "is not a")]
)
def test_a_path_with_nothing_to_check_is_wrong_usage(name, why, tmp_path, capsys):
    write_tree(tmp_path, {"src/a.py": ""})
    with pytest.raises(SystemExit) as exit:
        main(["validate", name])
    assert exit.value.code == 2
    assert f"{name} {why}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("bad/agents/agents", "second.md"),
        ("bad/agents/agents/model.md", "model.md"),
        ("bad/hooks/hooks", "hooks.json"),
        ("bad/hooks/hooks/hooks.json", "hooks.json"),
        ("bad/manifest/.claude-plugin/plugin.json", "plugin.json"),
        ("bad/marketplace/inner", "reader.md"),
        ("bad/plan/plan.json", "plan.json"),
        ("bad/project/.claude", "nameless.md"),
        ("bad/project/.claude/agents/nameless.md", "nameless.md"),
        ("bad/settings/.claude/agent-team", "team.yaml"),
        ("bad/settings/.claude/agent-team/team.yaml", "team.yaml"),
        ("bad/skills/commands/ship.md", "ship.md"),
        ("bad/skills/skills", "loose.md"),
        ("bad/skills/skills/deploy/SKILL.md", "SKILL.md"),
        ("bad/templates/.claude/agent-team/roles/reviewer.md.j2", "reviewer.md.j2"),
        ("bad/workflows/workflows/late.js", "late.js"),
        ("warned/links/reference/forms.md", "forms.md"),
    ],
)
def test_a_part_gets_the_findings_that_it_has_in_the_whole(path, file, check):
    def of_file(findings):
        return [finding for finding in findings if Path(finding["file"]).name == file]

    part = of_file(check(EXAMPLES / path)[1])
    whole = of_file(check(EXAMPLES.joinpath(*path.split("/")[:2]))[1])
    assert part
    assert all(finding in whole for finding in part)


def test_without_a_path_the_project_and_the_user_are_checked(tmp_path, check, monkeypatch):
    write_tree(tmp_path, {"project/.claude/agents/reader.md": AGENT, "config/agent-team/team.yml": "tier: x"})
    write_tree(tmp_path, {"project/src/a.py": "", "project/.git/HEAD": ""})
    monkeypatch.chdir(tmp_path / "project/src")
    assert [Path(finding["file"]).name for finding in check()[1]] == ["team.yml", "reader.md"]


def test_hooks_in_settings_are_checked(tmp_path, check):
    write_tree(tmp_path, {".claude/settings.json": '{"model": "opus",\n\t"hooks": {\n\t\t"Stpo": []}}'})
    (finding,) = check(tmp_path)[1]
    assert (finding["line"], finding["fix"]) == (3, "Did you mean `Stop`?")


def test_without_node_a_workflow_is_said_to_be_unparsed(check, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    code, (finding,) = check(EXAMPLES / "good/plugin")
    assert code == 0
    assert "syntax was not checked" in finding["cause"]


def test_half_a_character_can_be_printed(tmp_path, capsys):
    write_tree(tmp_path, {"hooks.json": '{"hooks": {"Stop\\ud800": []}}'})
    assert main(["validate", "hooks.json"]) == 1
    assert "has no event `Stop\\ud800`" in capsys.readouterr().out
