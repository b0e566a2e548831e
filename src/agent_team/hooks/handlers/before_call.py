"""PreToolUse on the calls that move a run: spawning, messaging and asking. Each must fit the step that is due."""

from __future__ import annotations

from typing import Any

from agent_team.client import agents
from agent_team.engine.core import answers, events
from agent_team.engine.runtime import approvals, jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import asking
from agent_team.hooks.lead import catch_up, instructions, refusals, worker_calls
from agent_team.hooks.protocol import Payload, Reply, permission_modes, rewrites
from agent_team.views import gate_text


def by_lead(run: Run, payload: Payload) -> Reply:
    if run.state.outcome:
        for tier in tiers.ALL:
            tier.called_after_the_end(run, payload)
    if run.state.outcome or run.state.user.paused:
        return None
    handlers = {
        "AskUserQuestion": _ask,
        "SendMessage": _message,
        "TaskUpdate": refusals.check_message,
        permission_modes.LEAVE_PLAN_MODE: _leave_plan_mode,
        "EnterWorktree": _move,
        "ExitWorktree": _move,
    }
    return handlers.get(payload["tool_name"], _spawn)(run, payload)


def _spawn(run: Run, payload: Payload) -> Reply:
    if permission_modes.stays_in_plan_mode(run):
        why = (
            "Not started: workers cannot write in plan mode. Without ExitPlanMode, ask the user to leave it."
        )
        return protocol.deny(instructions.tell(run, run.step(), why))
    due = run.step()
    jobs.advance(run, slow=True)
    given, call = payload["tool_input"], payload["tool_use_id"]
    with run.locked():
        if tiers.current(run).why_unavailable():  # the plan was approved in another client
            run.record(events.TierFailed(why="the run was resumed in a client that has no teammates"))
        step = run.step()
        tier = tiers.for_step(run, step) if payload["tool_name"] == "Workflow" else tiers.for_one(run)
        if tier.tool == payload["tool_name"] and (tasks := tier.tasks_named_in(run, step, given)):
            pinned = tier.pinned(run, tasks)
            if given.get("prompt") != pinned.get("prompt"):
                what = f"Agent prompt for {tasks[0].id}: {str(given.get('prompt'))[:200]}"
                why = "A worker gets its brief and nothing else, so the prompt was put back. [brief-only]"
                run.record(events.Refused(who="lead", what=what, why=why))
            for task in tasks:
                lifecycle.spawn(run, task, tier.name, call, agents.model(run, task))
            rewrites.pin(run, payload, pinned)
            return protocol.allow(
                {**pinned, **{key: given[key] for key in given if key == "run_in_background"}}
            )
    if (due.start and step.gate) or run.state.cost.limit:  # a gate opened after the lead was told to spawn
        return protocol.deny(instructions.tell(run, step, "Not started: the user has to decide first."))
    why = "Only the workers that are due may be spawned, once each, from their briefs. [not-due]"
    return refusals.refuse(run, payload, why, step)


def _leave_plan_mode(run: Run, payload: Payload) -> Reply:
    if permission_modes.may_leave_plan_mode(run):
        # With an input, `allow` skips the client's own question, which gate A has answered.
        return protocol.specific("PreToolUse", permissionDecision="allow", updatedInput=payload["tool_input"])
    if run.state.plan.confirmed:
        return None  # the user has turned plan mode on since, so they are asked
    why = "Gate A asks the user about the plan, and their approval leaves plan mode. [plan-mode]"
    return refusals.refuse(run, payload, why, jobs.advance(run))


def _move(run: Run, payload: Payload) -> Reply:
    # A follow-up belongs to its branch, and another worktree is on another.
    if not (run.state.plan.latest or run.state.plan.follow_up):
        return None  # `after_call` moves the run to the new worktree
    why = f"Workers start where you are, so stay in {run.project} until the run has ended. [stay-here]"
    return refusals.refuse(run, payload, why)


def _message(run: Run, payload: Payload) -> Reply:
    with run.locked():
        worker = worker_calls.addressee(run, payload["tool_input"].get("to"))
        if not worker or worker.status != "interrupted":
            return refusals.check_message(run, payload)
        run.record(events.Continued(task=worker.task))
    return protocol.allow(worker_calls.reminder(run, worker))


def _is_a_gate(given: dict[str, Any]) -> bool:
    """The lead may ask questions of its own, but none that could pass for a gate."""
    return any(
        asked.get("header") in gate_text.HEADERS.values()
        or any(
            option.get("label") in (answers.APPROVE, answers.COMMIT, answers.WAIVE)
            for option in asked.get("options", [])
        )
        for asked in given.get("questions", [])
    )


def _ask(run: Run, payload: Payload) -> Reply:
    given = payload["tool_input"]
    if not _is_a_gate(given):
        why = "Nobody is there to ask. Decide, and put the assumption in `risks`. [unattended]"
        return refusals.refuse(run, payload, why) if run.state.plan.unattended else None
    if given.get("answers"):
        why = "Only the user answers a gate. Ask without `answers`. [user-only]"
        return refusals.refuse(run, payload, why, jobs.advance(run))
    catch_up.sync_plan(run, payload)
    step = jobs.advance(run, slow=True)
    gate = approvals.show(run, payload["tool_use_id"])
    if not gate:
        return protocol.deny(instructions.tell(run, step, "No gate is open now."))
    gate_text.write(run, gate)
    rewrites.pin(run, payload, question := asking.question(run, gate, asking.words(run, gate)))
    # No `permissionDecision`, since `allow` would skip the dialog.
    return protocol.specific("PreToolUse", updatedInput=question)


def by_worker(run: Run, payload: Payload) -> Reply:
    if run.state.user.paused or run.state.outcome:
        return None
    if payload["tool_name"] not in ("SendMessage", "TaskUpdate"):
        why = "Only the lead spawns and asks. If you need that, report `blocked`. [lead-only]"
        return refusals.refuse(run, payload, why)
    return refusals.check_message(run, payload)
