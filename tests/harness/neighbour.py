"""Somebody else's plugin, whose hooks answer as the test says."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from harness.project import write_tree


class Neighbour:
    """Give it its hooks before the client starts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._hooks: dict[str, list[dict[str, Any]]] = {}
        write_tree(path, {".claude-plugin/plugin.json": json.dumps({"name": path.name})})

    def hook(self, event: str, matcher: str, command: str, **options: Any) -> None:
        handler = {"type": "command", "command": command, **options}
        self._hooks.setdefault(event, []).append({"matcher": matcher, "hooks": [handler]})
        write_tree(self.path, {"hooks/hooks.json": json.dumps({"hooks": self._hooks})})

    def answer(self, event: str, matcher: str = "", once: bool = False, **output: Any) -> None:
        """Have a hook print `output`."""
        name = f"answer-{len(list(self.path.glob('answer-*')))}"
        write_tree(self.path, {name: json.dumps(output)})
        file = f'"$CLAUDE_PLUGIN_ROOT/{name}"'
        self.hook(event, matcher, f"cat {file}; : > {file}" if once else f"cat {file}")

    def answer_specific(self, event: str, matcher: str = "", once: bool = False, **output: Any) -> None:
        self.answer(event, matcher, once, hookSpecificOutput={"hookEventName": event, **output})
