"""The plugin as the client installs and updates it."""

import json
import shutil
import subprocess

from harness import REPOSITORY, Project, write_tree


def test_the_linked_command_follows_an_update_of_a_git_install(client, tmp_path):
    def agent_team(*args):
        return subprocess.run(
            ["agent-team", *args], env=client.env, cwd=client.cwd, capture_output=True, text=True
        )

    origin = Project.create(tmp_path / "origin", {})
    origin.git("--work-tree", str(REPOSITORY), "add", "--all")
    origin.git("commit", "-m", "Release")
    origin.git("reset", "--hard")
    # A plugin in a marketplace's own folder would run in place, under one path for all versions.
    entry = {"name": "agent-team", "source": {"source": "url", "url": origin.path.as_uri()}}
    market = {"name": "company", "owner": {"name": "Company"}, "plugins": [entry]}
    write_tree(tmp_path / "market", {".claude-plugin/marketplace.json": json.dumps(market)})
    client.cli("plugin", "marketplace", "add", str(tmp_path / "market"))
    client.cli("plugin", "install", "agent-team@company")
    [old] = client.home.glob(".claude/plugins/cache/company/agent-team/*")
    client.plugin = None
    client.env["PATH"] += f":{client.home}/.local/bin"

    assert "Try it in a shell" in client.run("/agent-team link").text
    assert "No run here" in agent_team("status").stdout

    manifest = json.dumps({"name": "agent-team", "version": "99.0.0"})
    newer = "import sys; print('newer', sys.argv[1:])"
    origin.write({".claude-plugin/plugin.json": manifest, "scripts/agent-team": newer})
    origin.commit("Update")
    client.cli("plugin", "update", "agent-team@company")
    shutil.rmtree(old)  # as the client does some days later
    assert agent_team("a b").stdout == "newer ['a b']\n"

    client.cli("plugin", "uninstall", "agent-team@company")
    assert "the plugin is gone" in agent_team("status").stderr
