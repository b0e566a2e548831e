"""Stop: the lead's turn ends, and it is reminded of a step that it left undone."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import approvals, jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lead_as_builder, lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import asking
from agent_team.hooks.lead import catch_up, instructions, worker_calls
from agent_team.hooks.protocol import Payload, Reply, permission_modes


def stop(run: Run, payload: Payload) -> Reply:
    if run.state.outcome:
        return _after_the_end(run, payload)
    if run.state.user.paused:
        return None
    _note_missing(run, payload)
    if lead_as_builder.at_work(run):  # It may have written its report through the shell.
        step, unfinished = catch_up.take_leads_report(run)
        if unfinished:
            return _go_on(instructions.tell(run, step, unfinished))
    catch_up.catch_up(run, payload)
    step = jobs.advance(run, slow=True, wait=False)
    if step.gate:
        return _at_a_gate(run, step, step.gate)
    runs_a_command = any(job.get("type") == "shell" for job in payload.get("background_tasks") or [])
    has_faults = step.action == "plan" and run.state.plan.faults
    if step.action == "spawn" or (step.work and not runs_a_command) or has_faults:
        return _remind_of(run, step)
    if (stalled := tiers.current(run).stalled(run)) and _nudge(run, "stalled"):
        return _go_on(instructions.about_stalled(run, step, stalled))
    return {"systemMessage": instructions.status(run, step)} if step.action == "wait" else None


def _after_the_end(run: Run, payload: Payload) -> Reply:
    if unfinished := next(filter(None, (tier.wind_down(run, payload) for tier in tiers.ALL)), ""):
        return _go_on(unfinished)
    running = {job["id"] for job in payload.get("background_tasks") or []}
    must_stop_some = any(worker.address in running for worker in worker_calls.running_at_the_end(run))
    if must_stop_some and _nudge(run, "workers", once=True):
        return _go_on(instructions.tell(run, run.step()))
    catch_up.close(run)
    return None


def _at_a_gate(run: Run, step: Step, gate: Gate) -> Reply:
    is_news = not asking.has_heard(run, gate, asking.LEAD)
    approvals.show(run)
    notice = instructions.gate_notice(run, gate)
    if is_news and (permission_modes.can_ask(run) or run.state.plan.unattended):
        return protocol.context("Stop", instructions.tell(run, step), notice)
    return {"systemMessage": notice}


def _go_on(message: str) -> Reply:
    """Keep the lead's turn going with this message."""
    return protocol.context("Stop", message)


def _remind_of(run: Run, step: Step) -> Reply:
    if tiers.for_step(run, step).may_be_missing and not _nudge(run, "workflow", once=True):
        run.record(events.TierFailed(why="the Workflow tool was not available"))
        step = run.step()
    if _nudge(run, step.action, once=step.action == "plan"):
        return _go_on(instructions.tell(run, step))
    status = instructions.status(run, step)
    return {"systemMessage": f"{status}. The lead has stopped; `/agent-team resume` tries again."}


def _nudge(run: Run, about: str, once: bool = False) -> bool:
    """Count one more reminder. False if the lead has had all that it gets about this."""
    if run.state.lead.nudges.get(about, 0) >= (1 if once else run.state.team["limits"]["nudges"]):
        return False
    run.record(events.Nudged(step=about))
    return True


def _note_missing(run: Run, payload: Payload) -> None:
    """Interrupt the workers that the ledger waits for, but that the client is not running."""
    running = payload.get("background_tasks")
    for tier in tiers.ALL:
        tier.note_missing(run, running)
    for worker in run.state.live():
        if not worker.address and not worker.key:
            lifecycle.interrupt(run, worker, "it never launched", reachable=False)
        elif running is not None and worker.address and tiers.of(worker).announces_ends:
            waits = worker.waiting and any(job["type"] == "shell" for job in running)
            if not waits and all(job["id"] != worker.address for job in running):
                tiers.of(worker).interrupt(run, worker, "it ended without a report")
