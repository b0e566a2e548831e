"""The shell that the client's Bash tool starts, so that a check gives the result that it gives there."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from agent_team.client import rules, team_files
from agent_team.engine.runtime.process import Shell
from agent_team.engine.store import paths

# The hooks that can export variables, in the order in which the client reads their files.
EVENTS = ("setup", "sessionstart", "cwdchanged", "filechanged")
EXPORTS_FILE = re.compile(rf"({'|'.join(EVENTS)})-hook-(\d+)\.sh")


def of_session(session: str) -> Shell:
    """It holds only paths, never a variable's value. Call this in each hook, since the files come and go."""
    program, folder = _program(), team_files.folder("session-env", session)
    return Shell(
        program=program,
        aliases=str(_aliases(program, folder)),
        exports=_exports(folder),
        rules=rules.of_session(),
    )


def _program() -> str:
    """The client runs only bash and zsh, and takes zsh for a user of any other shell."""
    chosen, login = os.environ.get("CLAUDE_CODE_SHELL", ""), os.environ.get("SHELL", "")
    names = [chosen, login, "bash" if "bash" in login else "zsh", "bash", "zsh"]
    return next(filter(None, (shutil.which(name) for name in names if re.search("bash|zsh", name))), "sh")


def _aliases(program: str, session_folder: Path) -> Path:
    """The client's snapshot of the user's shell. It takes one only at a session's first Bash call."""
    kind = "zsh" if "zsh" in os.path.basename(program) else "bash"
    # A snapshot's name does not tell its session. One older than this session may predate a change of the rc file.
    snapshots = Path(paths.client_folder(), "shell-snapshots").glob(f"snapshot-{kind}-*.sh")
    newest = max(snapshots, key=_modified, default=None)
    if newest and 0 < _modified(session_folder) <= _modified(newest):
        return newest
    return Path(__file__).with_name("aliases.sh")


def _exports(folder: Path) -> list[str]:
    found = filter(None, (EXPORTS_FILE.fullmatch(path.name) for path in folder.glob("*.sh")))
    ordered = sorted(found, key=lambda name: (EVENTS.index(name[1]), int(name[2])))
    users = os.environ.get("CLAUDE_ENV_FILE")
    return [*([users] if users else []), *(str(folder / name[0]) for name in ordered)]


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # a session removes its snapshot when it ends
        return 0
