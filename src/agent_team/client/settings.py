"""Claude Code's flags, and its settings files."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from agent_team.engine import git
from agent_team.engine.store import paths

TEAMS_FLAG = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"
TASKS_FLAG = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
SESSION_VARIABLE = "AGENT_TEAM_SESSION"  # set by hooks/sandbox.js
# Where an administrator puts managed settings.
MANAGED_FOLDER = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
MANAGED_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")


def is_on(flag: str) -> bool:
    return means_on(os.environ.get(flag, ""))


def means_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def is_headless() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli").startswith("sdk")


class Settings:
    """The user's, the project's and the administrator's settings, each over the one before."""

    def __init__(self, project: Path) -> None:
        self.unreadable: dict[Path, str] = {}
        self.project, home = project, Path(paths.client_folder())
        drop_ins = sorted(MANAGED_FOLDER.glob("managed-settings.d/[!.]*.json"))
        in_files = [MANAGED_FOLDER / "managed-settings.json", *drop_ins]
        sources = [home / "remote-settings.json"], [MANAGED_PROFILE], in_files
        # Only the first source that has any managed settings counts, unless it says to merge them all.
        present = list(filter(None, map(self._read_all, sources))) or [{}]
        merges = _last(present[0], "managedSourcesBehavior")[1] == "merge"
        counting = reversed(present) if merges else present[:1]
        self.managed = {path: settings for source in counting for path, settings in source.items()}
        local = (folder / ".claude/settings.local.json" for folder in (project, _main_checkout(project)))
        files = self._read_all([home / "settings.json", project / ".claude/settings.json", *local])
        self._files = {**files, **self.managed}

    @classmethod
    def of_session(cls) -> Settings:
        """Prefers what hooks/sandbox.js passes on, which includes settings given on the command line."""
        settings = cls(Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".").resolve())
        if told := _told_by_module():
            settings._files = {Path(SESSION_VARIABLE): told}
        return settings

    def listed(self, *keys: str) -> list[str] | None:
        """The client joins the lists of all files. None if no file has this one."""
        values = (_last({path: settings}, *keys)[1] for path, settings in self._files.items())
        lists = [value for value in values if isinstance(value, list)]
        return [str(item) for items in lists for item in items] if lists else None

    def switched_on(self, *keys: str) -> Path | None:
        """The file that decides it, if that says `true`."""
        path, value = _last(self._files, *keys)
        return path if value is True else None

    def has_flag(self, flag: str) -> bool:
        path, value = _last(self._files, "env", flag)
        return means_on(value) if path else is_on(flag)

    def stops_hooks_of(self, plugin: str) -> tuple[str, Path] | None:
        """The setting that keeps a plugin's hooks from running, and its file."""
        disabling = self.switched_on("disableAllHooks")
        if disabling and disabling in self.managed:
            return "disableAllHooks", disabling
        if self._administrator_enabled(plugin):  # which makes its hooks managed ones
            return None
        path, only_managed = _last(self.managed, "allowManagedHooksOnly")
        if path and only_managed is True:
            return "allowManagedHooksOnly", path
        return ("disableAllHooks", disabling) if disabling else None

    def _administrator_enabled(self, plugin: str) -> bool:
        tables = (settings.get("enabledPlugins") for settings in self.managed.values())
        enabled = {name: on for table in tables if isinstance(table, dict) for name, on in table.items()}
        return any(on is True and name.startswith(f"{plugin}@") for name, on in enabled.items())

    def _read_all(self, files: list[Path]) -> dict[Path, dict[str, Any]]:
        return {path: settings for path in files if (settings := self._read(path))}

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            content = path.read_bytes()
            if path.suffix == ".plist":
                import plistlib  # slow to load, and every hook imports this module

                return dict(plistlib.loads(content))
            return dict(json.loads(content.strip() or b"{}"))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, TypeError, RecursionError) as error:
            self.unreadable[path] = str(error)
            return {}


def module_inbox() -> str:
    """Where the client's module takes requests. Empty if the client has not loaded it."""
    data = os.environ.get("CLAUDE_PLUGIN_DATA")
    return f"{data}/requests/{os.environ['CLAUDE_CODE_SESSION_ID']}" if data and _told_by_module() else ""


def _told_by_module() -> dict[str, Any]:
    """The settings from hooks/sandbox.js. A nested client inherits the variable, so the session must match."""
    told = json.loads(os.environ.get(SESSION_VARIABLE) or "{}")
    return told["settings"] if told and told["session"] == os.environ.get("CLAUDE_CODE_SESSION_ID") else {}


def _main_checkout(project: Path) -> Path:
    """A repository's worktrees and subfolders share the local settings at its top."""
    top = next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), None)
    shared = top and git.common_folder(top)
    return shared.parent if shared and shared.name == ".git" else top or project


def _last(files: dict[Path, dict[str, Any]], *keys: str) -> tuple[Path | None, object]:
    for path, settings in reversed(files.items()):
        value: object = settings
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return path, value
    return None, None
