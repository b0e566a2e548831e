"""The workflow tier: a stage with several workers goes to the Workflow tool, or to subagents if that fails."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core import events, tiers
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.lead.worker_calls import ToolCall
from agent_team.hooks.protocol import Payload
from agent_team.hooks.tiers.subagents import Jobs, Subagents

NAME = "agent-team:stage"


class Workflow(Subagents):
    name = tiers.WORKFLOW.name
    tool = "Workflow"
    advice = "Make this call as given. If you have no such tool, end your turn, and subagents will stand in."
    can_continue = False
    may_be_missing = True

    def start(self, run: Run, tasks: list[Task]) -> list[ToolCall]:
        return [{"tool": self.tool, "tasks": [task.id for task in tasks], "input": self.pinned(run, tasks)}]

    def input_for_lead(self, run: Run, call: ToolCall) -> object:
        """A hook adds the list of agents to the call, so that the lead need not copy hundreds of them."""
        return {"name": NAME, "args": {"run": run.id}} if call["tool"] == self.tool else call["input"]

    def tasks_named_in(self, run: Run, step: Step, given: dict[str, Any]) -> list[Task]:
        return step.start if given.get("name") == NAME else []

    def pinned(self, run: Run, tasks: list[Task]) -> dict[str, Any]:
        return {"name": NAME, "args": {"agents": [worker_calls.agent(run, task) for task in tasks]}}

    def may_claim(self, run: Run, worker: Worker, payload: Payload) -> bool:
        return bool(payload.get("agent_id"))  # its agents share one address

    def call_failed(self, run: Run, call: str, why: str) -> None:
        """If none of a finished call's agents took a task, the tool is at fault: go on with subagents."""
        with run.locked() as state:
            started = [w for w in state.workers() if w.call == call and w.tier == self.name]
            live = [worker for worker in state.live() if worker.call == call]
            if not (started and live) or any(worker.key for worker in started):
                return
            run.record(events.TierFailed(why=why))
            for worker in live:
                run.record(events.Lost(task=worker.task, why=why, blameless=True))

    def fell_silent(self, run: Run, worker: Worker) -> None:
        """One agent cannot be stopped alone, and it blocks the queue. So give up its whole workflow."""
        with run.locked() as state:
            for other in state.live():
                if other.call == worker.call:
                    why = "another agent of its workflow fell silent"
                    run.record(events.Lost(task=other.task, why=why, stray=True, blameless=True))

    def note_missing(self, run: Run, running: Jobs) -> None:
        """Find workflows that were refused permission or whose script threw. No other hook shows either."""
        jobs = {job["id"] for job in running or []}
        for call, address in {w.call: w.address for w in run.state.live() if w.tier == self.name}.items():
            if not address:
                self.call_failed(run, call, "the Workflow tool was refused")
            elif running is not None and address not in jobs:
                self.ended(run, address)

    def ended(self, run: Run, address: str) -> None:
        for call in {worker.call for worker in run.state.live() if worker.address == address}:
            self.call_failed(run, call, "the workflow ended before any of its agents took a task")
