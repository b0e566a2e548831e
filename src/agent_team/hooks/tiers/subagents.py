"""The default tier. It is also the base class of the others, which override what differs."""

from __future__ import annotations

from typing import Any, Optional

from agent_team.engine.core import events, tiers
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.lead.worker_calls import ToolCall
from agent_team.hooks.protocol import Payload

Jobs = Optional[list[dict[str, Any]]]  # what the client says is still running; None if it does not say


class Subagents:
    name = tiers.SUBAGENTS.name
    tool = "Agent"
    advice = "Make these calls together, as given."
    can_continue = True  # a worker that ended without a report can be told to go on
    can_fall_silent = True  # a worker that does nothing for too long is interrupted
    announces_ends = True  # the client wakes the lead, through a hook, when a worker ends
    may_be_missing = False  # the client may lack the tool, and no hook can tell

    def why_unavailable(self) -> str:
        """Why this client cannot run the tier; empty if it can."""
        return ""

    def start(self, run: Run, tasks: list[Task]) -> list[ToolCall]:
        return [
            {
                "tool": self.tool,
                "task": task.id,
                "role": task.role_name,
                "brief": str(run.next_brief(task.id)),
                "input": self.pinned(run, [task]),
            }
            for task in tasks
        ]

    def input_for_lead(self, run: Run, call: ToolCall) -> object:
        """The input of a call as the lead is told to make it."""
        return call["input"]

    def tasks_named_in(self, run: Run, step: Step, given: dict[str, Any]) -> list[Task]:
        """The due tasks that the lead is trying to start with this input."""
        return [task for task in step.start if str(run.next_brief(task.id)) in given.get("prompt", "")][:1]

    def pinned(self, run: Run, tasks: list[Task]) -> dict[str, Any]:
        """The input that the call runs with, whatever the lead wrote."""
        return worker_calls.agent(run, tasks[0])

    def launched(self, run: Run, response: dict[str, Any]) -> str:
        """The new worker's address."""
        return str(response.get("agentId") or response.get("taskId") or "")

    def may_claim(self, run: Run, worker: Worker, payload: Payload) -> bool:
        return bool(payload.get("agent_id")) and worker.address in ("", payload["agent_id"])

    def may_pause(self, run: Run, worker: Worker, payload: Payload, runs_a_command: bool) -> bool:
        """Whether a worker may end this turn without a report."""
        if runs_a_command:
            run.record(events.Waiting(task=worker.task))
        return runs_a_command

    def send(self, run: Run, payload: Payload) -> str | None:
        """Called for each SendMessage call. Returns why it is refused, if it is."""
        return None

    def interrupt(self, run: Run, worker: Worker, why: str, abandoned: bool = False) -> None:
        """Record that a worker has ended, or fallen silent, without a report."""
        lifecycle.interrupt(run, worker, why, self.can_continue, abandoned)

    def to_stop(self, run: Run) -> list[Worker]:
        """Workers that have ended, and that the lead still has to stop."""
        return []

    def stalled(self, run: Run) -> list[Worker]:
        """The live workers, if all wait for a message that none will send."""
        return []

    def shutdown_calls(self, run: Run) -> list[ToolCall]:
        """What the lead calls once the run has ended."""
        return []

    def wind_down(self, run: Run, payload: Payload) -> str | None:
        """What the lead still has to do before the run closes."""
        return None

    # Events that only other tiers react to.

    def call_failed(self, run: Run, call: str, why: str) -> None: ...

    def ended(self, run: Run, address: str) -> None: ...

    def fell_silent(self, run: Run, worker: Worker) -> None: ...

    def note_missing(self, run: Run, running: Jobs) -> None: ...

    def stopped(self, run: Run, addresses: tuple[object, ...]) -> None: ...

    def called_after_the_end(self, run: Run, payload: Payload) -> None: ...

    def run_changed(self, run: Run) -> None: ...


class LeadBuilds(Subagents):
    """The lead is the builder, so there is no agent to start, continue or stop."""

    name = tiers.LEAD.name
    can_continue = False
    can_fall_silent = False  # it may be waiting for the user

    def may_claim(self, run: Run, worker: Worker, payload: Payload) -> bool:
        return False
