"""After a call that moves a run: a worker has launched, failed to or was stopped, or the user has answered."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from agent_team.engine.core import answers, events
from agent_team.engine.runtime import approvals, jobs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import answering, asking, free_words
from agent_team.hooks.lead import catch_up, instructions, opening
from agent_team.hooks.protocol import Payload, Reply, rewrites, sessions


def after(run: Run, payload: Payload) -> Reply:
    response = payload.get("tool_response")
    if run.state.outcome or not isinstance(response, dict):
        return None
    handlers = {
        "AskUserQuestion": _answered,
        "TaskStop": _stopped,
        "EnterWorktree": _moved,
        "ExitWorktree": _moved,
    }
    return handlers.get(payload["tool_name"], _launched)(run, payload, response)


def _moved(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    """The lead has entered or left a worktree. A run with no plan yet is opened again there."""
    tree = sessions.worktree(payload["cwd"], str(run.project))
    if not tree or run.state.plan.latest or run.state.user.paused:
        return None
    reply = opening.open_run(Path(tree), payload, run.state.request, run.state.plan.unattended)
    approvals.abort(run)
    catch_up.close(run)
    return reply


def _launched(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    with run.locked() as state:
        if not any(worker.call == payload["tool_use_id"] for worker in state.workers()):
            return None
        address = tiers.current(run).launched(run, response)
        # Ended workers too: a teammate can end its task before this hook runs, and still has to be stopped.
        for worker in filter(None, map(state.last, state.tasks)):
            if worker.call == payload["tool_use_id"]:
                run.record(events.Launched(task=worker.task, address=address))
                if response.get("status") == "completed":  # it ran in the foreground
                    lifecycle.interrupt(run, worker, "it ended without a report", reachable=False)
    due = run.step().start
    rewrites.check_spawn(run, payload)
    if response.get("status") == "completed" or run.step().start != due:
        return instructions.reply(run, payload, catch_up.catch_up(run, payload))
    # Other Agent calls of the same reply may still be on their way, so do not ask for them again.
    step = run.step()
    return protocol.context("PostToolUse", instructions.tell(run, step)) if step.action == "wait" else None


def _stopped(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    names = (response.get("task_id"), payload["tool_input"].get("task_id"))
    stopped = [worker for worker in run.state.live() if worker.address in names]
    for worker in stopped:
        lifecycle.interrupt(run, worker, "it was stopped", reachable=False)
    for tier in tiers.ALL:
        tier.stopped(run, names)
    return instructions.reply(run, payload, jobs.advance(run)) if stopped else None


def _answered(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    shown = run.state.user.shown
    if shown and shown["call"] == payload["tool_use_id"]:
        return asking.without_echo(payload, _gate_answered(run, payload, response))
    for asked, said in (response.get("answers") or {}).items():  # The lead asked a question of its own.
        unanswered = (response.get("annotations") or {}).get(asked, {}).get("unanswered")
        if said and not (unanswered or response.get("afkTimeoutMs")):
            run.record(events.UserSaid(asked=asked, said=str(said)))
    return None


def _gate_answered(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    gate = run.step().gate
    if not rewrites.was_asked_as_pinned(run, payload):
        advice = "Another plugin's hook changed the question, so that was no answer. End your turn."
        return instructions.aside(run, payload, advice)
    given = str(next(iter((response.get("answers") or {}).values()), "")).strip()
    annotation: dict[str, Any] = next(iter((response.get("annotations") or {}).values()), {})
    if not given or response.get("afkTimeoutMs") or annotation.get("unanswered"):
        advice = "Nobody answered, so nothing is approved. End your turn; the gate stays open."
        return instructions.aside(run, payload, advice)
    labels = {label.lower(): label for label in answers.offered(gate, run.graph)} if gate else {}
    catch_up.sync_plan(run, payload)
    if label := labels.get(given.lower().rstrip(".!")):
        return answering.choose(run, payload, label, annotation.get("notes", ""), "question")
    verb, _, note = given.partition(":")
    if (label := labels.get(verb.strip().lower())) in (answers.REVISE, answers.RETRY):
        return answering.choose(run, payload, label, note.strip(), "question")
    return answering.change_commit(run, payload, given, "question") or free_words.hear(run, payload, given)


def failed(run: Run, payload: Payload) -> Reply:
    """PostToolUseFailure: a worker could not be started."""
    why = f"it could not be started ({str(payload.get('error'))[:200]})"
    unlaunched = [worker for worker in run.state.live() if worker.call == payload["tool_use_id"]]
    tiers.current(run).call_failed(run, payload["tool_use_id"], why)
    for worker in unlaunched:
        lifecycle.interrupt(run, worker, why, reachable=False)
    return instructions.reply(run, payload, jobs.advance(run)) if unlaunched else None
