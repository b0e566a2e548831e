"""Get the packages that rendering needs, for the launcher. Standard library only."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from agent_team.engine.core.text import digest
from agent_team.errors import TeamError
from agent_team.resources import plugin_root

_RESTARTED = "AGENT_TEAM_RESTARTED"


def requirements() -> list[str]:
    # tomllib came with Python 3.11.
    project = (plugin_root() / "pyproject.toml").read_text(encoding="utf-8")
    return re.findall(r'"([^"]+)"', re.findall(r"^dependencies = \[([^]]*)]", project, re.MULTILINE)[0])


def _is_met(requirement: str) -> bool:
    name, _, least = requirement.partition(">=")
    # Python 3.9 does not know that ruamel.yaml and ruamel_yaml are one name.
    for spelling in (name, name.replace(".", "_")):
        with contextlib.suppress(metadata.PackageNotFoundError):
            return _numbers(metadata.version(spelling)) >= _numbers(least)
    return False


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", version)]


def restart_with_packages(script: str, arguments: list[str]) -> None:
    """Return if this Python has the packages. Otherwise restart the command in a private venv that has."""
    restarted = os.environ.pop(_RESTARTED, None)
    if all(map(_is_met, requirements())):
        return
    venv = _private_venv()
    try:
        if restarted:
            raise TeamError(f"{venv} lacks its packages. Delete that folder and try again.")
        if not _python(venv).exists():
            _create(venv)
    except TeamError as error:
        sys.exit(f"agent-team: {error}")
    python = str(_python(venv))
    os.execve(python, [python, "-I", script, *arguments], {**os.environ, _RESTARTED: str(venv)})


def _python(venv: Path) -> Path:
    return venv / "bin" / "python"


def _private_venv() -> Path:
    """Outside the plugin's folder, which every update replaces."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "agent-team", f"venv-{digest([requirements(), sys.version])}")


def _create(venv: Path) -> None:
    print(f"agent-team: installing {', '.join(requirements())} in {venv}, once.", file=sys.stderr)
    try:
        venv.parent.mkdir(parents=True, exist_ok=True)
        # Built aside and moved in whole, so that an install cut short is never taken for a good one.
        with tempfile.TemporaryDirectory(dir=venv.parent) as scratch:
            draft = Path(scratch, "venv")
            for command in _commands(draft):
                # Run outside the project, so that its pip.py or uv.toml cannot affect the install.
                subprocess.run(command, cwd=scratch, check=True, capture_output=True, input=b"")
            if not _python(venv).exists():
                shutil.rmtree(venv, ignore_errors=True)
                draft.rename(venv)
    except subprocess.CalledProcessError as error:
        said = (error.stderr or error.stdout).decode(errors="replace").strip().splitlines()[-6:]
        raise _failure("\n".join(said)) from None
    except OSError as error:
        raise _failure(str(error)) from None


def _commands(venv: Path) -> list[list[str]]:
    python = str(_python(venv))
    if uv := shutil.which("uv"):
        return [
            [uv, "venv", "--python", sys.executable, str(venv)],
            [uv, "pip", "install", "--python", python, *requirements()],
        ]
    return [
        [sys.executable, "-m", "venv", str(venv)],
        [python, "-m", "pip", "install", "--disable-pip-version-check", *requirements()],
    ]


def _failure(said: str) -> TeamError:
    return TeamError(
        f"the packages that this command needs could not be installed:\n{said}\n"
        "Check the network, and install uv or Python's venv module (python3-venv on Debian), then try again. "
        f"Or install them yourself: python3 -m pip install {shlex.join(requirements())}\n"
        "Running a team needs none of them."
    )
