"""The examples in the manual and in the customize skill do what their text says."""

import re
import shlex

import pytest

from agent_team.reading import document
from agent_team.render import sandbox
from harness import REPOSITORY

MANUAL = (REPOSITORY / "docs/customizing.md").read_text(encoding="utf-8")
SKILL = (REPOSITORY / "skills/customize/SKILL.md").read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


def test_the_manuals_files_and_commands(desk):
    files = dict(re.findall(r"(?s)\n`([\w/.]+)`:\n\n```\w+\n(.*?)```", MANUAL))
    assert len(files) == len(blocks(MANUAL, "(?:yaml|jinja)"))
    desk.write(files)
    assert "warning" not in desk.run("render")[1]
    for line in "".join(blocks(MANUAL, "sh")).splitlines():
        assert desk.run(*shlex.split(line)[1:])[0] == 0, line
    team = desk.team()
    assert "A SQL query" in team["roles"]["reviewer"]["prompt"]
    assert "Follow each input" in team["roles"]["auditor"]["prompt"]
    assert (team["roles"]["builder"]["model"], team["max_rounds"], len(team["checks"])) == ("opus", 2, 2)
    assert "audited" in team["patterns"]


@pytest.mark.parametrize("template", ["roles/_role.md.j2", "roles/_brief.md.j2", "patterns/_playbook.md.j2"])
def test_the_manual_lists_every_block(template):
    names = re.findall(r"{% block (\w+)", (REPOSITORY / "templates" / template).read_text(encoding="utf-8"))
    assert f"| {', '.join(f'`{name}`' for name in names)} |" in MANUAL


def test_the_manual_gives_the_real_limits():
    for limit in (document.MAX_BYTES, document.MAX_VALUES, sandbox.MAX_CHARACTERS):
        assert f"{limit:,}" in MANUAL


def test_the_skills_files_and_settings(desk):
    [prompt], [role, pattern] = blocks(SKILL, "jinja"), blocks(SKILL, "yaml")
    desk.write({"roles/reviewer.md.j2": prompt, "roles/auditor.yaml": role, "patterns/audited.yaml": pattern})
    settings = re.findall(r"(?m)^\| .* \| `(.+)` \| `(.+)` \|$", SKILL)
    for key, value in settings:
        assert desk.run("config", "set", key, *shlex.split(value))[0] == 0, key
    team = desk.team()
    assert desk.run("config", "get", "roles.builder.max_turns") == (0, "60\n")
    assert "Bound parameters" in team["roles"]["reviewer"]["prompt"]
    assert (team["protected"], team["checks"][0]["check"]) == (["migrations"], "make lint")
