"""Where runs live in a project. The guards import this, so it imports next to nothing."""

from __future__ import annotations

import os

FOLDER = ".agent-team"


def client_folder() -> str:
    """Where Claude Code keeps the user's settings, teams and task lists."""
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def runs_folder(project: str) -> str:
    return os.path.join(project, FOLDER, "runs")


def trash(project: str) -> str:
    """Folders are moved here to be deleted, so that an interruption cannot leave half of one in place."""
    return os.path.join(project, FOLDER, "trash")


def marker(project: str) -> str:
    """A file that names the open run. Hooks test for it in the shell, and start no Python without it."""
    return os.path.join(project, FOLDER, "open")


def open_run(project: str) -> str | None:
    """The open run's folder."""
    try:
        with open(marker(project), encoding="utf-8", errors="replace") as file:
            name = os.path.basename(file.read(200).strip())
    except FileNotFoundError:
        return None
    return os.path.join(runs_folder(project), name)


def lead_report(folder: str, task: str, attempt: int) -> str:
    """Where the lead writes its report of a task that it builds."""
    return os.path.join(folder, "reports", f"{task}-{attempt}.json")


def ignored_without_copy(folder: str) -> str:
    """For the guard: a list of the ignored files that a run has not set aside."""
    return os.path.join(folder, "ignored")


def seal(folder: str) -> str:
    """The run folder's path and its creation time. A clone or a copy of the folder has another seal."""
    try:
        status = os.lstat(os.path.join(folder, "seal"))
    except FileNotFoundError:
        return ""
    return f"{os.path.realpath(folder)}:{status.st_mtime_ns}"


def write(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace a file in one step, so that no reader sees half of it and no link is followed."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    with open(scratch, "xb") as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
    os.replace(scratch, path)
