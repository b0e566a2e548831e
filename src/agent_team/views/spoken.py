"""The typed verbs that only look, and so are answered at once."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.engine.run import Run, folders
from agent_team.views import headline


def status(project: Path) -> str:
    run = Run(folders(project)[0])
    return headline.line(run, run.step())


VERBS: dict[str, Callable[[Path], str]] = {"status": status}
