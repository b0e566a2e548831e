"""A throwaway plugin that records what hooks are given and answers as the test says."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from harness.neighbour import Neighbour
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


class Probe(Neighbour):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        write_tree(path, {**FILES, "log": ""})
        for event in EVENTS:
            self.hook(event, "", 'python3 -I -S "$CLAUDE_PLUGIN_ROOT/hook.py"')

    def seen(self, event: str, **fields: Any) -> list[dict[str, Any]]:
        """The payloads that have these fields, each with the hook's `env`, `hook_cwd` and `transcript`."""
        payloads = map(json.loads, (self.path / "log").read_bytes().split(b"\n")[:-1])
        wanted = {"hook_event_name": event, **fields}
        return [each for each in payloads if all(each.get(key) == wanted[key] for key in wanted)]
