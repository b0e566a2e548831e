"""The words of a script: a generator that plays one agent.

def builder(me):
    result = yield Call("Write", file_path=str(me.cwd / "calc.py"), content="...")
    first, second = yield [Call(...), Call(...)]
    heard = yield "Text ends the turn."  # resumed with whatever the agent is told next
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

HANDBACK = "SubagentHandback"


@dataclass(init=False)
class Call:
    tool: str
    input: dict[str, Any]

    def __init__(self, tool: str, /, **input: Any) -> None:
        self.tool, self.input = tool, input

    def __str__(self) -> str:
        return f"{self.tool} {json.dumps(self.input)}"


class Handback(Call):
    """What becomes of a worker's text in auto mode, where only this call reaches the lead."""

    def __init__(self, message: str) -> None:
        super().__init__(HANDBACK, message=message)


class Text(str):
    """Ends the turn as plain text, even in auto mode."""


@dataclass
class Result:
    text: str
    is_error: bool
    context: str  # What hooks and the client added. Parallel calls share it.


@dataclass
class ApiError:
    """Fail the request. The client is set not to retry, but after a 400 it tries a plainer request."""

    status: int = 500
    message: str = "The scripted model failed."


class Stall:
    """Never answer the request. For a pause that ends, sleep or wait in the script itself."""


def report(summary: str = "Done.", status: str = "done", **fields: Any) -> str:
    """A worker's last message."""
    block = json.dumps({"status": status, "summary": summary, **fields})
    return f"{summary}\n\n```json\n{block}\n```"
