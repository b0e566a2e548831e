"""Customized teams, and plugins rendered from an installed package, in the real client."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from harness import BROKEN, FIXED, REPOSITORY, Call, Lead, Project, report, says, write_tree, writes
from variants import thorough

PLAN = {
    "goal": "add() returns the sum",
    "approach": "Fix the operator.",
    "criteria": [{"id": "sum", "text": "add(2, 3) is 5", "check": "python3 -m unittest -q"}],
    "tasks": [{"id": "fix", "role": "builder", "objective": "Make add() add.", "owns": ["calc.py"]}],
}
CUSTOMIZATION = {
    "team.yaml": "roles: {reviewer: {model: Opus, tools: 'Read, Grep'}}\n",
    "roles/reviewer.md.j2": (
        '{% extends "roles/reviewer.md.j2" %}\n{% block extra %}Be strict about SQL.{% endblock %}\n'
    ),
    "roles/auditor.yaml": "description: Audits.\nmodel: haiku\ntools: [Read, Glob]\nfinds: true\n",
    "roles/auditor.md.j2": "Follow the money.\n",
    "patterns/audited.yaml": """\
- {gate: plan}
- {id: make, from: plan}
- {id: audit, role: auditor, back_to: [make]}
- {id: judge, use: review, back_to: [make]}
- {gate: ship}
""",
}


def render(plugin, client, *options, cwd=None):
    command = [sys.executable, plugin / "scripts/agent-team", "render", *options]
    subprocess.run(command, cwd=cwd or client.cwd, env={"HOME": str(client.home)}, check=True)


def step(client):
    command = [REPOSITORY / "scripts/agent-team", "next", "--json"]
    return json.loads(subprocess.check_output(command, cwd=client.cwd, env=client.env))


def gated_build(client, model, project, pattern="build", criteria=("sum",)):
    """Play a whole run in a new session, and return the text of its gate A."""
    verdicts = [{"id": name, "pass": True, "evidence": "Seen."} for name in criteria]
    project.write({"calc.py": BROKEN})
    model.lead = Lead({**PLAN, "pattern": pattern})
    model.workers = {
        "builder": writes({"calc.py": FIXED}, report()),
        "auditor": says(report(findings=[])),
        "reviewer": says(report(criteria=verdicts, findings=[])),
    }
    client.run("/agent-team fix the failing test")
    gate = step(client)
    assert (gate["gate"], project.read("calc.py")) == ("plan", BROKEN)
    client.run("/agent-team approve", "-c")
    assert (step(client)["gate"], project.read("calc.py")) == ("ship", FIXED)
    client.run("/agent-team approve", "-c")
    assert step(client)["outcome"] == "approved"
    return gate["calls"][0]["input"]["questions"][0]["question"]


def assert_customized(model):
    reviewer, auditor = model.agent("reviewer").request, model.agent("auditor").request
    assert ("opus" in reviewer.model, reviewer.tools) == (True, {"Read", "Grep"})
    assert "Be strict about SQL." in reviewer.system
    assert "Work back from the user's words" in reviewer.system
    assert ("haiku" in auditor.model, auditor.tools) == (True, {"Read", "Glob"})
    assert "Follow the money." in auditor.system


def update(client, source):
    """Release and install a version in which every role's prompt is better."""
    frame, manifest = source / "templates/roles/_role.md.j2", source / ".claude-plugin/plugin.json"
    frame.write_text(frame.read_text().replace("## How to work", "## A better way"))
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": "99.0.0"}))
    render(source, client, cwd=source)
    client.cli("plugin", "marketplace", "update", "agent-team")
    client.cli("plugin", "update", "agent-team@agent-team")


@pytest.mark.thorough
def test_a_customized_team_runs_before_and_after_a_plugin_update(client, model, project):
    source = client.install()
    write_tree(project / ".claude/agent-team", CUSTOMIZATION)
    render(source, client)
    project.commit("Customize the team")

    assert "stale" not in gated_build(client, model, project, "audited")
    assert_customized(model)

    update(client, source)
    assert "stale" in gated_build(client, model, project, "audited")
    assert_customized(model)
    assert "A better way" in model.agent("builder").request.system


@pytest.mark.thorough
def test_both_layers_reach_a_run(client, model, project):
    user = {
        "team.yaml": "setup: [echo mine >>~/log]\nroles: {builder: {model: haiku}, reviewer: {model: opus}}",
        "roles/reviewer.md.j2": "Mind the dates.",
    }
    ours = "checks: [{id: ours, check: echo ours >>~/log}]\nroles: {reviewer: {tools: [Read]}}"
    write_tree(client.home / ".claude/agent-team", user)
    project.write({".claude/agent-team/team.yaml": ours})
    render(REPOSITORY, client)

    gated_build(client, model, project, criteria=("sum", "ours"))
    builder, reviewer = model.agent("builder"), model.agent("reviewer")
    assert "haiku" in builder.request.model
    assert ("opus" in reviewer.request.model, reviewer.request.tools) == (True, {"Read"})
    assert "Mind the dates." in reviewer.brief
    assert set((client.home / "log").read_text().split()) == {"mine", "ours"}


def test_the_client_reads_awkward_text_as_text(client, model, project, tmp_path):
    text = 'Says "no": it\'s #1 --- for $1 and $ARGUMENTS, 安全'
    source = tmp_path / "plugin"
    render(REPOSITORY, client, "--out", source)
    pattern = {
        "description": text,
        "stages": [{"gate": "plan"}, {"id": "a", "from": "plan"}, {"gate": "ship"}],
    }
    write_tree(source, {"templates/patterns/odd.yaml": json.dumps(pattern)})
    render(source, client, cwd=source)
    project.write({".claude/agent-team/roles/odd.yaml": json.dumps({"description": text, "tools": "Read"})})
    render(source, client)

    client.plugin = source
    client.run("/agent-team first second")
    heard = model.agent("lead").request.text
    assert f"agent-team-odd: {text} (Tools: Read)" in heard
    assert f"`odd`: {text}" in heard


def test_the_customize_skill_gives_a_command_that_works(client, model, project):
    def lead(me):
        command = me.request.text.split("The command is `")[1].split("`")[0]
        result = yield Call("Bash", command=f"{command} config set roles.reviewer.model opus")
        assert not result.is_error, result.text

    # The launcher then finds the packages, and has nothing to download.
    client.env["PATH"] = f"{Path(sys.executable).parent}:{client.env['PATH']}"
    model.lead = lead
    client.run("/agent-team:customize put the reviewer on opus")
    assert "as they ask: put the reviewer on opus" in model.agent("lead").request.text
    assert "model: opus" in project.read(".claude/agents/agent-team-reviewer.md")
    assert not (project / ".agent-team").exists()


@pytest.mark.parametrize("origin", ["wheel", thorough("git")])
def test_an_installed_package_renders_a_plugin_that_runs_a_gated_build(
    client, model, project, tmp_path, origin
):
    source, venv, out = tmp_path / "source", tmp_path / "venv", tmp_path / "my plugin"
    shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*_cache", ".git", ".venv", "dist"))
    if origin == "wheel":
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
        [package] = source.glob("dist/*.whl")
    else:
        repository = Project.create(tmp_path / "repository", {})
        shutil.copytree(source, repository.path, dirs_exist_ok=True)
        repository.commit("Release")
        package = f"git+{repository.path.as_uri()}"
    install(package, venv)
    shutil.rmtree(source)
    subprocess.run(
        [venv / "bin/agent-team", "render", "--out", out], cwd=tmp_path, env=client.env, check=True
    )
    shutil.rmtree(venv)

    client.cli("plugin", "validate", "--strict", str(out))
    client.plugin = out
    gated_build(client, model, project)
    assert "You are the reviewer" in model.agent("reviewer").request.system


def install(package, venv):
    """Into a new venv that borrows its dependencies from this one, so that no network is needed."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [site] = venv.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--ignore-installed"]
    subprocess.run([venv / "bin/python", "-m", "pip", "install", *options, package], check=True)
