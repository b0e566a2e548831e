"""The lead's turns: it is handed its next step whenever it wakes, and held to it when it stops."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.client import transcripts
from agent_team.engine.core import text
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import answers, background, workers
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.hooks import host, lead_messages, protocol, workflow
from agent_team.hooks.teammates import roster, shutdown
from agent_team.views import files, gate_text

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply

NOTIFICATION = re.compile(
    r"<task-id>(.*?)</task-id>.*?<status>(.*?)</status>\s*<summary>(.*?)</summary>", re.S
)


def plan_written(run: Run, payload: Payload) -> Reply:
    path = Path(payload["cwd"], payload["tool_input"].get("file_path", ""))
    if run.state.outcome or path.resolve() != run.plan_file.resolve():
        return None
    host.sync_plan(run, payload, written=True)
    return lead_messages.reply(run, payload, background.settle(run))


def prompt(run: Run, payload: Payload) -> Reply:
    """Verbs are never taken from here: a prompt that the model scheduled, or a worker's message, looks the same."""
    given = payload.get("prompt", "")
    if run.state.outcome or run.state.paused or given.lstrip().startswith("/agent-team"):
        return None
    notified = given.lstrip().startswith("<task-notification>")
    for notice in given.split("<task-notification>")[1:] if notified else []:
        if found := NOTIFICATION.search(notice):
            _note_ending(run, *found.groups())
    step = catch_up(run, payload)
    if notified or step.action == "spawn":
        return lead_messages.reply(run, payload, step)
    if step.gate:
        hint = f"This is no answer to the gate. To give one: {gate_text.how_to_type(run, step.gate)}"
        return protocol.context("UserPromptSubmit", f"{lead_messages.status(run, step)}\n{hint}")
    return lead_messages.reply(run, payload, step) if step.action == "plan" else None


def _note_ending(run: Run, address: str, status: str, said: str) -> None:
    """The client says `completed` for a worker that ran out of turns too, so only a stored report counts."""
    if status != "killed":
        workflow.note_end(run, address)
    for worker in run.state.live():
        # After a reminder this may be the late notice of the first ending. Stop sees what really runs.
        stale = worker.continued and status != "killed"
        if worker.address == address and not stale and "waiting on its own background work" not in said:
            reachable = status != "killed" and worker.tier != "workflow"
            workers.interrupt(run, worker, f"it ended ({status}) without a report", reachable)


def catch_up(run: Run, payload: Payload) -> Step:
    """Take in what changed while the lead was away. Quick enough for a hook that the user waits on."""
    host.sync_plan(run, payload)
    transcripts.measure(run)
    watched = [] if run.state.paused else run.state.live()
    silent = [worker for worker in watched if transcripts.is_silent(run.state, worker, time.time())]
    for worker in silent:
        workers.interrupt(run, worker, "it was silent for too long", worker.tier != "workflow", stray=True)
    for call in {worker.call for worker in silent if worker.tier == "workflow"}:
        workflow.give_up(run, call)
    return background.settle(run)


def session_start(run: Run, payload: Payload) -> Reply:
    if run.state.outcome:
        return None
    if payload.get("source") == "resume":
        workers.lose_all(run, "the client was closed")
        # The prompt that follows brings the step, and may change it.
        return protocol.context(
            "SessionStart", f"You lead the open run {run.id}; its state is in {run.folder}/progress.md."
        )
    task = f"You lead a team on this task, and change no files yourself: {text.line(run.state.request, 1500)}"
    return protocol.context("SessionStart", lead_messages.tell(run, background.settle(run), task))


def mention_open_run(run: Run, payload: Payload) -> Reply:
    """For the user alone: another session's model is told nothing."""
    if payload.get("agent_type") or payload.get("source") == "compact":
        return None
    name = text.line(run.id, 80)
    return {
        "systemMessage": f"agent-team: run {name} is open. Type `/agent-team resume` or `/agent-team abort`."
    }


def stop(run: Run, payload: Payload) -> Reply:
    """The backstop for a step left undone."""
    if run.state.outcome:
        if unfinished := shutdown.wind_down(run, payload):
            return protocol.block(unfinished)
        close(run)
        return None
    if run.state.paused:
        return None
    _note_missing(run, payload)
    known = run.step().gate
    catch_up(run, payload)
    answers.look_again(run)
    step = background.settle(run, slow=True, wait=False)
    if step.gate:
        # The lead is stopped only for a gate that it cannot have heard of. A teammate's end fires no hook in it.
        unheard = step.gate != known or (run.state.tier == "teammates" and not run.state.shown)
        if unheard and _nudge(run, step.gate.key, 1):
            return protocol.block(lead_messages.tell(run, step))
        answers.show(run)
        gate_text.write(run, step.gate)
        return {
            "systemMessage": f"{gate_text.question(run, step.gate)}\n{gate_text.how_to_type(run, step.gate)}"
        }
    if step.action == "spawn" or (step.action == "plan" and run.state.faults):
        return _hold_to(run, step)
    if (stalled := roster.stalled(run.state)) and _nudge(run, "stalled", run.state.team["limits"]["nudges"]):
        return protocol.block(lead_messages.about_stalled(run, step, stalled))
    return {"systemMessage": lead_messages.status(run, step)} if step.action == "wait" else None


def _hold_to(run: Run, step: Step) -> Reply:
    if workflow.is_due(run, step) and not _nudge(run, "workflow", 1):
        run.record("tier_failed", why="the Workflow tool was not available")
        step = run.step()
    limit = run.state.team["limits"]["nudges"] if step.action == "spawn" else 1
    if _nudge(run, step.action, limit):
        return protocol.block(lead_messages.tell(run, step))
    return {
        "systemMessage": f"{lead_messages.status(run, step)}. The lead has stopped; `/agent-team resume` tries again."
    }


def _nudge(run: Run, about: str, limit: int) -> bool:
    if run.state.nudges.get(about, 0) >= limit:
        return False
    run.record("nudged", step=about)
    return True


def _note_missing(run: Run, payload: Payload) -> None:
    """Workers that the ledger waits for, but that the client is not running."""
    running = payload.get("background_tasks")
    roster.note_missing(run, running)
    workflow.note_missing(run, running)
    for worker in run.state.live():
        if not worker.address and not worker.key:
            workers.interrupt(run, worker, "it never launched", reachable=False)
        elif running is not None and worker.address and worker.tier != "teammates":
            alive = any(
                job["id"] == worker.address or (worker.waiting and job["type"] == "shell") for job in running
            )
            if not alive:
                workers.interrupt(run, worker, "it ended without a report", worker.tier != "workflow")


def close(run: Run) -> None:
    """From here on the plugin is not felt."""
    run.record("closed")
    transcripts.measure(run)
    files.write(run)
    if paths.open_run(str(run.project)) == str(run.folder):
        Path(paths.marker(str(run.project))).unlink(missing_ok=True)
