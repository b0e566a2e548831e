"""The scripted model: gives each conversation its script, and bills it."""

from __future__ import annotations

import time
import uuid
from typing import Any, Callable, TypeVar

from harness.agent import Agent, Script
from harness.lead import Lead
from harness.request import Request
from harness.script import ApiError, Stall
from harness.server import Server
from harness.worker import work

T = TypeVar("T")

TIMEOUT = 120  # Generous: it only ends a test that has already failed.

# The bill for each answer. Distinct primes, so that a sum of the wrong kinds shows.
USAGE = {
    "input_tokens": 101,
    "output_tokens": 13,
    "cache_read_input_tokens": 1009,
    "cache_creation_input_tokens": 307,
}


class Model:
    """Set `lead` and `workers` to scripts, run a client, then read `agents` and `requests`."""

    def __init__(self) -> None:
        self.lead: Script = Lead()
        self.workers: dict[str, Script] = {}
        self.requests: list[Request] = []
        self._agents: dict[tuple[str, str | None], Agent] = {}
        self._failures: list[BaseException] = []
        self._server = Server(self._answer)
        self.url = self._server.url

    @property
    def agents(self) -> list[Agent]:
        return list(self._agents.values())

    def agent(self, name: str) -> Agent:
        """The newest agent with this brief (`fix-1`), task or role, or the newest `lead`."""
        found = [agent for agent in self.agents if name in (agent.name, agent.task, agent.role)]
        assert found, f"No agent {name!r} among {self.agents}"
        return found[-1]

    def wait(self, condition: Callable[[], T], details: Callable[[], str] = str) -> T:
        """Poll until the condition gives something true. A failed script ends the wait at once."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            value = condition()
            self.check()
            if value:
                return value
            assert time.monotonic() < deadline, f"Timed out.\n{details()}"
            time.sleep(0.02)

    def check(self) -> None:
        """Raise in the test's thread what a script raised in the server's."""
        if self._failures:
            failure, self._failures = self._failures[0], []
            raise failure

    def close(self) -> None:
        self._server.close()
        self.check()

    def _answer(self, request: Request) -> dict[str, Any] | ApiError | Stall:
        self.requests.append(request)
        if request.is_aside:
            text = _harmless(request) if request.is_safety_check else "Summary."
            return _message(request, [{"type": "text", "text": text}], dict.fromkeys(USAGE, 0))
        try:
            agent = self._caller(request)
            reply = agent.answer(request)
        except BaseException as failure:  # pytest's own failures are not Exceptions.
            self._failures.append(failure)
            return ApiError()
        if not isinstance(reply, list):
            return reply
        agent.usage.update(USAGE)
        return _message(request, reply, USAGE)

    def _caller(self, request: Request) -> Agent:
        key = request.session_id, request.agent_id
        if key not in self._agents:
            if request.agent_id or "<teammate-message" in request.prompt:
                self._agents[key] = Agent(request, lambda me: work(me, self.workers))
            else:
                self._agents[key] = Agent(request, self.lead)
                self._agents[key].name = "lead"
        return self._agents[key]


def _harmless(check: Request) -> str:
    """In the form that this version of the client asks for."""
    return "<severity>0</severity>" if "<severity>" in check.news else "<block>no</block>"


def _message(request: Request, content: list[dict[str, Any]], usage: dict[str, int]) -> dict[str, Any]:
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "tool_use" if content[0]["type"] == "tool_use" else "end_turn",
        "usage": usage,
    }
