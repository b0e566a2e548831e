"""Running one shell command that may hang, fork or flood."""

from __future__ import annotations

import contextlib
import os
import re
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from agent_team.engine.store import paths

KEPT_BYTES = 16_000
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Outcome(NamedTuple):
    exit: int | None  # None if it timed out
    output: str
    seconds: float


def run(script: str, folder: Path, timeout: float, wrapper: str, log: Path) -> Outcome:
    """Keeps the end of the output, where test runners put their summary. `log` follows it meanwhile."""
    shell = shutil.which("bash") or "sh"  # the shell that workers try their commands in
    command = (
        [shell, "-c", f'{wrapper} "$@"', "wrapper", "sh", "-c", script] if wrapper else [shell, "-c", script]
    )
    started = logged = time.monotonic()
    kept, total, code = b"", 0, None
    with subprocess.Popen(
        command,
        cwd=folder,
        # Python trusts bytecode whose source has the same size and second, so a quick edit would go unseen.
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        assert child.stdout
        watcher = _watch(child.pid)
        try:
            while time.monotonic() - started < timeout:
                if code is None and (code := child.poll()) is not None:
                    _kill(child.pid)  # what it forked would hold the pipe open
                if not select.select([child.stdout], [], [], 0.05)[0]:
                    if code is None:
                        continue
                    break
                chunk = os.read(child.stdout.fileno(), 1 << 16)
                if not chunk:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        code = child.wait(max(0, started + timeout - time.monotonic()))
                    break
                kept, total = (kept + chunk)[-KEPT_BYTES:], total + len(chunk)
                if time.monotonic() - logged > 1:
                    logged = time.monotonic()
                    paths.write(log, kept)
        finally:
            _kill(child.pid)
            watcher.communicate(b"over\n")
    paths.write(log, kept)
    cut = f"[the first {total - len(kept):,} bytes are left out]\n" if total > len(kept) else ""
    output = COLOURS.sub("", kept.decode(errors="replace"))
    return Outcome(code, cut + output, round(time.monotonic() - started, 2))


def _watch(group: int) -> subprocess.Popen[bytes]:
    """If this process is killed, its end of the pipe closes, and the watcher ends the command too."""
    script = f"read -r _ || kill -s KILL -- -{group}"
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        ["sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
