"""The typed verbs that only look, and so are answered at once.

Every hook imports this module, so a verb imports what only it needs.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.engine.core import text
from agent_team.resources import command
from agent_team.views import lookup, overview
from agent_team.views import status as status_text

# The client cuts a hook's text at 10,000 characters.
MOST_ROWS = 14


def status(project: Path) -> str:
    run = lookup.find(project)
    if not run:
        return lookup.NO_RUN
    with lookup.reading(run):
        return status_text.full(overview.gather(run), MOST_ROWS)


def report(project: Path) -> str:
    from agent_team.views.report import write

    run = lookup.find(project)
    if not run:
        return lookup.NO_RUN
    return (
        f"The report is in {text.command(str(write(run)))}\n"
        f"For a pull request's description, run: {command()} report --markdown"
    )


def doctor(project: Path) -> str:
    from agent_team.housekeeping.doctor import examine, render

    return render(examine(project))


def cleanup(project: Path) -> str:
    """It only lists: a verb takes no second word, and a repeated one could be a slip."""
    from agent_team.housekeeping.cleanup import preview, survey

    return preview(survey(project), f"! {command()} cleanup --yes", MOST_ROWS)


def link(project: Path) -> str:
    from agent_team.housekeeping.link import create

    return create()


VERBS: dict[str, Callable[[Path], str]] = {
    verb.__name__: verb for verb in (status, report, doctor, cleanup, link)
}
