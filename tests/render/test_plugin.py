import json
import os
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml

from agent_team.engine.core.team import Pattern, Role, Team
from agent_team.engine.parsing import schema as schemas
from agent_team.render.formats import skill_text
from agent_team.render.plugin import RENDERED
from harness import REPOSITORY, write_tree

TEAM = json.loads((REPOSITORY / "team.json").read_bytes())


def frontmatter(path):
    return yaml.safe_load(path.read_text(encoding="utf-8").split("---")[1])


def rendered(root):
    return {str(path.relative_to(root)): path.read_bytes() for glob in RENDERED for path in root.glob(glob)}


@pytest.fixture
def inside(checkout, desk, monkeypatch):
    monkeypatch.chdir(checkout / "templates")
    return checkout


@pytest.mark.parametrize("seed", ["1", "2"])
def test_rendering_from_nothing_gives_the_committed_bytes(checkout, desk, seed):
    for name in rendered(checkout):
        (checkout / name).unlink()
    command = [sys.executable, checkout / "scripts/agent-team", "render"]
    env = {"HOME": str(desk.home), "PYTHONHASHSEED": seed, "LC_ALL": "C"}
    subprocess.run(command, cwd=checkout, env=env, check=True)
    assert rendered(checkout) == rendered(REPOSITORY), "Run scripts/agent-team render and commit the result."
    assert all(os.access(script, os.X_OK) for script in checkout.glob("hooks/*.sh"))


def test_check_names_each_kind_of_drift_and_render_mends_it(inside, desk):
    write_tree(inside, {"agents/builder.md": "edited", "skills/old/SKILL.md": "left over"})
    (inside / "hooks/stop.sh").chmod(0o644)
    (inside / "team.json").unlink()
    before = rendered(inside)
    code, printed = desk.run("render", "--check", "--json")
    drift = {os.path.relpath(change["file"], inside) for change in json.loads(printed)["changes"]}
    assert (code, drift) == (1, {"agents/builder.md", "skills/old/SKILL.md", "hooks/stop.sh", "team.json"})
    assert rendered(inside) == before

    assert desk.run("render")[0] == 0
    assert rendered(inside) == rendered(REPOSITORY)
    assert not (inside / "skills/old").exists()


def test_the_plugin_takes_nothing_from_a_customization(inside, desk):
    desk.write({"team.yaml": "max_rounds: 9"}, user=True)
    write_tree(inside, {".claude/agent-team/team.yaml": "max_rounds: 8"})
    assert desk.run("render") == (0, "Everything is up to date.\n")


def test_an_undefined_name_stops_the_whole_render(inside, desk):
    write_tree(inside, {"templates/skills/lead.md.j2": "Hello.\n{{ team.max_round }}\n"})
    (inside / "agents/scout.md").unlink()
    code, printed = desk.run("render")
    assert code == 1
    assert "lead.md.j2:2: error: `max_round` is undefined. Did you mean `max_rounds`?" in printed
    assert not (inside / "agents/scout.md").exists()


def test_workflow_templates_are_rendered_but_not_their_partials(inside, desk):
    files = {
        "wide.js.j2": 'const most = {% include "_most.js.j2" %}',
        "_most.js.j2": "{{ team.max_rounds }};",
    }
    write_tree(inside / "templates/workflows", files)
    assert desk.run("render")[0] == 0
    assert (inside / "workflows/wide.js").read_text() == f"const most = {TEAM['max_rounds']};\n"
    assert not (inside / "workflows/_most.js").exists()


def test_a_description_is_not_read_as_a_skills_argument(inside, desk):
    write_tree(
        inside,
        {
            "templates/patterns/cheap.yaml": "description: under $1\nstages: "
            + json.dumps(TEAM["patterns"]["build"]["stages"])
        },
    )
    assert desk.run("render")[0] == 0
    assert r"under \$1" in (inside / "skills/agent-team/SKILL.md").read_text()
    assert skill_text("$ARGUMENTS, $HOME and !`ls`") == r"\$ARGUMENTS, $HOME and ! `ls`"


def test_a_script_can_quote_a_value(inside, desk):
    write_tree(inside, {"templates/hooks/hook.sh.j2": """#!/bin/sh\nprintf %s {{ "it's $1" | quote }}\n"""})
    assert desk.run("render")[0] == 0
    assert subprocess.check_output([inside / "hooks/stop.sh", "an argument"]) == b"it's $1"


def test_the_main_skill_fits_its_budget():
    assert (REPOSITORY / "skills/agent-team/SKILL.md").stat().st_size <= 6000


def test_the_descriptions_that_are_always_loaded_fit_their_budget():
    heads = [frontmatter(path) for glob in RENDERED[:2] for path in REPOSITORY.glob(glob)]
    loaded = [head["description"] for head in heads if not head.get("disable-model-invocation")]
    assert len(loaded) > len(TEAM["roles"])
    assert len("".join(loaded).encode()) <= 850


@pytest.mark.parametrize("name", TEAM["roles"])
def test_an_agent_has_its_roles_tools_and_leaves_the_default_model_to_the_call(name):
    head, role = frontmatter(REPOSITORY / f"agents/{name}.md"), TEAM["roles"][name]
    assert (head["name"], head.get("model"), head["tools"].split(", ")) == (name, None, role["tools"])
    assert role["agent"] == f"agent-team:{name}"


def test_the_compiled_team_fits_its_schema_and_its_types():
    jsonschema.validate(TEAM, schemas.load("compiled-team"))
    assert TEAM.keys() == Team.__annotations__.keys()
    assert TEAM["roles"]["scout"].keys() == Role.__required_keys__
    assert TEAM["patterns"]["build"].keys() == Pattern.__required_keys__
    assert next(iter(TEAM["patterns"])) == TEAM["pattern"]


@pytest.mark.parametrize("name", TEAM["roles"])
def test_a_briefs_empty_sections_leave_no_gap(name):
    parts = TEAM["roles"][name]["brief"]
    text = "".join(part if isinstance(part, str) else "" if part["before"] else "x" for part in parts)
    assert "\n\n\n" not in text
    assert {"slot": "objective", "before": "## Objective\n\n", "after": "\n\n"} in parts
    assert {"slot": "context", "before": "## Context\n\n", "after": "\n\n"} in parts


def test_out_makes_a_plugin_that_can_render_itself(desk, tmp_path):
    out = tmp_path / "my plugin"
    assert desk.run("render", "--out", str(out))[0] == 0
    assert rendered(out) == rendered(REPOSITORY)
    subprocess.run([sys.executable, out / "scripts/agent-team", "render", "--check"], cwd=out, check=True)
    assert os.access(out / "scripts/agent-team", os.X_OK)
    assert (out / ".claude-plugin/plugin.json").is_file()


def test_out_updates_and_removes_its_own_files_only(inside, desk, tmp_path):
    out = tmp_path / "out"
    write_tree(out, {"agents/mine.md": "mine"})
    write_tree(inside, {"templates/roles/extra.yaml": "description: Extra.", ".claude-plugin/types/a.ts": ""})
    assert desk.run("render", "--out", str(out))[0] == 0
    (inside / "templates/roles/extra.yaml").unlink()
    assert desk.run("render", "--out", str(out), "--check")[0] == 1
    assert desk.run("render", "--out", str(out))[0] == 0
    assert {path.stem for path in out.glob("agents/*")} == {*TEAM["roles"], "mine"}
    assert not (out / ".claude-plugin/types").exists()


def test_out_does_not_write_over_somebodys_file(desk, tmp_path):
    write_tree(tmp_path / "out", {"README.md": "mine"})
    code, printed = desk.run("render", "--out", str(tmp_path / "out"))
    assert code == 1
    assert "README.md:1: error: This file was edited by hand or is not agent-team's" in printed
    assert os.listdir(tmp_path / "out") == ["README.md"]


def test_out_names_a_damaged_list_of_its_files(desk, tmp_path):
    write_tree(tmp_path / "out", {".agent-team-rendered.json": '{"version": 1, "files": 3}'})
    code, printed = desk.run("render", "--out", str(tmp_path / "out"))
    assert (code, "does not list the rendered files. Render into an empty folder." in printed) == (1, True)


def test_out_onto_a_file_is_a_clear_error(desk, tmp_path):
    shutil.copy(REPOSITORY / "LICENSE", tmp_path / "out")
    code, printed = desk.run("render", "--out", str(tmp_path / "out"))
    assert code == 1
    assert "Cannot write" in printed
