"""Which function answers which hook, by who is calling."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.client import shell
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import guard_row
from agent_team.hooks import protocol, tiers
from agent_team.hooks.handlers import (
    after_call,
    before_call,
    edits,
    prompt,
    read,
    session_start,
    stop,
    teammates,
    watch,
    worker_stop,
)
from agent_team.hooks.lead import catch_up
from agent_team.hooks.protocol import LEAD, OUTSIDER, WORKER, Payload, Reply, forks, permission_modes
from agent_team.views import board, files

FORKED_LEAD = "a fork of the lead, in another session"

HANDLERS: dict[tuple[str, str], Callable[[Run, Payload], Reply]] = {
    ("after-edit", LEAD): edits.after,
    ("prompt", LEAD): prompt.prompt,
    ("session-start", LEAD): session_start.session_start,
    ("stop", LEAD): stop.stop,
    ("watch", LEAD): watch.watch,
    ("permission", LEAD): edits.permission,
    ("before-call", LEAD): before_call.by_lead,
    ("after-call", LEAD): after_call.after,
    ("call-failed", LEAD): after_call.failed,
    ("read", LEAD): read.by_lead,
    ("read", WORKER): read.by_worker,
    ("before-call", WORKER): before_call.by_worker,
    ("subagent-stop", WORKER): worker_stop.stop,
    ("hand-back", WORKER): worker_stop.hand_back,
    ("stop", WORKER): worker_stop.stop,
    ("stop-failure", WORKER): worker_stop.model_failed,
    ("session-start", OUTSIDER): session_start.mention_open_run,
    ("before-call", FORKED_LEAD): forks.stand_by,
    ("stop", FORKED_LEAD): forks.stand_by,
    # An in-process teammate's events can look like the lead's.
    **{("teammate-idle", kind): teammates.idle for kind in (LEAD, WORKER)},
    **{("task-completed", kind): teammates.task_completed for kind in (LEAD, WORKER)},
}


def dispatch(name: str, project: str, payload: Payload) -> Reply:
    with board.kept_current(Path(project)):
        return _answer(name, project, payload)


def _answer(name: str, project: str, payload: Payload) -> Reply:
    if name in ("typed", "skill"):
        from agent_team.hooks.handlers import skill  # only this handler needs the verbs

        return (skill.typed if name == "typed" else skill.called)(Path(project), payload)
    run = Run.current(Path(project))
    if not run:
        return None
    run.cache_state()
    if run.is_native and name not in ("session-start", "watch"):
        forks.follow(run, payload)
    state, run.shell = run.state, shell.of_session(run.state.lead.session)
    kind = protocol.kind(payload, state.lead.session, guard_row.keys(state, run.tasks), bool(state.outcome))
    if kind == LEAD and payload["session_id"] != state.lead.session:
        kind = FORKED_LEAD
    if state.outcome and name == "session-start" and kind == OUTSIDER:
        catch_up.close_if_idle(run)  # Its lead's session was closed before the Stop hook could do this.
        return None
    if not run.is_native:
        return session_start.mention_open_run(run, payload) if name == "session-start" else None
    if kind == LEAD:
        permission_modes.note(run, payload)
    handler = HANDLERS.get((name, kind))
    try:
        return handler(run, payload) if handler else None
    finally:
        if run.changed or (name, kind) == ("stop", LEAD):
            files.write(run)
            for tier in tiers.ALL:
                tier.run_changed(run)
