"""Named agents that outlive their turns and can message each other."""

from __future__ import annotations

from typing import Any

from agent_team.client import settings
from agent_team.engine.core import events, tiers
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.runtime import briefs
from agent_team.engine.runtime.run import Run
from agent_team.hooks.lead import worker_calls
from agent_team.hooks.protocol import Payload
from agent_team.hooks.tiers.subagents import Subagents
from agent_team.hooks.tiers.teammates import mail, roster, shutdown, task_list


class Teammates(Subagents):
    name = tiers.TEAMMATES.name
    announces_ends = False

    def why_unavailable(self) -> str:
        if settings.is_on(settings.TEAMS_FLAG) and not settings.is_headless():
            return ""
        return (
            f"Teammates need the interactive client (not -p), started with {settings.TEAMS_FLAG}=1. "
            'Tell the user so, and offer "tier": "subagents", which keeps the same promises.'
        )

    def pinned(self, run: Run, tasks: list[Task]) -> dict[str, Any]:
        given, name = super().pinned(run, tasks), briefs.teammate_name(run.state, tasks[0].id)
        # With `isolation` the client would start a plain subagent, so the engine makes the worktree itself.
        given.pop("isolation", None)
        return {**given, "name": name, "description": roster.description(tasks[0].role_name, name)}

    def launched(self, run: Run, response: dict[str, Any]) -> str:
        if response.get("status") != "teammate_spawned":
            return super().launched(run, response)
        task_list.join(run, response.get("team_name", ""))
        return str(response["name"])

    def stopped(self, run: Run, addresses: tuple[object, ...]) -> None:
        for worker in roster.present(run.state):
            if worker.address in addresses:
                roster.dismiss(run, worker, "it was stopped")

    def to_stop(self, run: Run) -> list[Worker]:
        """A teammate that has reported is stopped only once idle: its stop hook may still be running checks."""
        ended = [worker for worker in roster.present(run.state) if worker.status not in LIVE]
        return [worker for worker in ended if worker.teammate.idle or worker.status in ("lost", "dropped")]

    def may_claim(self, run: Run, worker: Worker, payload: Payload) -> bool:
        """In the lead's process a teammate's `agent_type` is its name. In a pane it is its type."""
        given = str(payload.get("agent_type"))
        if payload.get("agent_id"):
            return given == worker.address if worker.address else given.startswith(roster.asked_name(worker))
        return given.lower() == worker_calls.agent_type(run.graph.tasks[worker.task]).lower()

    def stalled(self, run: Run) -> list[Worker]:
        """The live workers, if each is idle until a message comes: none of them will send it."""
        live = run.state.live()
        # A teammate that has reported still reads its messages, and may answer.
        reported = [worker for worker in roster.present(run.state) if worker.status in ("done", "held")]
        all_idle = all(worker.teammate.idle for worker in live + reported)
        return live if all_idle and all(worker.teammate.awaits == "message" for worker in live) else []

    def may_pause(self, run: Run, worker: Worker, payload: Payload, runs_a_command: bool) -> bool:
        # The end of a background command wakes a teammate in a pane, but not one in the lead's process.
        will_wake = runs_a_command and not payload.get("agent_id")
        gets_mail = not run.graph.tasks[worker.task].reviews
        with run.locked():
            expects_mail = gets_mail and (worker.teammate.wrote or worker.teammate.unread)
            awaits = "command" if will_wake else "message" if expects_mail else ""
            run.record_while_live(worker, events.TurnEnded(task=worker.task, awaits=awaits))
        return True  # a teammate ends many turns; TeammateIdle decides whether it may

    send = staticmethod(mail.send)
    note_missing = staticmethod(roster.note_missing)
    shutdown_calls = staticmethod(shutdown.requests_to_leave)
    wind_down = staticmethod(shutdown.wind_down)
    called_after_the_end = staticmethod(shutdown.note_request)
    run_changed = staticmethod(task_list.mirror)
