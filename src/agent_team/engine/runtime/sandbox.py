"""Running commands in the client's sandbox.

Hooks run outside it. The plugin's module inside the client can enter it, and takes requests from an inbox that
no sandboxed command can write to. An empty `inbox` means that the client has not loaded the module.
"""

from __future__ import annotations

import functools
import json
import subprocess
from pathlib import Path

from agent_team.errors import TeamError

RELAY = Path(__file__).with_name("relay.sh")
ENTER = Path(__file__).with_name("enter_sandbox.sh")
CLOSED = "Claude Code's sandbox is on, but this client does not let a plugin enter it"


def relay(inbox: str, command: list[str], folder: Path) -> list[str]:
    """A command that runs this one in the sandbox, and has its output and exit code."""
    if not inbox:
        raise TeamError(f"{CLOSED}, so nothing ran. Type `/agent-team resume` to decide about that.")
    enter = ["bash", "-c", ENTER.read_text(encoding="utf-8"), "bash", str(folder)]
    return _request(inbox, argv=[*enter, *command])


@functools.cache
def temporary(inbox: str) -> Path | None:
    """The temporary folder that sandboxed commands can write in. None if the sandbox cannot be entered."""
    said = inbox and _output(relay(inbox, ["printenv", "TMPDIR"], Path("/")))
    return Path(said.splitlines()[-1]) if said else None


def denying_rules(inbox: str, commands: list[str]) -> list[str]:
    """For each command, the rule by which the client would refuse it, or "". Empty if it cannot be asked."""
    said = inbox and commands and _output(_request(inbox, commands=commands))
    return json.loads(said) if said else []


def _request(inbox: str, **fields: object) -> list[str]:
    return ["sh", str(RELAY), inbox, json.dumps(fields)]


def _output(command: list[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    return "" if done.returncode else done.stdout
