"""A step as the tool calls that carry it out."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lead_as_builder
from agent_team.hooks import tiers
from agent_team.hooks.gates import asking
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.lead.worker_calls import ToolCall
from agent_team.hooks.protocol import permission_modes
from agent_team.views import gate_text


def for_step(run: Run, step: Step) -> list[ToolCall]:
    if step.gate:
        # A program that reads `next --json` sees no notice, so the question has to stand alone.
        asked = gate_text.question(run, step.gate, has_notice=False)
        return [{"tool": asking.TOOL, "input": asking.question(run, step.gate, asked)}]
    if step.action == "done":
        shutdown_calls = [call for tier in tiers.ALL for call in tier.shutdown_calls(run)]
        return worker_calls.stops(run, worker_calls.running_at_the_end(run)) + shutdown_calls
    replaced = [worker for task in step.start if (worker := run.state.last(task.id)) and worker.abandoned]
    finished = tiers.to_stop(run) if step.start else []
    reminders = [
        {"tool": "SendMessage", "task": w.task, "input": worker_calls.reminder(run, w)} for w in step.resume
    ]
    leave: list[ToolCall] = []
    if permission_modes.may_leave_plan_mode(run):
        leave.append({"tool": permission_modes.LEAVE_PLAN_MODE, "input": {}})
    starts = tiers.for_step(run, step).start(run, step.start)
    if step.work and not lead_as_builder.at_work(run):
        brief = str(lead_as_builder.files(run, step.work)[0])
        starts = [{"tool": "Read", "task": step.work.id, "input": {"file_path": brief}}]
    return leave + worker_calls.stops(run, replaced + finished) + reminders + starts


def as_json(run: Run) -> dict[str, Any]:
    """What `agent-team next --json` prints."""
    step = run.step()
    result = {"run": run.id, "action": step.action, "round": run.state.round, "plan_file": str(run.plan_file)}
    result["calls"] = [] if run.state.closed_at else for_step(run, step)
    if step.gate:
        result["gate"] = step.gate.kind
    if step.work:
        brief, report = lead_as_builder.files(run, step.work)
        result |= {"task": step.work.id, "brief": str(brief), "report_file": str(report)}
    if step.action == "done":
        result["outcome"] = run.state.outcome
    if step.action == "plan" and run.state.plan.faults:
        result["faults"] = run.state.plan.faults
    return result
