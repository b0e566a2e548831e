"""Whatever a file holds, the answer is findings and never a traceback."""

import json
import os

import pytest

from agent_team.engine.parsing import schema as schemas
from harness import write_tree

ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
MANIFEST = ".claude-plugin/plugin.json"
ODD_VALUES = [
    None,
    7,
    "",
    "\0",
    "x" * 5000,
    [[{}]],
    [None, "("],
    {"Stop": [3, {"matcher": 3, "hooks": [{}]}]},
]


@pytest.mark.parametrize(
    ("name", "content", "line", "words"),
    [
        ("agents/a.md", f"---\n{ALIASES}---\n", 2, "expands past"),
        ("agents/a.md", "---\ntools:\n  " + "[" * 500 + "]" * 500 + "\n---\n", 2, "levels deep"),
        ("agents/a.md", "---\n" + "a: b\n" * 20_000 + "---\n", 1, "frontmatter is over"),
        ("agents/a.md", "x" * 2_000_001, 1, "over the limit"),
        ("agents/a.md", b"---\ndescription: caf\xe9\n---\n", 2, "not UTF-8"),
        ("agents/a.md", "---\n- Read\n---\n", 2, "not a mapping"),
        ("agents/a.md", "---\ndescription: !!python/name:os.getcwd x\n---\n", 2, "tags are not allowed"),
        ("hooks/hooks.json", "[" * 100_000, 1, "not valid JSON"),
        ("hooks/hooks.json", "[]", 1, "not a JSON object"),
        ("hooks/hooks.json", "", 1, "not valid JSON"),
        (".mcp.json", '{"a": 1,\n"a": 2}', 2, "duplicate"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_it_is_refused_with_its_line(name, content, line, words, tmp_path, check):
    write_tree(tmp_path, {MANIFEST: '{"name": "p"}', name: content})
    code, findings = check(tmp_path)
    assert code == 1
    assert any(f["line"] == line and words in f["cause"] + f["fix"] for f in findings), findings


@pytest.mark.parametrize("value", ODD_VALUES, ids=lambda value: repr(value)[:20])
def test_every_key_may_hold_anything(value, tmp_path, check):
    def filled(schema):
        return dict.fromkeys(schema["properties"], value)

    def markdown(schema):
        lines = (f"{key}: {json.dumps(value)}\n" for key in list(schema["properties"])[:12])
        return f"---\n{''.join(lines)}hooks: {json.dumps(value)}\n---\n"

    group = schemas.load("claude-hooks")["properties"]["hooks"]["additionalProperties"]["items"]
    hooks = {"Stop": [filled(group), {"hooks": [filled(group["properties"]["hooks"]["items"])]}]}
    files = {
        MANIFEST: json.dumps(filled(schemas.load("plugin"))),
        ".claude-plugin/marketplace.json": json.dumps({"plugins": [{"name": value, "source": value}, value]}),
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
        "project/.claude/agents/a.md": markdown(schemas.load("agent")),
        "project/.claude/skills/s/SKILL.md": markdown(schemas.load("skill")),
    }
    write_tree(tmp_path, files)
    assert check(tmp_path)[0] == 1
    assert check(tmp_path / "project")[0] == 1


def test_pipes_dead_links_and_circles(tmp_path, check):
    skill = f"---\ndescription: d\n---\n[a](a.md) [b](pipe.md) [c](loop.md) [d](%00.md) [e]({'x' * 300}.md)"
    write_tree(
        tmp_path, {"skills/s/SKILL.md": skill, "skills/s/a.md": "[back](SKILL.md)", "agents/.keep": ""}
    )
    os.mkfifo(tmp_path / "agents/pipe.md")
    os.mkfifo(tmp_path / "skills/s/pipe.md")
    (tmp_path / "agents/dead.md").symlink_to("nowhere.md")
    (tmp_path / "skills/s/loop.md").symlink_to("loop.md")
    severities = [finding["severity"] for finding in check(tmp_path)[1]]
    assert severities == ["error", "error", "warning", "warning", "warning"]


def test_a_workflow_is_parsed_and_not_run(tmp_path, check):
    marker = tmp_path / "ran"
    script = f"}}); require('fs').writeFileSync({str(marker)!r}, ''); (() => {{"
    write_tree(tmp_path, {"a.js": script})
    assert check("a.js")[0] == 1
    assert not marker.exists()
