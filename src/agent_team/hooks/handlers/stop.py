"""Stop: the lead's turn ends, and it is held to a step that it left undone."""

from __future__ import annotations

from agent_team.engine.core import events
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import background, gatekeeper, light_path, workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import lead_messages, modes, protocol, tiers, waking, worker_calls
from agent_team.hooks.protocol import Payload, Reply


def stop(run: Run, payload: Payload) -> Reply:
    """The backstop for a step left undone."""
    if run.state.outcome:
        if unfinished := next(filter(None, (tier.wind_down(run, payload) for tier in tiers.ALL)), ""):
            return _go_on(unfinished)
        running = {job["id"] for job in payload.get("background_tasks") or []}
        if any(w.address in running for w in worker_calls.cut_short(run)) and _nudge(run, "workers", 1):
            return _go_on(lead_messages.tell(run, run.step()))
        waking.close(run)
        return None
    if run.state.user.paused:
        return None
    _note_missing(run, payload)
    if light_path.at_work(run):  # It may have written its report through the shell.
        step, unfinished = waking.judge_own_report(run)
        if unfinished:
            return _go_on(lead_messages.tell(run, step, unfinished))
    waking.catch_up(run, payload)
    gatekeeper.recheck_tree(run)
    step = background.run_due(run, slow=True, wait=False)
    if step.gate:
        asks = not lead_messages.was_told(run, step.gate) and (
            modes.can_ask(run) or run.state.plan.unattended
        )
        gatekeeper.show(run)
        notice = lead_messages.gate_notice(run, step.gate)
        return (
            protocol.context("Stop", lead_messages.tell(run, step), notice)
            if asks
            else {"systemMessage": notice}
        )
    runs_a_command = any(job.get("type") == "shell" for job in payload.get("background_tasks") or [])
    if (
        step.action == "spawn"
        or (step.work and not runs_a_command)
        or (step.action == "plan" and run.state.plan.faults)
    ):
        return _hold_to(run, step)
    if (stalled := tiers.current(run).stalled(run)) and _nudge(
        run, "stalled", run.state.team["limits"]["nudges"]
    ):
        return _go_on(lead_messages.about_stalled(run, step, stalled))
    return {"systemMessage": lead_messages.status(run, step)} if step.action == "wait" else None


def _go_on(message: str) -> Reply:
    return protocol.context("Stop", message)


def _hold_to(run: Run, step: Step) -> Reply:
    if tiers.for_step(run, step).may_be_missing and not _nudge(run, "workflow", 1):
        run.record(events.TierFailed(why="the Workflow tool was not available"))
        step = run.step()
    limit = run.state.team["limits"]["nudges"] if step.action != "plan" else 1
    if _nudge(run, step.action, limit):
        return _go_on(lead_messages.tell(run, step))
    return {
        "systemMessage": f"{lead_messages.status(run, step)}. The lead has stopped; `/agent-team resume` tries again."
    }


def _nudge(run: Run, about: str, limit: int) -> bool:
    if run.state.lead.nudges.get(about, 0) >= limit:
        return False
    run.record(events.Nudged(step=about))
    return True


def _note_missing(run: Run, payload: Payload) -> None:
    """Workers that the ledger waits for, but that the client is not running."""
    running = payload.get("background_tasks")
    for tier in tiers.ALL:
        tier.note_missing(run, running)
    for worker in run.state.live():
        if not worker.address and not worker.key:
            workers.interrupt(run, worker, "it never launched", reachable=False)
        elif running is not None and worker.address and tiers.of(worker).announces_ends:
            alive = any(
                job["id"] == worker.address or (worker.waiting and job["type"] == "shell") for job in running
            )
            if not alive:
                workers.interrupt(run, worker, "it ended without a report", tiers.of(worker).can_continue)
