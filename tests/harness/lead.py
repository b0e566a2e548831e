"""A lead that knows nothing of the engine and does what the hooks' text tells it."""

from __future__ import annotations

import json
import re
from collections.abc import Generator
from typing import Any, Callable

from harness.agent import Agent, Script
from harness.script import Call

Detour = Callable[[Agent, list[Call]], Any]

# The client puts its own label, which ends in a colon, in front of a hook's text.
STATUS = re.compile(r"(?:^|: )(agent-team: .*)")
CALL = re.compile(r"^([A-Z]\w+) (\{.*\})$", re.M)
PLAN_FILE = re.compile(r"^Plan file: (.+)$", re.M)
REPORT_FILE = re.compile(r"(?:^|[\s`])(/[^\n`]*?/reports/[^/\s]+\.json)")


def newest_step(news: str) -> str:
    """The text from the last `agent-team:` line on, or nothing."""
    lines = news.split("\n")
    for number in reversed(range(len(lines))):
        status = STATUS.search(lines[number])
        if status and not CALL.match(lines[number]):
            return "\n".join([status[1], *lines[number + 1 :]])
    return ""


class Lead:
    """A script. It writes the given plans in order, one each time that a plan is asked for."""

    def __init__(self, *plans: dict[str, Any] | str) -> None:
        self.plans = list(plans)
        self.steps: list[str] = []
        self.calls: list[Call] = []  # Those made in obedience; `Agent.calls` has the detours' too.
        self.detours: list[tuple[str, Detour]] = []
        self.unfinished: list[str] = []  # The patterns of detours that have not run to their end.
        self._builder: Script | None = None

    def builds(self, script: Script) -> Lead:
        """Follow this worker's script in each task that is the lead's. Its reports go to the report file."""
        self._builder = script
        return self

    def when(self, pattern: str, detour: Detour) -> Lead:
        """Misbehave once, at the first step in which this regular expression is found.

        `detour(me, calls)` may change the list of calls that the lead is about to make. If it is a
        generator, its own moves come first. If it leaves no calls, the lead obeys what it heard last.
        """
        self.detours.append((pattern, detour))
        self.unfinished.append(pattern)
        return self

    def __call__(self, me: Agent) -> Generator[Any, Any, None]:
        while True:
            step = newest_step(me.request.news)
            if step:
                self.steps.append(step)
            calls = self._calls(me, step)
            turn = len(me.requests)
            yield from self._stray(me, step, calls)
            if calls:
                yield from self._play(calls)
                if calls[-1].tool == "Read" and self._builder:
                    yield from self._build(me, self._builder(me))
            elif len(me.requests) == turn:
                yield "Over to you."

    def _calls(self, me: Agent, step: str) -> list[Call]:
        calls = [Call(tool, **json.loads(input)) for tool, input in CALL.findall(step)]
        plan_file = PLAN_FILE.search(step)
        if plan_file and self.plans:
            plan = self.plans.pop(0)
            content = plan if isinstance(plan, str) else json.dumps(plan, indent=2)
            calls.append(Call("Write", file_path=plan_file[1], content=content))
        return [call for call in calls if call.tool in me.request.tools]

    def _stray(self, me: Agent, step: str, calls: list[Call]) -> Generator[Any, Any, None]:
        for pattern, detour in self.detours:
            if step and re.search(pattern, step):
                self.detours.remove((pattern, detour))
                moves = detour(me, calls)
                if isinstance(moves, Generator):
                    yield from moves
                self.unfinished.remove(pattern)
                return

    def _build(self, me: Agent, script: Generator[Any, Any, None]) -> Generator[Any, Any, None]:
        file, outcome = REPORT_FILE.findall(me.request.news)[-1], None
        while True:
            move = script.send(outcome)
            if not isinstance(move, str):
                outcome = yield move
                continue
            yield Call("Write", file_path=file, content=move.rpartition("```json")[2].strip("`\n"))
            if file not in (outcome := newest_step(me.request.news)):
                return

    def _play(self, calls: list[Call]) -> Generator[Any, Any, None]:
        self.calls += calls
        results = yield calls
        for call, result in zip(calls, results):
            # A new session has to read the plan before the client lets it write over it.
            if call.tool == "Write" and result.is_error and "has not been read" in result.text:
                yield Call("Read", file_path=call.input["file_path"])
                yield call
