"""A throwaway plugin that records what hooks are given and answers as the test says."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from harness.project import write_tree

EVENTS = [
    *("SessionStart", "UserPromptExpansion", "UserPromptSubmit"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStart", "SubagentStop", "Stop", "StopFailure", "TeammateIdle", "TaskCompleted"),
]

HOOK = """
import json, os, sys

payload = json.load(sys.stdin)
path = payload.get("agent_transcript_path") or payload["transcript_path"]
lines = open(path, encoding="utf-8").readlines() if os.path.exists(path) else []
payload["transcript"] = [json.loads(line) for line in lines if line.endswith("\\n")]
payload["env"] = dict(os.environ)
payload["hook_cwd"] = os.getcwd()
with open(os.path.join(os.environ["CLAUDE_PLUGIN_ROOT"], "log"), "ab", buffering=0) as log:
    log.write(json.dumps(payload).encode() + b"\\n")
"""

FILES = {
    ".claude-plugin/plugin.json": '{"name": "probe"}',
    "skills/typed/SKILL.md": "---\nname: typed\ndescription: Typed\n"
    "disable-model-invocation: true\n---\nGo.\n",
    "skills/open/SKILL.md": "---\ndescription: Open to the model\n---\nGo.\n",
    "agents/worker.md": "---\nname: worker\ndescription: Works\nmodel: sonnet\n"
    "tools: Read, Write, Bash, SendMessage\n---\nYou are the probe's worker.\n",
    "workflows/fan.js": "export const meta = {name: 'fan', description: 'Fans out'}\n"
    "return await parallel(args.prompts.map(p => () => agent(p, {agentType: 'probe:worker'})))\n",
    "hook.py": HOOK,
}


class Probe:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._hooks: dict[str, list[dict[str, Any]]] = {}
        write_tree(path, {**FILES, "log": ""})
        for event in EVENTS:
            self._add(event, "", 'python3 -I -S "$CLAUDE_PLUGIN_ROOT/hook.py"')

    def answer(self, event: str, matcher: str = "", once: bool = False, **output: Any) -> None:
        """Have a hook print `output`. Call this before the client starts."""
        name = f"answer-{len(list(self.path.glob('answer-*')))}"
        write_tree(self.path, {name: json.dumps(output)})
        file = f'"$CLAUDE_PLUGIN_ROOT/{name}"'
        self._add(event, matcher, f"cat {file}; : > {file}" if once else f"cat {file}")

    def answer_specific(self, event: str, matcher: str = "", once: bool = False, **output: Any) -> None:
        self.answer(event, matcher, once, hookSpecificOutput={"hookEventName": event, **output})

    def seen(self, event: str, **fields: Any) -> list[dict[str, Any]]:
        """The payloads that have these fields, each with the hook's `env`, `hook_cwd` and `transcript`."""
        payloads = map(json.loads, (self.path / "log").read_bytes().split(b"\n")[:-1])
        wanted = {"hook_event_name": event, **fields}
        return [each for each in payloads if all(each.get(key) == wanted[key] for key in wanted)]

    def _add(self, event: str, matcher: str, command: str) -> None:
        handler = {"type": "command", "command": command}
        self._hooks.setdefault(event, []).append({"matcher": matcher, "hooks": [handler]})
        write_tree(self.path, {"hooks/hooks.json": json.dumps({"hooks": self._hooks})})
