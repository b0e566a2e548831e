"""The typed verbs that only look, and so are answered at once. Every hook imports this, so each loads its own."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.views import lookup, standing
from agent_team.views import status as status_text

# The client cuts a hook's text at 10,000 characters.
MOST_ROWS = 16


def status(project: Path) -> str:
    run = lookup.find(project)
    if not run:
        return lookup.NO_RUN
    with lookup.reading(run):
        return status_text.full(standing.gather(run), MOST_ROWS)


VERBS: dict[str, Callable[[Path], str]] = {"status": status}
