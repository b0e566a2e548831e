"""Wakes an idle lead for two events that fire no hook: a worker's silence, and an abort from another session.

The client runs this beside each end of the lead's turn, and wakes the lead if it exits with 2. Plain `-p`
waits for it instead, so it leaves as soon as the client has something else for the lead.
"""

from __future__ import annotations

import os
import sys
import time

from agent_team.client import transcripts
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.hooks.lead import catch_up, instructions, worker_calls
from agent_team.hooks.protocol import Payload, Reply

WAKE = 2


def watch(run: Run, payload: Payload) -> Reply:
    client, began = os.getppid(), time.monotonic()
    paths.write(run.folder / "watcher", str(os.getpid()))
    while run.state.live() and run.step().action == "wait":
        time.sleep(min(1, 0.05 + (time.monotonic() - began) / 20))
        if os.getppid() != client or not _is_still_needed(run, payload["session_id"]):
            break
        if run.state.outcome:
            if worker_calls.running_at_the_end(run) and run.state.lead.ended_elsewhere:
                _wake(instructions.tell(run, run.step()))
        elif transcripts.has_news(run.state, payload.get("transcript_path", "")):
            break
        elif any(w.status != "interrupted" for w in catch_up.silent(run)):
            step = catch_up.catch_up(run, payload)
            _wake(instructions.tell(run, step, "A worker has been silent for too long."))
    return None


def _is_still_needed(run: Run, session: str) -> bool:
    """Each turn starts a watcher, and only the newest stays."""
    if paths.open_run(str(run.project)) != str(run.folder):
        return False
    run.refresh()
    is_newest = (run.folder / "watcher").read_text(encoding="utf-8") == str(os.getpid())
    return is_newest and run.state.lead.session == session


def _wake(message: str) -> None:
    sys.stderr.write(message)
    sys.exit(WAKE)
