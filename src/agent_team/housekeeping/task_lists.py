"""The run's tasks in Claude Code's own task lists, which outlast their session."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agent_team.client import team_files
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.housekeeping.removable import Removable

# The lead's last turn, in which it ticks tasks off, ends after the run does.
SLACK_SECONDS = 600


def find(run: Run) -> Iterator[Removable]:
    for folder in sorted(Path(paths.client_folder(), "tasks").glob("*/")):
        files = [file for file in folder.glob("*.json") if _is_the_runs(run, file)]
        if files and not folder.is_symlink():
            yield Removable(run.id, "tasks", f"{len(files)} in {folder}", partial(_remove, folder, files))


def _is_the_runs(run: Run, file: Path) -> bool:
    """A run in another project can have the same id, so the task's time and any path in it must fit too."""
    try:
        written_at = file.lstat().st_mtime
    except OSError:
        return False
    if not run.state.opened_at - 1 <= written_at <= run.state.last_event_at + SLACK_SECONDS:
        return False
    task = team_files.read(file)
    if not str(task.get("subject")).startswith(f"[{run.id}]"):
        return False
    described = str(task.get("description"))
    return f"/{paths.FOLDER}/" not in described or f"{run.folder}/" in described


def _remove(folder: Path, files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
    # The client keeps a lock and a counter beside the tasks.
    if all(entry.name in (".lock", ".highwatermark") for entry in folder.iterdir()):
        shutil.rmtree(folder)
