"""One conversation with the model: runs its script and keeps its record."""

from __future__ import annotations

import re
import threading
import uuid
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any, Callable

from harness.request import Request
from harness.script import HANDBACK, ApiError, Call, Handback, Stall

Script = Callable[["Agent"], Generator[Any, Any, None]]

MAX_REQUESTS = 400


class Agent:
    """What a script gets as `me`, and what a test inspects afterwards."""

    # Known once a worker has read its brief.
    name = ""  # such as "fix-1"
    task = ""
    role = ""
    brief = ""

    def __init__(self, first: Request, script: Script) -> None:
        self.id = first.agent_id
        self.session_id = first.session_id
        self.prompt = first.prompt
        self.requests: list[Request] = []
        self.calls: list[Call] = []
        self.usage: Counter[str] = Counter()
        self._script = script(self)
        self._move: Any = None
        self._call_ids: list[str] = []
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<Agent {self.name or self.id or 'lead'}>"

    @property
    def request(self) -> Request:
        return self.requests[-1]

    @property
    def heard(self) -> str:
        """All that the agent was ever told."""
        return "\n".join(request.news for request in self.requests)

    @property
    def cwd(self) -> Path:
        told = re.findall(r"[Ww]orking directory: (.+)", f"{self.request.system}\n{self.request.text}")
        return Path(told[-1])

    def answer(self, request: Request) -> list[dict[str, Any]] | ApiError | Stall:
        """Play the script's next move. A script that has ended only ends its turns."""
        with self._lock:
            self.requests.append(request)
            assert len(self.requests) <= MAX_REQUESTS, f"{self} is in a loop, last told: {request.news}"
            try:
                self._move = self._script.send(self._outcome(request))
            except StopIteration:
                self._move = "Done."
            if type(self._move) is str and HANDBACK in request.tools:
                self._move = Handback(self._move)
            return self._move if isinstance(self._move, (ApiError, Stall)) else self._content()

    def _outcome(self, request: Request) -> Any:
        if isinstance(self._move, Handback):
            return request.news
        if isinstance(self._move, Call):
            return request.result(self._call_ids[0])
        if isinstance(self._move, list):
            return [request.result(call_id) for call_id in self._call_ids]
        return None if self._move is None else request.news

    def _content(self) -> list[dict[str, Any]]:
        if isinstance(self._move, str):
            return [{"type": "text", "text": self._move}]
        calls = list(self._move) if isinstance(self._move, list) else [self._move]
        self.calls += calls
        self._call_ids = [f"toolu_{uuid.uuid4().hex}" for _ in calls]
        return [
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": call.input}
            for call_id, call in zip(self._call_ids, calls)
        ]
