"""Which function answers which hook, by who is calling."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.engine.runtime.run import Run
from agent_team.engine.store import guard_row
from agent_team.hooks import lead, protocol, tools, verbs, watch, worker
from agent_team.hooks.protocol import LEAD, OUTSIDER, WORKER
from agent_team.hooks.teammates import task_list, turns
from agent_team.views import files

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply

HANDLERS: dict[tuple[str, str], Callable[[Run, Payload], Reply]] = {
    ("plan-written", LEAD): lead.plan_written,
    ("prompt", LEAD): lead.prompt,
    ("session-start", LEAD): lead.session_start,
    ("stop", LEAD): lead.stop,
    ("watch", LEAD): watch.for_silence,
    ("before-call", LEAD): tools.before,
    ("after-call", LEAD): tools.after,
    ("call-failed", LEAD): tools.failed,
    ("read", WORKER): worker.read,
    ("before-call", WORKER): worker.before_call,
    ("subagent-stop", WORKER): worker.stop,
    ("stop", WORKER): worker.stop,
    ("stop-failure", WORKER): worker.stop_failure,
    ("session-start", OUTSIDER): lead.mention_open_run,
    # An in-process teammate's events can look like the lead's.
    **{("teammate-idle", kind): turns.idle for kind in (LEAD, WORKER)},
    **{("task-completed", kind): turns.task_completed for kind in (LEAD, WORKER)},
}


def dispatch(name: str, project: str, payload: Payload) -> Reply:
    if name in ("typed", "skill"):
        return (verbs.typed if name == "typed" else verbs.skill)(Path(project), payload)
    run = Run.current(Path(project))
    if not run:
        return None
    state = run.state
    kind = protocol.kind(payload, state.lead, guard_row.keys(run), bool(state.outcome))
    if state.outcome and name == "session-start" and kind == OUTSIDER:
        lead.close(run)  # its lead never ended its last turn
        return None
    if not run.is_native:
        return lead.mention_open_run(run, payload) if name == "session-start" else None
    handler = HANDLERS.get((name, kind))
    try:
        return handler(run, payload) if handler else None
    finally:
        if run.changed or (name, kind) == ("stop", LEAD):
            files.write(run)
            task_list.mirror(run)
