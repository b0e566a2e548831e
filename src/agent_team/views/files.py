"""progress.md and history.log: a run's state and its events, for people."""

from __future__ import annotations

from agent_team.engine import home
from agent_team.engine.run import Run
from agent_team.views import headline


def write(run: Run) -> None:
    home.write(run.folder / "progress.md", headline.line(run, run.step()))
