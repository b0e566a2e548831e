"""Running one shell command that may hang, fork or flood."""

from __future__ import annotations

import contextlib
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypedDict

from agent_team.engine.core.proof import Outcome
from agent_team.engine.runtime import sandbox
from agent_team.engine.runtime.user_rules import NONE, Rules
from agent_team.engine.shell import masking
from agent_team.engine.store import paths

KEPT_BYTES, READ_BYTES = 16_000, 2_000_000
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Turns off the shell options that the Bash tool turns off, and job control, which would hide children from `_kill`.
RESET_OPTIONS = (
    '{ set +m; if [ -n "${ZSH_VERSION-}" ]; '
    "then unsetopt extended_glob bare_glob_qual brace_ccl magic_equal_subst rc_quotes equals; "
    "else set +t; shopt -u extglob failglob; fi; } 2>/dev/null"
)


class Shell(TypedDict):
    """The shell that agents try their commands in, the files that it reads first, and the rules that it is under."""

    program: str
    aliases: str  # the user's aliases, functions and options
    exports: list[str]
    rules: Rules


def run(
    script: str,
    folder: Path,
    timeout: float,
    wrapper: str,
    log: Path,
    shell: Shell | None = None,
    lock: int | None = None,
    prefix: Sequence[str] = (),
) -> Outcome:
    """Run a script as the Bash tool would. `prefix` is a program that confines the shell."""
    if wrapper:  # which may lead into a container, where only sh is sure to be
        script = f"{wrapper} sh -c {shlex.quote(script)}"
    command = _in_shell(shell, script) if shell else [shutil.which("bash") or "sh", "-c", script]
    # The output is masked now, since whoever makes the report may have another environment.
    exports = [Path(file) for file in shell["exports"]] if shell else []
    scripts = [script, *(file.read_text(errors="replace") for file in exports if file.is_file())]
    rules, secrets = shell["rules"] if shell else NONE, masking.secrets(os.environ, scripts)
    return execute([*prefix, *command], folder, timeout, log, lock, rules, secrets)


def execute(
    command: list[str],
    folder: Path,
    timeout: float,
    log: Path | None = None,
    lock: int | None = None,
    rules: Rules = NONE,
    secrets: Collection[str] = (),
) -> Outcome:
    """Keeps the end of the output, where test runners put their summary. `log` is updated as it runs.

    A command ends with this process, unless it is given a `lock`: an open file that it then holds to its end.
    """
    if rules["sandbox"]:
        command = sandbox.relay(rules["inbox"], command, folder)
    started = logged = time.monotonic()
    kept, total, logged_bytes, code = bytearray(), 0, 0, None
    with subprocess.Popen(
        command,
        cwd=folder,
        # Python trusts bytecode whose source has the same size and second, so a quick edit would go unseen.
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        stdin=subprocess.DEVNULL if lock is None else lock,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        assert child.stdout
        watcher = _watch(child.pid) if lock is None else None
        try:
            while time.monotonic() - started < timeout:
                if log and total > logged_bytes and time.monotonic() - logged > 1:
                    logged, logged_bytes = time.monotonic(), total
                    paths.write(log, _decoded(kept, secrets)[-KEPT_BYTES:])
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
                kept += chunk
                total += len(chunk)
                del kept[:-READ_BYTES]
        finally:
            _kill(child.pid)
            if watcher:
                watcher.communicate(b"over\n")
    if log:
        paths.write(log, _decoded(kept, secrets)[-KEPT_BYTES:])
    seconds = round(time.monotonic() - started, 2)
    output = COLOURS.sub("", _decoded(kept, secrets))
    if total > KEPT_BYTES:
        from agent_team.engine.proof import outputs  # its patterns take long to compile

        kept_part = outputs.shorten(output, KEPT_BYTES)
        output = f"[the first {total - KEPT_BYTES:,} bytes are left out]\n{kept_part}"
    return Outcome(code, output, seconds)


def _decoded(output: bytearray, secrets: Collection[str]) -> str:
    return masking.hide(output.decode(errors="replace"), secrets)


def _in_shell(shell: Shell, script: str) -> list[str]:
    steps = [
        # The aliases' file may be another session's, and sets that session's PATH.
        f"_path=$PATH; . {shlex.quote(shell['aliases'])} >/dev/null 2>&1; PATH=$_path",
        RESET_OPTIONS,
        *(f"[ ! -r {file} ] || . {file}" for file in map(shlex.quote, shell["exports"])),
        f"eval {shlex.quote(script)}",  # read only now, when the aliases are known
    ]
    return [shell["program"], "-c", "; ".join(steps)]


def _watch(group: int) -> subprocess.Popen[bytes]:
    """If this process is killed, its end of the pipe closes, and the watcher ends the command too."""
    script = f"read -r _ || kill -s KILL -- -{group}"
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        ["sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
