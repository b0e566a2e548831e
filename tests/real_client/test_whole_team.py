"""A repository gives each colleague the plugin and its customization, as docs/whole-team.md says."""

import json
import shutil
import subprocess
import sys

import pytest

from harness import REPOSITORY, Project, report, says
from scenarios import approved, cast, spawned, where

CUSTOMIZATION = "roles: {auditor: {description: Audits., model: haiku, paths: [calc.py]}}"


@pytest.fixture
def clone(client, model, project, tmp_path):
    """One person sets the repository up and commits. The client is then a colleague's, in a fresh clone."""
    origin = Project.create(tmp_path / "origin", {})
    origin.git("--work-tree", str(REPOSITORY), "add", "--all")
    origin.git("commit", "-m", "Release")
    # The client refuses a `file://` marketplace, so git is told that this address means the folder.
    url = f"{model.url}/agent-team.git"
    client.env |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{origin.path.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": url,
    }
    client.plugin = None
    client.cli("plugin", "marketplace", "add", "--scope", "project", url)
    client.cli("plugin", "install", "--scope", "project", "agent-team@agent-team")
    client.customize(CUSTOMIZATION)
    project.commit("Give everybody the team")

    shutil.rmtree(client.home)
    client.home.mkdir()
    project.git("clone", str(project.path), str(tmp_path / "clone"))
    shutil.rmtree(project.path)
    client.cwd = tmp_path / "clone"
    return Project(client.cwd)


def install(client, clone):
    market = json.loads(clone.read(".claude/settings.json"))["extraKnownMarketplaces"]["agent-team"]
    client.cli("plugin", "marketplace", "add", market["source"]["url"])
    client.cli("plugin", "install", "--scope", "project", "agent-team@agent-team")


@pytest.mark.thorough
def test_a_colleague_installs_once_and_gets_the_projects_reviewers(client, model, clone, tmp_path):
    committed = "".join(clone.read(name) for name in clone.git("ls-files").split())
    assert [place for place in (tmp_path, client.home, REPOSITORY) if str(place) in committed] == []

    install(client, clone)
    assert clone.git("status", "--short") == ""

    # The colleague renders nothing, and their Python has no packages.
    lead = cast(model, auditor=says(report(findings=[])))
    approved(client)
    assert (where(client), len(spawned(lead))) == ("ask ship", 3)
    assert "haiku" in model.agent("auditor").request.model


@pytest.mark.thorough
def test_the_commands_that_keep_it_current(client, clone, tmp_path):
    check = [sys.executable, REPOSITORY / "scripts/agent-team", "render", "--project", "--check"]
    subprocess.run(check, cwd=clone.path, env=client.env, check=True)
    install(client, clone)
    origin = Project(tmp_path / "origin")
    origin.git("reset", "--hard")
    origin.write({".claude-plugin/plugin.json": json.dumps({"name": "agent-team", "version": "99.0.0"})})
    origin.commit("Update")
    client.cli("plugin", "marketplace", "update", "agent-team")
    client.cli("plugin", "update", "--scope", "project", "agent-team@agent-team")
    assert "99.0.0" in client.cli("plugin", "list")
