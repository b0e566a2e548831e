"""The plugin's hooks, started as the client starts them, on a scratch project."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError
from agent_team.resources import package_folder, plugin_root

SECONDS = 30
WORKER = {"agent_id": "a1", "agent_type": "agent-team:builder"}
# By the name under which `doctor` lists the guard: the tool, its input and its caller.
ATTEMPTS: dict[str, tuple[str, dict[str, str], dict[str, str]]] = {
    "the lead's edits": ("Write", {"file_path": "code.py"}, {}),
    "spawns before gate A": ("Agent", {"prompt": "Build it."}, {}),
    "pushes before gate B": ("Bash", {"command": "git push"}, {}),
    "writes without a task": ("Write", {"file_path": "code.py"}, WORKER),
}


def run() -> dict[str, bool]:
    """Whether each attempt was refused. No attempt is carried out: a hook only says what it would allow."""
    with tempfile.TemporaryDirectory(prefix="agent-team-") as name:
        scratch = Path(name).resolve()
        hooks = _Hooks(scratch)
        typed = {"command_name": "agent-team:agent-team", "command_args": "self-test"}
        said = hooks.fire("UserPromptExpansion", typed["command_name"], typed)
        opened = Run.current(hooks.project)
        if not opened:
            raise TeamError(f"no run opened: {said[-400:] or 'no hook answered'}")
        refused = {}
        for what, (tool, given, caller) in ATTEMPTS.items():
            before = opened.state.refusals
            call = {"tool_name": tool, "tool_input": given, "tool_use_id": "t1", **caller}
            said = hooks.fire("PreToolUse", tool, call)
            opened.refresh()
            refused[what] = '"deny"' in said and opened.state.refusals > before
        return refused


class _Hooks:
    def __init__(self, scratch: Path) -> None:
        self.project = scratch / "project"
        self.project.mkdir()
        root = _runnable_plugin(scratch)
        try:
            self.table: dict[str, Any] = json.loads((root / "hooks/hooks.json").read_bytes())["hooks"]
        except (OSError, ValueError, KeyError) as error:
            raise TeamError(f"hooks/hooks.json cannot be read ({error})") from None
        self.env = os.environ | {
            "CLAUDE_PLUGIN_ROOT": str(root),
            "CLAUDE_PLUGIN_DATA": str(scratch / "data"),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_CONFIG_DIR": str(scratch),
        }

    def fire(self, event: str, subject: str, fields: dict[str, Any]) -> str:
        payload = {"session_id": "self-test", "cwd": str(self.project), "hook_event_name": event, **fields}
        groups = (g for g in self.table.get(event, []) if re.fullmatch(g.get("matcher", ".*"), subject))
        return "".join(self._start(hook["command"], payload) for group in groups for hook in group["hooks"])

    def _start(self, command: str, payload: dict[str, Any]) -> str:
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", command],
                input=json.dumps(payload).encode() + b"\n",
                cwd=self.project,
                env=self.env,
                capture_output=True,
                timeout=SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise TeamError(f"a hook did not run ({type(error).__name__})") from None
        return (done.stdout + done.stderr).decode(errors="replace")


def _runnable_plugin(scratch: Path) -> Path:
    """The hook scripts expect the package under src/, where a wheel does not have it."""
    if (plugin_root() / "src").is_dir():
        return plugin_root()
    root = scratch / "plugin"
    (root / "src").mkdir(parents=True)
    (root / "src" / "agent_team").symlink_to(package_folder())
    (root / "hooks").symlink_to(plugin_root() / "hooks")
    return root
