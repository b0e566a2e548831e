"""Which guards and tiers work on this machine, and how to fix each that does not."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agent_team.client.settings import TASKS_FLAG, TEAMS_FLAG, Settings, is_headless
from agent_team.engine import git
from agent_team.engine.config import layers, team
from agent_team.engine.core import text
from agent_team.engine.proof.confinement import probe
from agent_team.engine.runtime import process
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.housekeeping import self_test
from agent_team.resources import CLIENT_VERSION, NAME, command
from agent_team.views import lookup

# `fail` breaks a promise or keeps a run from starting; `off` is a choice, or an extra that is missing.
OK, OFF, WARN, FAIL = "ok", "off", "warn", "fail"
NO_WORKFLOWS_FLAG = "CLAUDE_CODE_DISABLE_WORKFLOWS"
PYTHON_PROBE = "import sys, fcntl, sqlite3; print(sys.version.split()[0])"


class Diagnosis(NamedTuple):
    name: str
    status: str
    found: str
    fix: str = ""


def examine(project: Path) -> list[Diagnosis]:
    settings = Settings(project)
    return [
        _client(),
        _python(),
        _git(project),
        *_hooks(settings),
        _confinement(project),
        *_sandbox(settings),
        *_customization(project),
        *_open_run(project),
        *_tiers(settings),
        _command(),
    ]


def render(found: list[Diagnosis]) -> str:
    width = max(len(item.name) for item in found)
    lines = []
    for item in found:
        lines.append(f"{item.status:<4}  {item.name:<{width}}  {text.line(item.found, 600)}")
        lines += [f"{'':<{width + 8}}Fix: {text.line(item.fix, 600)}"] if item.fix else []
    failed = sum(item.status == FAIL for item in found)
    return "\n".join([*lines, f"{text.count(failed, 'fault')} to fix." if failed else "Ready to run a team."])


def _version(*words: str) -> tuple[int, ...]:
    """Empty if the program is missing, fails or hangs."""
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = None if done.returncode else re.search(rb"\d+(\.\d+)+", done.stdout)
    return tuple(map(int, found[0].split(b"."))) if found else ()


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _client() -> Diagnosis:
    version = _version("claude", "--version")
    if not version:
        fix = f"Install Claude Code {CLIENT_VERSION} or later, or put `claude` on PATH."
        return Diagnosis("client", WARN, "`claude --version` gave no answer, so its version is unknown", fix)
    if version < tuple(map(int, CLIENT_VERSION.split("."))):
        found = f"Claude Code {_dotted(version)}; the guards are tested on {CLIENT_VERSION}"
        return Diagnosis("client", WARN, found, "Run `claude update`.")
    return Diagnosis("client", OK, f"Claude Code {_dotted(version)}")


def _python() -> Diagnosis:
    """The hooks' interpreter, which need not be the one that runs this."""
    version = _version("python3", "-I", "-S", "-c", PYTHON_PROBE)
    if version >= (3, 9):
        return Diagnosis("python", OK, f"python3 is {_dotted(version)}, with sqlite3")
    found = f"python3 is {_dotted(version)}" if version else "python3 is missing, or has no sqlite3"
    fix = "Put Python 3.9 or later, with sqlite3, first on PATH as `python3`."
    return Diagnosis("python", FAIL, found, fix)


def _git(project: Path) -> Diagnosis:
    version, without = _version("git", "--version"), "so only patterns that change no files can run"
    if not version:
        return Diagnosis("git", WARN, f"not installed, {without}", "Install git.")
    try:
        top = git.toplevel(project)
    except TeamError as error:
        return Diagnosis("git", FAIL, *_cause_and_fix(str(error)))
    if not top:
        return Diagnosis("git", WARN, f"this folder is in no repository, {without}", "Run `git init`.")
    return Diagnosis("git", OK, f"git {_dotted(version)}, in a repository")


def _hooks(settings: Settings) -> Iterator[Diagnosis]:
    for path, error in settings.unreadable.items():
        yield Diagnosis("settings", WARN, f"{path} cannot be read ({error})", "Mend its JSON.")
    if stopped := settings.stops_hooks_of(NAME):
        key, path = stopped
        found, fix = "turned off, so nothing is guarded", f"Take {key} out of {path}."
        if path in settings.managed:
            found = f"turned off by your administrator ({key} in {path}), so no team can run"
            wish = "take it out" if key == "disableAllHooks" else "list agent-team under enabledPlugins there"
            fix = f"Ask them to {wish}."
        yield Diagnosis("hooks", FAIL, found, fix)
    fix = "Fix any fault above. If there is none, install the plugin again."
    try:
        refused = self_test.run()
    except TeamError as error:
        yield Diagnosis("guards", FAIL, f"in the hooks' self-test, {error}", fix)
        return
    if missed := [what for what, held in refused.items() if not held]:
        yield Diagnosis("guards", FAIL, f"the hooks' self-test did not stop {', '.join(missed)}", fix)
    else:
        yield Diagnosis("guards", OK, f"the hooks' self-test stopped {', '.join(refused)}")


def _confinement(project: Path) -> Diagnosis:
    with contextlib.suppress(TeamError):  # a fault of the customization has its own line
        if not team.load(project)["confine_trials"]:
            found = "turned off, so old code runs with all your rights"
            return Diagnosis("trials", OFF, found, "Take `confine_trials: false` out of team.yaml.")
    mechanism, faults = probe.find(process.execute)
    if not mechanism:
        return Diagnosis("trials", WARN, f"nothing confines them, so nothing is proven ({faults})", probe.FIX)
    fix = "To prove tests that call a server of their own, install bubblewrap." if faults else ""
    return Diagnosis("trials", OK, f"confined by {mechanism}" + (f" ({faults})" if faults else ""), fix)


def _sandbox(settings: Settings) -> Iterator[Diagnosis]:
    if path := settings.switched_on("sandbox", "enabled"):
        yield Diagnosis("sandbox", OK, f"on in {path}; checks run inside it, or gate A says that they cannot")


def _customization(project: Path) -> Iterator[Diagnosis]:
    try:
        team.load(project)
        notices = team.notices(project)
    except TeamError as error:
        yield Diagnosis("rendered", FAIL, *_cause_and_fix(str(error)))
        return
    yield from (Diagnosis("rendered", WARN, *_cause_and_fix(notice)) for notice in notices)
    if not notices:
        used = [layer.name for layer in layers.layers(project) if layer.compiled.exists()]
        found = f"the {' and '.join(used)} customization is up to date" if used else "the plugin's own team"
        yield Diagnosis("rendered", OK, found)


def _cause_and_fix(message: str) -> tuple[str, str]:
    cause, _, fix = message.rpartition(". ")
    return (cause, fix) if cause else (message, "")


def _open_run(project: Path) -> Iterator[Diagnosis]:
    try:
        run = lookup.find(project) if paths.open_run(str(project)) else None
    except TeamError as error:
        yield Diagnosis("run", FAIL, *_cause_and_fix(str(error)))
        return
    if run and not run.state.outcome:
        if not run.is_native:
            yield Diagnosis("run", WARN, lookup.FOREIGN, "Type /agent-team resume, or /agent-team abort.")
        elif run.state.user.paused:
            found = f"{run.id} is paused, so every guard is off"
            yield Diagnosis("run", WARN, found, "Type /agent-team resume.")
        else:
            yield Diagnosis("run", OK, f"{run.id} is open")
    if os.path.isfile(log := project / paths.FOLDER / "error.log"):
        fix = f"Report what is in {log}, then delete it."
        yield Diagnosis("errors", WARN, "a hook has crashed here", fix)


def _tiers(settings: Settings) -> Iterator[Diagnosis]:
    def how(flag: str) -> str:
        return f"Start Claude Code with {flag}=1, or set that under `env` in settings.json."

    yield Diagnosis("subagents", OK, "the default tier; it needs no flag")
    if not settings.has_flag(TEAMS_FLAG):
        yield Diagnosis("teammates", OFF, "the flag is off", how(TEAMS_FLAG))
    elif is_headless():
        yield Diagnosis("teammates", OFF, "there are none under -p", "Use the interactive client.")
    else:
        yield Diagnosis("teammates", OK, "on, in the interactive client")
    if shutil.which("tmux"):
        yield Diagnosis("tmux", OK, "teammates can have panes")
    else:
        yield Diagnosis("tmux", OFF, "not installed, so teammates have no panes", "Install tmux.")
    if settings.has_flag(TASKS_FLAG):
        yield Diagnosis("task list", OK, "on, so TaskCompleted is guarded too")
    else:
        yield Diagnosis("task list", OFF, "off; reports are checked all the same", how(TASKS_FLAG))
    if (path := settings.switched_on("disableWorkflows")) or settings.has_flag(NO_WORKFLOWS_FLAG):
        fix = f"Take disableWorkflows out of {path}." if path else f"Unset {NO_WORKFLOWS_FLAG}."
        yield Diagnosis("workflow", OFF, "turned off, so subagents stand in", fix)
    else:
        yield Diagnosis("workflow", OK, "no setting here turns it off")


def _command() -> Diagnosis:
    if command() == NAME:
        return Diagnosis("command", OK, "`agent-team` is on PATH")
    return Diagnosis("command", OFF, f"not on PATH; in full it is {command()}", "Type /agent-team link.")
