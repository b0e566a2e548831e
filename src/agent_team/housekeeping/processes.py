"""Checks that go on after their run has ended. Only Linux lets us prove whose a process is."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.housekeeping.removable import Removable

# How long after the time in the ledger a check's process may have started, at least and at most.
START_SECONDS = (-0.5, 5)


def find(run: Run) -> Iterator[Removable]:
    for check in run.state.evidence.running.values():
        for pid in (int(entry.name) for entry in Path("/proc").glob("[0-9]*")):
            if _is_the_check(run, pid, check["at"]):
                what = f"{pid}, the check `{text.line(check['command'], 80)}`"
                yield Removable(run.id, "process", what, partial(_stop, run, pid, check["at"]))


def _is_the_check(run: Run, pid: int, at: float) -> bool:
    """True if the process is a session leader, started at `at`, and has the variables of this project's hooks."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        age = float(Path("/proc/uptime").read_text().split()[0]) - int(fields[19]) / os.sysconf("SC_CLK_TCK")
        if int(fields[3]) != pid or not START_SECONDS[0] <= time.time() - age - at <= START_SECONDS[1]:
            return False
        pairs = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0")
    except OSError:
        return False
    env = dict(pair.partition("=")[::2] for pair in pairs)
    return (
        os.path.realpath(env.get("CLAUDE_PROJECT_DIR") or "/") == str(run.project)
        and Path(env.get("CLAUDE_PLUGIN_ROOT") or "/", "src", "agent_team").is_dir()
        and env.get("PYTHONDONTWRITEBYTECODE") == "1"
    )


def _stop(run: Run, pid: int, at: float) -> None:
    if _is_the_check(run, pid, at):  # asked again, since process ids are reused
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
