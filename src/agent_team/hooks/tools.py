"""The lead's calls that move a run: spawning, messaging and asking. Each is pinned to the step, or refused."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from agent_team.engine.core.step import Step
from agent_team.engine.runtime import answers, background, workers
from agent_team.engine.runtime.run import Run
from agent_team.hooks import calls, host, lead, lead_messages, messages, protocol, workflow
from agent_team.hooks.teammates import roster, shutdown, task_list
from agent_team.views import gate_text

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply


def refuse(run: Run, payload: Payload, why: str, step: Step | None = None) -> Reply:
    """With a `step`, the refusal also says what is due instead."""
    worker = workers.holder(run, protocol.key(payload))
    who = worker.task if worker else "worker" if payload.get("agent_id") else "lead"
    given = payload["tool_input"]
    about = given.get("description") or given.get("to") or given.get("file_path") or given.get("args") or ""
    run.record("refused", who=who, what=f"{payload['tool_name']} {str(about)[:200]}".strip(), why=why)
    return protocol.deny(
        lead_messages.tell(run, step, f"Refused: {why}") if step else f"Refused by agent-team. {why}"
    )


def before(run: Run, payload: Payload) -> Reply:
    if run.state.outcome:
        shutdown.note_request(run, payload)
    if run.state.outcome or run.state.paused:
        return None
    handlers = {"AskUserQuestion": _ask, "SendMessage": _message, "TaskUpdate": deliver}
    return handlers.get(payload["tool_name"], _spawn)(run, payload)


def _spawn(run: Run, payload: Payload) -> Reply:
    due = run.step()
    background.settle(run, slow=True)
    background.look(run)
    background.settle(run, slow=True)
    given, call = payload["tool_input"], payload["tool_use_id"]
    with run.locked() as state:
        if state.tier in host.closed_tiers():  # the plan was taken in by another client
            run.record("tier_failed", why="the run was resumed in a client that has no teammates")
        step = run.step()
        if payload["tool_name"] == "Workflow":
            if given.get("name") == workflow.NAME and workflow.is_due(run, step):
                pinned = calls.stage(run, step)
                for task in step.start:
                    workers.spawn(run, task, call, "workflow")
                return protocol.allow(pinned)
        elif named := [
            task for task in step.start if str(run.next_brief(task.id)) in given.get("prompt", "")
        ]:
            pinned = calls.agent(run, named[0])
            if given.get("prompt") != pinned["prompt"]:
                why = "A worker gets its brief and nothing else, so the prompt was put back."
                run.record(
                    "refused",
                    who="lead",
                    what=f"Agent prompt for {named[0].id}: {given['prompt'][:200]}",
                    why=why,
                )
            workers.spawn(run, named[0], call, "teammates" if "name" in pinned else "subagents")
            return protocol.allow(
                {**pinned, **{key: given[key] for key in given if key == "run_in_background"}}
            )
    if due.start and step.gate:  # a check came out badly, which is no fault of the lead's
        return protocol.deny(lead_messages.tell(run, step, "Not started: the user has to decide first."))
    return refuse(
        run, payload, "Only the workers that are due may be spawned, once each, from their briefs.", step
    )


def deliver(run: Run, payload: Payload) -> Reply:
    if why := messages.objection(run, payload):
        return refuse(run, payload, why)
    messages.note(run, payload)
    return None


def _message(run: Run, payload: Payload) -> Reply:
    with run.locked():
        worker = messages.addressee(run, payload["tool_input"].get("to"))
        if not worker or worker.status != "interrupted":
            return deliver(run, payload)
        run.record("continued", task=worker.task)
    return protocol.allow(calls.reminder(run, worker))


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
        return None
    if given.get("answers"):
        return refuse(
            run, payload, "Only the user answers a gate. Ask without `answers`.", background.settle(run)
        )
    host.sync_plan(run, payload)
    answers.look_again(run)
    step = background.settle(run, slow=True)
    gate = answers.show(run, payload["tool_use_id"])
    if not gate:
        return protocol.deny(lead_messages.tell(run, step, "No gate is open now."))
    gate_text.write(run, gate)
    # With no decision: `allow` would skip the dialog.
    return protocol.specific("PreToolUse", updatedInput=calls.question(run, gate))


def after(run: Run, payload: Payload) -> Reply:
    response = payload.get("tool_response")
    if run.state.outcome or not isinstance(response, dict):
        return None
    tool = payload["tool_name"]
    return {"AskUserQuestion": _answered, "TaskStop": _stopped}.get(tool, _launched)(run, payload, response)


def _launched(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    is_teammate = response.get("status") == "teammate_spawned"
    address = response["name"] if is_teammate else response.get("agentId") or response.get("taskId") or ""
    with run.locked() as state:
        if not any(worker.call == payload["tool_use_id"] for worker in state.workers()):
            return None
        if is_teammate:
            task_list.join(run, response.get("team_name", ""))
        # Not only the live: a teammate can end its task before this hook runs, and still has to be stopped.
        for worker in filter(None, map(state.last, state.tasks)):
            if worker.call == payload["tool_use_id"]:
                run.record("launched", task=worker.task, address=address)
                if response.get("status") == "completed":  # it ran in the foreground
                    workers.interrupt(run, worker, "it ended without a report", reachable=False)
    if response.get("status") == "completed":
        return lead_messages.reply(run, payload, lead.catch_up(run, payload))
    # Its sibling calls may not have been made yet. Anything else that is due comes with the next wake-up.
    step = run.step()
    return protocol.context("PostToolUse", lead_messages.tell(run, step)) if step.action == "wait" else None


def _stopped(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    names = (response.get("task_id"), payload["tool_input"].get("task_id"))
    stopped = [worker for worker in run.state.live() if worker.address in names]
    for worker in stopped:
        workers.interrupt(run, worker, "it was stopped", reachable=False)
    for worker in roster.present(run.state):
        if worker.address in names:
            roster.dismiss(run, worker, "it was stopped")
    return lead_messages.reply(run, payload, background.settle(run)) if stopped else None


def _answered(run: Run, payload: Payload, response: dict[str, Any]) -> Reply:
    gate, shown = run.step().gate, run.state.shown
    if not shown or shown["call"] != payload["tool_use_id"]:
        return None
    given = str(next(iter((response.get("answers") or {}).values()), "")).strip()
    annotation: dict[str, Any] = next(iter((response.get("annotations") or {}).values()), {})
    if not given or response.get("afkTimeoutMs") or annotation.get("unanswered"):
        advice = "Nobody answered, so nothing is approved. End your turn; the gate stays open."
        return protocol.context("PostToolUse", f"{lead_messages.status(run, run.step())}\n{advice}")
    labels = {label.lower(): label for label in answers.options(run, gate)} if gate else {}
    # The user's own words, in place of an option, say what to revise.
    choice, note = (
        (labels[given.lower()], annotation.get("notes", ""))
        if given.lower() in labels
        else (answers.REVISE, given)
    )
    host.sync_plan(run, payload)
    preface = ""
    try:
        answers.answer(run, choice, note, how="question")
    except answers.NotAnswerable as error:
        preface = str(error)
    return lead_messages.reply(run, payload, background.settle(run, slow=True), preface)


def failed(run: Run, payload: Payload) -> Reply:
    why = f"it could not be started ({str(payload.get('error'))[:200]})"
    unlaunched = [worker for worker in run.state.live() if worker.call == payload["tool_use_id"]]
    workflow.fall_back(run, payload["tool_use_id"], why)
    for worker in unlaunched:
        workers.interrupt(run, worker, why, reachable=False)
    return lead_messages.reply(run, payload, background.settle(run)) if unlaunched else None
