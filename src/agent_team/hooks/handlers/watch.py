"""Wakes an idle lead when a worker falls silent, which is the one event that fires no hook.

The client runs this in the background after each of the lead's turns, and wakes the lead if it exits with 2.
"""

from __future__ import annotations

import os
import sys
import time

from agent_team.client import transcripts
from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.hooks.protocol import Payload, Reply

POLL_SECONDS = 1
WAKE = 2


def for_silence(run: Run, payload: Payload) -> Reply:
    client = os.getppid()
    paths.write(run.folder / "watcher", str(os.getpid()))
    while run.state.live():
        time.sleep(POLL_SECONDS)
        if os.getppid() != client or not _is_on_duty(run, payload["session_id"]):
            break
        if silent := _silent(run):
            # The prompt hook that the wake-up fires records it, and gives the lead the step.
            sys.stderr.write(f"Nothing has been heard from {text.some(silent)} for too long.")
            sys.exit(WAKE)
    return None


def _is_on_duty(run: Run, session: str) -> bool:
    """Each turn starts a watcher, and only the newest stays."""
    if paths.open_run(str(run.project)) != str(run.folder):
        return False
    run.refresh()
    is_newest = (run.folder / "watcher").read_text(encoding="utf-8") == str(os.getpid())
    return is_newest and run.state.lead.session == session and not run.state.user.paused


def _silent(run: Run) -> list[str]:
    """The lead already knows of one that is interrupted, and waking it for that again would never end."""
    watched = (worker for worker in run.state.live() if worker.status != "interrupted")
    return [worker.task for worker in watched if transcripts.is_silent(run.state, worker, time.time())]
