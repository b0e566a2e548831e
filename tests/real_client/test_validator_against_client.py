"""The validator's errors and lists, held to what the real client does. A new client shows here what moved."""

import codecs
import json
import re
from pathlib import Path

import pytest

from agent_team.reading import client_names as known
from agent_team.reading.diagnostics import has_errors
from agent_team.resources import CLIENT_VERSION
from agent_team.validate.targets import validate
from harness import Call, says, write_tree

EXAMPLES = Path(__file__).parents[1] / "validate/examples"
MANIFEST = ".claude-plugin/plugin.json"


@pytest.fixture
def spawn(client, model):
    """Start each of a plugin's agents; give the first request of those that did start."""

    def run(plugin, names):
        def lead(me):
            for name in names:
                yield Call("Agent", description="Go", prompt=name, subagent_type=f"{plugin.name}:{name}")

        client.plugin, model.lead, model.workers = plugin, lead, {name: says("Done.") for name in names}
        client.run("Go.")
        return {agent.prompt: agent.requests[0] for agent in model.agents if agent.id}

    return run


def test_the_lists_are_those_of_the_client_under_test(client):
    assert client.cli("--version").split()[0] == CLIENT_VERSION


@pytest.mark.parametrize("example", ["good/readers", "warned/loose-readers", "bad/broken-readers"])
def test_an_agent_has_an_error_just_when_it_gets_the_wrong_tools(example, spawn):
    plugin = EXAMPLES / example
    names = {path.stem for path in plugin.glob("agents/*.md")}
    started = spawn(plugin, sorted(names))
    wrong = {name for name in names if name not in started or started[name].tools != {"Read", "Grep"}}
    assert wrong == {Path(f.file).stem for f in validate(plugin) if f.severity == "error"}


def test_tools_and_models(spawn, tmp_path):
    lines = {model: f"model: {model.title()}" for model in (*known.MODELS, "sonet")}
    lines["removed"] = "tools: " + ", ".join(["Grep", *known.REMOVED_TOOLS, *known.TEAM_TOOLS])
    lines["aliases"] = "tools: Task, KillShell"
    files = {f"agents/{name}.md": f"---\ndescription: d\n{line}\n---\nGo." for name, line in lines.items()}
    write_tree(tmp_path / "p", {MANIFEST: '{"name": "p"}', **files})
    started = spawn(tmp_path / "p", list(lines))
    assert {name for name, request in started.items() if not request.model.startswith("claude-")} == {"sonet"}
    assert started["inherit"].tools <= known.TOOLS
    assert started["removed"].tools == {"Grep"}
    assert started["aliases"].tools == {known.TOOL_ALIASES["Task"], known.TOOL_ALIASES["KillShell"]}


def test_events(client, tmp_path):
    hooks = {
        event: [{"hooks": [{"type": "command", "command": "true"}]}] for event in (*known.EVENTS, "Stpo")
    }
    write_tree(tmp_path / "p", {MANIFEST: '{"name": "p"}', "hooks/hooks.json": json.dumps({"hooks": hooks})})
    printed = client.cli("plugin", "validate", str(tmp_path / "p"))
    assert set(re.findall(r"hooks\.(\w+): ", printed)) == {"Stpo"}


@pytest.mark.parametrize(
    ("start", "handler"),
    [(b"", {}), (b"", {"timout": 5}), (b"", {"timeout": "5"}), (b"", {"type": "cmd"}), (codecs.BOM_UTF8, {})],
)
def test_a_hook_has_an_error_just_when_it_does_not_run(start, handler, client, tmp_path):
    marker = tmp_path / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch '{marker}'", **handler}]}]}
    client.plugin = tmp_path / "p"
    content = start + json.dumps({"hooks": hooks}).encode()
    write_tree(client.plugin, {MANIFEST: '{"name": "p"}', "hooks/hooks.json": content})
    client.run("Go.")
    assert marker.exists() != has_errors(validate(client.plugin))
