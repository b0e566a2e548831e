import json
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml

from agent_team.engine.config import layers
from agent_team.engine.parsing import schema as schemas
from agent_team.errors import TeamError
from harness import REPOSITORY, write_tree

DEFAULTS = json.loads((REPOSITORY / "team.json").read_bytes())
OPUS = {"team.yaml": "roles: {reviewer: {model: opus}}\n"}
STAGES = """\
- {gate: plan}
- {id: make, from: plan}
- {id: audit, role: auditor, back_to: [make]}
- {id: judge, use: review, back_to: [make]}
- {gate: ship}
"""
AUDITOR = {"roles/auditor.yaml": "description: Audits.\nfinds: true\n"}


def head(path):
    return yaml.safe_load(path.read_text(encoding="utf-8").split("---")[1])


def test_with_no_customization_nothing_is_written_or_said(desk):
    assert desk.render() == DEFAULTS
    assert (desk.tree(), list(desk.home.iterdir()), desk.notices()) == ({}, [], "")
    assert desk.run("render", "--check")[0] == 0


def test_a_roles_model_tools_and_limit(desk):
    text = "roles: {reviewer: {model: opus, tools: [Read, mcp__db__query], max_turns: 9}}"
    team = desk.render({"team.yaml": text})
    role, front = team["roles"]["reviewer"], head(desk.agent("reviewer"))
    assert (role["agent"], role["model"]) == ("agent-team-reviewer", "opus")
    assert (front["name"], front["model"], front["maxTurns"]) == ("agent-team-reviewer", "opus", 9)
    assert front["tools"].split(", ") == role["tools"] == ["Read", "mcp__db__query"]
    assert team["roles"]["builder"] == DEFAULTS["roles"]["builder"]
    assert list(desk.agent("reviewer").parent.iterdir()) == [desk.agent("reviewer")]


@pytest.mark.parametrize("text", [STAGES, "audited:\n" + STAGES, "description: Audited.\nstages:\n" + STAGES])
def test_a_new_role_in_a_new_default_pattern(desk, text):
    team = desk.render({**AUDITOR, "patterns/audited.yaml": text, "team.yaml": "pattern: audited"})
    jsonschema.validate(team, schemas.load("compiled-team"))
    assert next(iter(team["patterns"])) == "audited"
    assert team["patterns"]["audited"]["stages"] == yaml.safe_load(STAGES)
    assert team["patterns"]["audited"]["playbook"].startswith("# Pattern `audited`")
    assert team["roles"]["auditor"]["agent"] == head(desk.agent("auditor"))["name"] == "agent-team-auditor"
    assert team["roles"]["auditor"]["prompt"].startswith("You are the auditor")


def test_a_role_that_judges_also_finds(desk):
    role = desk.render({"roles/judge.yaml": "description: Judges.\njudges: true"})["roles"]["judge"]
    assert (role["judges"], role["finds"], role["writes"]) == (True, True, False)


def test_project_goes_over_user_over_defaults_and_lists_add_up(desk):
    user = """
max_rounds: 5
review: split
limits: {parallel: 2, nudges: 1}
protected: [secrets]
setup: [a]
checks: [{id: lint, check: mine}, make types]
roles: {reviewer: {model: opus}, builder: {model: haiku}}
"""
    project = """
max_rounds: 3
limits: {parallel: 4}
protected: [vendor, secrets]
setup: [b]
checks: [{id: lint, check: ours}]
roles: {reviewer: {model: sonnet}, builder: {max_turns: 50}}
"""
    team = desk.render({"team.yaml": project}, user={"team.yaml": user})
    assert (team["max_rounds"], team["review"], team["tier"]) == (3, "split", DEFAULTS["tier"])
    assert team["limits"] == {**DEFAULTS["limits"], "parallel": 4, "nudges": 1}
    assert (team["protected"], team["setup"]) == (["secrets", "vendor"], ["a", "b"])
    assert [check["check"] for check in team["checks"]] == ["ours", "make types"]
    assert [team["roles"][name]["model"] for name in ("reviewer", "builder")] == ["sonnet", "haiku"]
    assert desk.notices() == ""


def test_a_projects_files_hold_nothing_personal_and_no_path(desk):
    desk.render({**OPUS, **AUDITOR})
    alone = desk.tree()
    desk.render(user={"team.yaml": "setup: [private]", "roles/reviewer.md.j2": "Private."})
    assert desk.tree() == alone
    for place in (desk.project.parent, REPOSITORY):
        assert str(place).encode() not in b"".join(alone.values())


def test_where_the_projects_agent_hides_the_users_the_prompt_goes_in_the_brief(desk):
    user = {"roles/reviewer.md.j2": "Mind the dates.", "roles/reviewer.yaml": "max_turns: 5"}
    role = desk.render(OPUS, user=user)["roles"]["reviewer"]
    assert "Mind the dates." in str(role["brief"])
    assert "your max_turns for it may not apply" in desk.notices()

    role = desk.render({"roles/reviewer.md.j2": "Mind the money."})["roles"]["reviewer"]
    assert "Mind the dates." not in str(role)


def test_one_layer_can_be_rendered_alone(desk):
    desk.write(OPUS)
    desk.write(OPUS, user=True)
    assert desk.run("render", "--user")[0] == 0
    assert (desk.home / ".claude/agents/agent-team-reviewer.md").exists()
    assert not desk.agent("reviewer").exists()


def test_render_finds_the_project_from_a_folder_inside_it(desk, monkeypatch):
    desk.write(OPUS)
    (desk.project / "deep/down").mkdir(parents=True)
    monkeypatch.chdir(desk.project / "deep/down")
    assert desk.render()["roles"]["reviewer"]["model"] == "opus"


def test_the_users_layer_follows_the_clients_config_folder(desk, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    write_tree(tmp_path / "config/agent-team", OPUS)
    assert desk.render()["roles"]["reviewer"]["model"] == "opus"
    assert (tmp_path / "config/agents/agent-team-reviewer.md").exists()


def test_a_file_edited_by_hand_is_neither_overwritten_nor_removed(desk):
    desk.render(OPUS)
    edited = desk.agent("reviewer").read_text() + "My own line.\n"
    desk.agent("reviewer").write_text(edited)
    [(file, _, said)] = desk.faults({"team.yaml": "roles: {reviewer: {model: haiku}}"})
    assert (file, "edited by hand" in said) == ("agent-team-reviewer.md", True)
    assert desk.team()["roles"]["reviewer"]["model"] == "opus"

    desk.write({"team.yaml": "max_rounds: 2"})
    code, printed = desk.run("render")
    assert (code, "so it is kept" in printed) == (0, True)
    assert desk.agent("reviewer").read_text() == edited


@pytest.mark.parametrize("name", ["agents/agent-team-reviewer.md", "agent-team/team.json"])
def test_somebody_elses_file_is_not_overwritten(desk, name):
    write_tree(desk.project / ".claude", {name: "Mine."})
    assert len(desk.faults(OPUS)) == 1
    assert (desk.project / ".claude" / name).read_text() == "Mine."


def test_what_is_no_longer_rendered_is_removed(desk):
    write_tree(desk.project, {".claude/agents/agent-team-mine.md": "Mine."})
    desk.render({**OPUS, **AUDITOR})
    (desk.folder / "roles/auditor.yaml").unlink()
    assert "auditor" not in desk.render()["roles"]
    assert not desk.agent("auditor").exists()

    shutil.rmtree(desk.folder)
    assert desk.render() == DEFAULTS
    assert list(desk.tree()) == [".claude/agents/agent-team-mine.md"]


def test_a_checkout_with_crlf_is_neither_stale_nor_edited(desk):
    team = desk.render(OPUS)
    write_tree(desk.project, {name: text.replace(b"\n", b"\r\n") for name, text in desk.tree().items()})
    assert (desk.team(), desk.notices(), desk.run("render", "--check")[0]) == (team, "", 0)
    assert desk.render({"team.yaml": "roles: {reviewer: {model: haiku}}"}) != team


def test_a_run_is_told_of_each_way_to_be_stale(desk):
    desk.write(OPUS)
    assert "never rendered" in desk.notices()
    assert desk.run("render", "--check")[0] == 1
    desk.render()
    assert desk.notices() == ""
    desk.agent("reviewer").unlink()
    assert "lacks" in desk.notices()
    desk.write({"roles/scout.md.j2": "Be brief."})
    assert "changed after it was rendered" in desk.notices()


def test_a_plugin_update_arrives_for_whatever_was_not_customized(desk, checkout):
    def in_plugin(*args, cwd=desk.project):
        env = {"HOME": str(desk.home), "PYTHONPATH": str(checkout / "src")}
        return subprocess.check_output([sys.executable, *args], cwd=cwd, env=env)

    def seen():
        code = (
            "import json, pathlib; from agent_team.engine.config import team; here = pathlib.Path.cwd(); "
            "print(json.dumps([team.load(here), team.notices(here)]))"
        )
        return json.loads(in_plugin("-S", "-c", code))

    desk.render(
        {"team.yaml": "roles: {reviewer: {tools: [Read, Bash]}}", "roles/reviewer.md.j2": "Mind SQL."}
    )
    for name, old, new in [
        ("team.yaml", "max_rounds: 3", "max_rounds: 4"),
        ("roles/_brief.md.j2", "Objective", "Aim"),
        ("roles/_role.md.j2", "## How to work", "## A better way"),
    ]:
        path = checkout / "templates" / name
        path.write_text(path.read_text().replace(old, new))
    in_plugin("-m", "agent_team", "render", cwd=checkout)

    team, [notice] = seen()
    assert (team["max_rounds"], team["roles"]["reviewer"]["tools"]) == (4, ["Read", "Bash"])
    assert "## Aim" in str(team["roles"]["reviewer"]["brief"])
    assert "A better way" in team["roles"]["builder"]["prompt"]
    assert "another version of the plugin" in notice

    in_plugin("-m", "agent_team", "render")
    assert seen()[1] == []
    assert all(text in desk.agent("reviewer").read_text() for text in ("A better way", "Mind SQL."))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:40], "cannot be read.*agent-team render"),
        (lambda text: "[]", "not a compiled team.*agent-team render"),
        (lambda text: text.replace("opus", "haiku"), "edited by hand.*agent-team render"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer agent-team.*Update the plugin"),
    ],
)
def test_a_damaged_compiled_team_is_refused_with_its_fix(desk, damage, said):
    desk.render(OPUS)
    path = desk.folder / "team.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(TeamError, match=said):
        desk.team()


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("team.yaml", "roles: {reviewer: {tools: [Read, Edit]}}", "read-only"),
        ("patterns/open.yaml", "- {id: make, from: plan}", "gate"),
        ("patterns/audited.yaml", STAGES, "auditor"),
    ],
)
def test_a_team_that_breaks_a_promise_is_not_rendered(desk, name, text, said):
    good = desk.render(OPUS)
    assert any(said in found[2] for found in desk.faults({name: text}))
    assert desk.team() == good


def test_a_project_cannot_lean_on_a_role_that_only_the_user_has(desk):
    desk.write(AUDITOR, user=True)
    [(file, line, said)] = desk.faults({"patterns/audited.yaml": STAGES})
    assert (file, line, "auditor" in said) == ("audited.yaml", 3, True)


def test_trusted_commands_and_build_output_add_up(desk):
    user = {"team.yaml": "trusted_commands: npm test\nbuild_output: out/\nboard: no"}
    team = desk.render({"team.yaml": "trusted_commands: [make]\nlimits: {untested_seconds: 0}"}, user=user)
    assert team["trusted_commands"] == ["npm test", "make"]
    built_in = json.loads((REPOSITORY / "team.json").read_bytes())["build_output"]
    assert "dist/" in built_in and team["build_output"] == [*built_in, "out/"]
    assert (team["board"], team["lead_builds"], team["limits"]["untested_seconds"]) == (False, True, 0)


def test_only_a_model_that_a_customization_names_is_chosen(desk):
    text = "roles: {reviewer: {model: Inherit}, builder: {model: sonnet}, scout: {max_turns: 5}}"
    named = {"roles/named.yaml": "description: Named.\nmodel: haiku"}
    roles = desk.render({"team.yaml": text, **AUDITOR, **named})["roles"]
    assert {name for name in roles if roles[name].get("model_chosen")} == {"reviewer", "builder", "named"}
    assert roles["reviewer"]["model"] == head(desk.agent("reviewer"))["model"] == "inherit"
    in_files = {name: head(desk.agent(name)).get("model") for name in ("builder", "scout", "auditor")}
    assert in_files == {"builder": "sonnet", "scout": None, "auditor": None}
    assert desk.run("validate", "--strict")[0] == 0


def test_extra_tools_add_to_the_plugins_list_without_pinning_it(desk):
    team = desk.render({"team.yaml": "roles: {reviewer: {extra_tools: mcp__db__query}}"})
    jsonschema.validate(team, schemas.load("compiled-team"))
    wanted = [*DEFAULTS["roles"]["reviewer"]["tools"], "mcp__db__query"]
    assert team["roles"]["reviewer"]["tools"] == head(desk.agent("reviewer"))["tools"].split(", ") == wanted

    updated = {**DEFAULTS, "roles": {"reviewer": {**DEFAULTS["roles"]["reviewer"], "tools": ["Read", "LSP"]}}}
    merged = layers.merge(updated, [layers.read_overlay(layers.project_layer(desk.project))])
    assert merged["roles"]["reviewer"]["tools"] == ["Read", "LSP", "mcp__db__query"]

    team = desk.render(user={"roles/reviewer.yaml": "extra_tools: [WebFetch]"})
    assert team["roles"]["reviewer"]["tools"][-2:] == ["WebFetch", "mcp__db__query"]
    assert "your extra_tools for it may not apply" in desk.notices()


def test_an_extra_tool_is_held_to_the_roles_rights_at_its_own_line(desk):
    [(file, line, said)] = desk.faults({"roles/reviewer.yaml": "extra_tools:\n  - WebFetch\n  - Edit\n"})
    assert (file, line, "read-only" in said) == ("reviewer.yaml", 3, True)
