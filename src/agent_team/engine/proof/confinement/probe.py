"""Finding a mechanism that really confines on this machine. None is relied on before it has passed."""

from __future__ import annotations

import os
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agent_team.engine.core import text
from agent_team.engine.core.proof import Outcome
from agent_team.engine.proof import confinement

FIX = (
    "Run Claude Code with its sandbox off"  # macOS does not nest sandboxes
    if sys.platform == "darwin"
    else "Install bubblewrap, or use Linux 5.13 or later with Landlock on"
) + ". If old code may run with all your rights, set `confine_trials: false` in team.yaml."
# Runs confined, in `inside`. The file, the socket and the port that it must not reach are the probe's own.
ATTEMPTS = """
import _socket, sys
open("file", "w").close()
for what, attempt in {
    "write outside its folder": lambda: open("../file", "w"),
    "reach a Unix socket": lambda: _socket.socket(_socket.AF_UNIX).connect("../socket"),
    "reach a server": lambda: _socket.socket().connect(("127.0.0.1", int(sys.argv[1]))),
}.items():
    try:
        attempt()
    except OSError:
        continue
    sys.exit("a command could " + what)
print("confined")
"""

# Runs a program in a folder with a timeout, wherever a trial would run.
Start = Callable[[list[str], Path, float], Outcome]
SECONDS = 60


class Found(NamedTuple):
    mechanism: str  # empty if none holds
    faults: str  # what is wrong with each that was passed over


def find(start: Start, temporary: Path | None = None) -> Found:
    faults: list[str] = []
    for mechanism in confinement.MECHANISMS:
        try:
            fault = _fault(mechanism, start, temporary)
        except OSError as error:
            fault = error.strerror or str(error)
        if not fault:
            return Found(mechanism, "; ".join(faults))
        faults.append(f"{mechanism}: {text.line(fault, 120)}")
    return Found("", "; ".join(faults))


def _fault(mechanism: str, start: Start, temporary: Path | None) -> str:
    scratch = tempfile.TemporaryDirectory(prefix="agent-team-probe-", dir=temporary)
    with scratch as folder, socket.create_server(("127.0.0.1", 0)) as server, _listener(folder):
        (inside := Path(folder, "inside")).mkdir()
        attempts = [*confinement.PYTHON, "-c", ATTEMPTS, str(server.getsockname()[1])]
        outcome = start([*confinement.prefix(mechanism, inside, inside), *attempts], inside, SECONDS)
    last_line = outcome.output.strip().rpartition("\n")[2]
    return "" if outcome.passed and last_line == "confined" else last_line or "it did not start"


def _listener(folder: str) -> socket.socket:
    """Bound from inside the folder, since a socket's whole path may have only about 100 bytes."""
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        return socket.create_server("socket", family=socket.AF_UNIX)
    finally:
        os.fchdir(back)
        os.close(back)
