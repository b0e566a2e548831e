"""Closing a run that has ended."""

from __future__ import annotations

from pathlib import Path

from agent_team.client import transcripts
from agent_team.engine.core import events
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.views import files


def close(run: Run) -> None:
    """Write the last views, and remove the open-run marker, so that hooks exit before they start Python."""
    run.record(events.Closed())
    transcripts.measure(run)
    files.write(run)
    if paths.open_run(str(run.project)) == str(run.folder):
        Path(paths.marker(str(run.project))).unlink(missing_ok=True)
