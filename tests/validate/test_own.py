"""This plugin is held to more than others are, and a customization to its rendered files."""

import json
import shutil
from pathlib import Path

import pytest

from agent_team.cli import main
from agent_team.engine.config import team
from agent_team.engine.core import globs
from agent_team.resources import command
from harness import REPOSITORY, write_tree

AUDITED = {
    "roles/auditor.yml": "description: Prüft\nmodel: Opus\ntools: Read, mcp__scan__run\njudges: true\n",
    "roles/scout.yaml": "# Nothing yet.\n",
    "patterns/audit.yaml": "stages:\n- {gate: plan}\n- {id: make, from: plan}\n"
    "- {id: audit, role: auditor, back_to: [make]}\n- {gate: ship}\n",
}


@pytest.fixture
def plugin(tmp_path):
    root = tmp_path / "plugin"
    assert main(["render", "--out", str(root)]) == 0
    return root


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def errors(findings):
    return [(Path(f["file"]).name, f["cause"]) for f in findings if f["severity"] == "error"]


def test_this_plugin_has_no_error(check):
    assert errors(check(REPOSITORY)[1]) == []


def test_a_warning_elsewhere_is_an_error_here(plugin, check):
    edit(plugin / "agents/scout.md", "tools:", "author: Ada\ntools:")
    assert ("scout.md", "Claude Code ignores the key `author`.") in errors(check(plugin)[1])


def test_a_stale_file_is_an_error_here(plugin, check):
    edit(plugin / "templates/roles/scout.yaml", "sonnet", "haiku")
    assert ("scout.md", "This is not what its source renders.") in errors(check(plugin)[1])


def test_a_missing_hook_script(plugin, check):
    (plugin / "hooks/stop.sh").unlink()
    assert ("hooks.json", "The hook's script `hooks/stop.sh` does not exist.") in errors(check(plugin)[1])


def test_the_compiled_team_is_held_to_its_schema(plugin, check):
    edit(plugin / "team.json", '"max_rounds": 3', '"max_rounds": "many"')
    assert ("team.json", '`max_rounds` cannot be "many".') in errors(check(plugin)[1])


def test_a_loop_with_no_cap(plugin, check):
    edit(plugin / "templates/team.yaml", "max_rounds: 3\n", "")
    assert ("build.yaml", "This loop has no cap.") in errors(check(plugin / "templates")[1])


def test_a_customization_is_sound_before_it_is_rendered_and_silent_after(tmp_path, check):
    write_tree(tmp_path / ".claude/agent-team", AUDITED)
    code, findings = check(tmp_path)
    assert (code, {finding["fix"] for finding in findings}) == (0, {f"Run `{command()} render`."})
    assert main(["render"]) == 0
    assert check(tmp_path) == (0, [])


def test_render_refuses_what_the_team_checks_refuse(tmp_path, capsys):
    shutil.copytree(Path(__file__).parent / "examples/bad/patterns/.claude", tmp_path / ".claude")
    assert main(["render"]) == 1
    assert "has no plan gate" in capsys.readouterr().out
    assert not (tmp_path / ".claude/agent-team/team.json").exists()


def test_a_plan_is_held_to_its_projects_team(tmp_path, check):
    plan = json.loads((Path(__file__).parent / "examples/good/plan/plan.json").read_bytes())
    write_tree(tmp_path, {"plan.json": json.dumps({**plan, "pattern": "audit"})})
    assert check("plan.json")[0] == 1
    write_tree(tmp_path / ".claude/agent-team", AUDITED)
    assert main(["render"]) == 0
    assert check("plan.json") == (0, [])


@pytest.mark.parametrize(
    ("entry", "file", "warning"),
    [
        ("db\\migrations", "db/migrations/1.sql", ""),
        ("**/*.{lock,sum}", "web/go.sum", ""),
        ("*.py[co]", "a.pyc", ""),
        ("PROJECT/db", "db/migrations/1.sql", "of this machine"),
        (".env", "api/.env", ""),
        ("*.lock", "web/yarn.lock", ""),
        ("Migrations", "migrations/1.sql", "misses migrations/1.sql"),
        ("/yarn.lock", "web/yarn.lock", "misses web/yarn.lock"),
        ("vendor", "a.py", "matches no file"),
    ],
)
def test_a_protected_pattern_protects_its_file_or_gets_a_warning(entry, file, warning, tmp_path, check):
    text = f"protected:\n- README.md\n- '{entry.replace('PROJECT', str(tmp_path))}'\n"
    write_tree(tmp_path, {".claude/agent-team/team.yaml": text, file: "", "README.md": ""})
    assert main(["render"]) == 0
    assert globs.is_protected(file, team.load(tmp_path)["protected"]) == (not warning or "PROJECT" in entry)
    code, findings = check(tmp_path, "--strict")
    assert [(f["line"], warning in f["cause"].replace("`", "")) for f in findings] == [(3, True)] * code
    assert code == bool(warning)


def test_a_fenced_plans_fault_has_its_line(tmp_path, check):
    plan = (Path(__file__).parent / "examples/good/plan/plan.json").read_text(encoding="utf-8")
    text = json.dumps({"tier": "teamates", **json.loads(plan)}, indent=1)
    write_tree(tmp_path, {"plan.json": f"```json\n// Ours.\n{text}\n```\n"})
    [finding] = check("plan.json")[1]
    assert (finding["line"], "teammates" in finding["fix"]) == (4, True)
