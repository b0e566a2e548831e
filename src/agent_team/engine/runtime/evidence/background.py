"""Finishing the proof in a process of its own, while the reviewer works.

This only saves time. If the process dies, or never starts, the job before gate B does what is left.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from agent_team import resources
from agent_team.engine.core import proof, verdicts
from agent_team.engine.runtime import process
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

LAUNCH = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import main; main(*sys.argv[2:])"
POLL_SECONDS = 0.25


def start(run: Run) -> None:
    """Start the process, if the search is due and no other process is doing it."""
    # Only a hook knows the shell. Unconfined trials would share ports and databases with the reviewer's commands.
    if not (_wanted(run) and run.shell and run.state.team["confine_trials"]):
        return
    with run.turn("search", wait=False) as is_idle:
        source, quiet = str(resources.package_folder().parent), subprocess.DEVNULL
    if is_idle:  # The lock is free again, so that the new process can take it.
        given = [source, str(run.folder), json.dumps(run.shell), str(os.getppid())]
        command = [sys.executable, "-I", "-S", "-c", LAUNCH, *given]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def main(folder: str, shell: str, client: str) -> None:
    """`client` is the process that ran the hook. Nothing is left running when the user quits it."""
    from agent_team.engine.runtime.evidence import proving  # `start` runs in most hooks, and does without it

    # The timer may fire in the middle of a transaction, so it reads through a connection of its own.
    run, watched = Run(Path(folder)), Run(Path(folder))
    run.shell, subject = json.loads(shell), _wanted(run)

    def exit_if_unwanted(*_: object) -> None:
        watched.refresh()
        if _wanted(watched) != subject or not process.is_alive(int(client)):
            sys.exit()  # On its way out, this ends the running command and removes the copy.
        signal.setitimer(signal.ITIMER_REAL, POLL_SECONDS)

    signal.signal(signal.SIGALRM, exit_if_unwanted)
    with run.turn("search", wait=False) as is_mine:
        if is_mine and subject:
            exit_if_unwanted()
            event = proving.finish(run)
            signal.setitimer(signal.ITIMER_REAL, 0)
            with run.locked():
                if _wanted(run) == subject:
                    run.record(event)


def _wanted(run: Run) -> object:
    """What the search would be about, or None if there should be none now."""
    state = run.state
    is_open = not (state.outcome or state.user.paused) and paths.open_run(str(run.project)) == str(run.folder)
    is_due = is_open and proof.is_unfinished(verdicts.proof(state))
    return (state.evidence.proved, state.plan.latest) if is_due else None
