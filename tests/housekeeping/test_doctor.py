import json
import plistlib
import shutil
from pathlib import Path

import pytest

from agent_team.client import settings
from agent_team.engine.proof import confinement
from agent_team.housekeeping import doctor, link, self_test
from harness import REPOSITORY, write_tree
from views.support import only_on_path


@pytest.fixture
def programs(table, tmp_path, monkeypatch):
    """All of PATH. The developer's own `claude` is not on it."""
    only_on_path(monkeypatch, tmp_path / "bin", "sh", "git", "python3")
    monkeypatch.setattr(settings, "MANAGED_FOLDER", tmp_path / "managed")
    monkeypatch.setattr(settings, "MANAGED_PROFILE", tmp_path / "profile.plist")
    return tmp_path / "bin"


def install(programs, name, script):
    (programs / name).unlink(missing_ok=True)
    (programs / name).write_text(f"#!/bin/sh\n{script}\n")
    (programs / name).chmod(0o755)


def examined(cli):
    printed = cli("doctor", "--json")
    found = {check["name"]: check for check in printed.json["checks"]}
    assert all(check["fix"] for check in found.values() if check["status"] != "ok")
    assert printed.code == any(check["status"] == "fail" for check in found.values())
    return found


def statuses(found, *names):
    return [found[name]["status"] for name in names]


def test_a_sound_machine_with_every_tier(cli, programs, project, monkeypatch):
    install(programs, "claude", f"echo '{doctor.CLIENT_VERSION} (Claude Code)'")
    install(programs, "tmux", "")
    link.create(str(programs))
    monkeypatch.setenv(settings.TASKS_FLAG, "1")
    write_tree(Path.home(), {".claude/settings.json": json.dumps({"env": {settings.TEAMS_FLAG: "1"}})})
    found = examined(cli)
    del found["trials"]  # which depends on the kernel
    assert {check["status"] for check in found.values()} == {"ok"}
    assert "pushes before gate B" in found["guards"]["found"]
    assert not (project / ".agent-team").exists()


def test_each_thing_that_is_off_comes_with_its_fix(cli, programs, project):
    install(programs, "claude", "echo '2.1.99 (Claude Code)'")
    (programs / "git").unlink()
    project.write(
        {
            ".claude/settings.json": '{"disableWorkflows": true, "disableAllHooks": true}',
            ".claude/settings.local.json": "{broken",
            ".claude/agent-team/team.yaml": "max_rounds: 5\n",
        }
    )
    found = examined(cli)
    assert statuses(found, "client", "git", "settings", "rendered") == ["warn"] * 4
    assert statuses(found, "teammates", "tmux", "task list", "workflow", "command") == ["off"] * 5
    assert statuses(found, "hooks") == ["fail"]
    assert "agent-team render" in found["rendered"]["fix"]


def test_a_python_that_cannot_run_the_hooks_is_a_fault(cli, programs):
    install(programs, "python3", "exit 49")
    assert statuses(examined(cli), "python", "guards") == ["fail", "fail"]


def test_the_self_test_notices_a_hook_that_does_nothing(cli, programs, tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "hooks", tmp_path / "plugin/hooks")
    (tmp_path / "plugin/hooks/guard.sh").write_text("")
    monkeypatch.setattr(self_test, "plugin_root", lambda: tmp_path / "plugin")
    said = examined(cli)["guards"]["found"]
    assert "did not stop the lead's edits, pushes before gate B" in said


def test_a_paused_or_damaged_run_is_pointed_out(table, cli, programs, monkeypatch):
    monkeypatch.setattr(self_test, "run", dict)
    table.type("fix it")
    table.type("pause")
    assert "is paused, so every guard is off" in table.type("doctor")["reason"]
    (table.run.folder / "ledger.db").unlink()
    assert "/agent-team abort" in examined(cli)["run"]["fix"]


MANAGED = "managed/managed-settings.json"
USERS, SERVERS = "HOME/.claude/settings.json", "HOME/.claude/remote-settings.json"
NONE, ONLY_MANAGED = {"disableAllHooks": True}, {"allowManagedHooksOnly": True}
ENABLED = {"enabledPlugins": {"agent-team@company": True}}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({MANAGED: NONE | ENABLED, USERS: {"disableAllHooks": False}}, "disableAllHooks"),
        ({MANAGED: ONLY_MANAGED, USERS: ENABLED}, "allowManagedHooksOnly"),
        ({MANAGED: ONLY_MANAGED, "managed/managed-settings.d/10.json": ENABLED}, None),
        ({MANAGED: {"model": "x"}, "managed/managed-settings.d/10.json": NONE}, "disableAllHooks"),
        ({"profile.plist": ONLY_MANAGED}, "allowManagedHooksOnly"),
        ({SERVERS: ONLY_MANAGED}, "allowManagedHooksOnly"),
        ({SERVERS: {}, MANAGED: NONE}, "disableAllHooks"),
        ({SERVERS: {"model": "x"}, MANAGED: NONE}, None),
        ({SERVERS: {"managedSourcesBehavior": "merge"}, MANAGED: NONE}, "disableAllHooks"),
        ({SERVERS: {"managedSourcesBehavior": "merge", "disableAllHooks": False}, MANAGED: NONE}, None),
        ({USERS: ONLY_MANAGED}, None),
    ],
)
def test_hooks_that_an_administrator_turned_off(cli, programs, tmp_path, monkeypatch, written, cause):
    monkeypatch.setattr(self_test, "run", dict)
    for name, content in written.items():
        saved = plistlib.dumps(content).decode() if name.endswith(".plist") else json.dumps(content)
        write_tree(tmp_path, {name: saved})
    hooks = examined(cli).get("hooks")
    if cause:
        assert hooks["status"] == "fail" and f"by your administrator ({cause} in {tmp_path}" in hooks["found"]
    else:
        assert hooks is None


def test_a_worktree_has_the_local_settings_of_its_main_checkout(programs, project, tmp_path):
    project.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    project.write({".claude/settings.local.json": json.dumps(NONE)})
    found = settings.Settings(tmp_path / "linked").switched_on("disableAllHooks")
    assert found == project / ".claude/settings.local.json"


def test_a_machine_that_cannot_confine_trials_is_told_the_fix(cli, programs, monkeypatch):
    monkeypatch.setattr(self_test, "run", dict)
    monkeypatch.setattr(confinement, "MECHANISMS", {})
    assert statuses(examined(cli), "trials") == ["warn"]


def test_a_repository_of_another_user_is_not_called_no_repository(cli, programs, project, monkeypatch):
    monkeypatch.setattr(self_test, "run", dict)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    fix = examined(cli)["git"]["fix"]
    assert fix.endswith(f"run: git config --global --add safe.directory {project.path}")
