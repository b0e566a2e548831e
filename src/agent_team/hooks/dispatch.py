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
    after_edit,
    before_call,
    call_failed,
    permission,
    prompt,
    read,
    session_start,
    stop,
    stop_failure,
    subagent_stop,
    task_completed,
    teammate_idle,
    watch,
)
from agent_team.hooks.lead import catch_up
from agent_team.hooks.protocol import LEAD, OUTSIDER, WORKER, Payload, Reply, forks, permission_modes
from agent_team.views import board, files

COPY = "a copy of the lead, in another session"

HANDLERS: dict[tuple[str, str], Callable[[Run, Payload], Reply]] = {
    ("after-edit", LEAD): after_edit.after_edit,
    ("prompt", LEAD): prompt.prompt,
    ("session-start", LEAD): session_start.session_start,
    ("stop", LEAD): stop.stop,
    ("watch", LEAD): watch.watch,
    ("permission", LEAD): permission.permission,
    ("before-call", LEAD): before_call.by_lead,
    ("after-call", LEAD): after_call.after,
    ("call-failed", LEAD): call_failed.failed,
    ("read", LEAD): read.by_lead,
    ("read", WORKER): read.read,
    ("before-call", WORKER): before_call.by_worker,
    ("subagent-stop", WORKER): subagent_stop.stop,
    ("hand-back", WORKER): subagent_stop.hand_back,
    ("stop", WORKER): subagent_stop.stop,
    ("stop-failure", WORKER): stop_failure.stop_failure,
    ("session-start", OUTSIDER): session_start.mention_open_run,
    ("before-call", COPY): forks.stand_by,
    ("stop", COPY): forks.stand_by,
    # An in-process teammate's events can look like the lead's.
    **{("teammate-idle", kind): teammate_idle.idle for kind in (LEAD, WORKER)},
    **{("task-completed", kind): task_completed.task_completed for kind in (LEAD, WORKER)},
}


def dispatch(name: str, project: str, payload: Payload) -> Reply:
    with board.kept_current(Path(project)):
        return _answer(name, project, payload)


def _answer(name: str, project: str, payload: Payload) -> Reply:
    if name in ("typed", "skill"):
        from agent_team.hooks.handlers import skill, typed  # these alone need the verbs

        return (typed.typed if name == "typed" else skill.skill)(Path(project), payload)
    run = Run.current(Path(project))
    if not run:
        return None
    run.cache_state()
    if run.is_native and name not in ("session-start", "watch"):
        forks.follow(run, payload)
    state, run.shell = run.state, shell.of_session(run.state.lead.session)
    kind = protocol.kind(payload, state.lead.session, guard_row.keys(state, run.tasks), bool(state.outcome))
    if kind == LEAD and payload["session_id"] != state.lead.session:
        kind = COPY
    if state.outcome and name == "session-start" and kind == OUTSIDER:
        catch_up.close_if_at_rest(run)  # its lead never ended its last turn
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
