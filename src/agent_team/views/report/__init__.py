"""A run's report: one HTML page, or a pull request's description."""

from __future__ import annotations

import os
from collections.abc import Iterator
from html import escape
from pathlib import Path

from agent_team.engine.runtime.run import Run
from agent_team.engine.shell import masking
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.resources import command
from agent_team.views import lookup
from agent_team.views.markdown import plain
from agent_team.views.report import page, pull_request

# The fields of events, and of the plans and reports in them, that hold shell commands.
COMMAND_FIELDS = ("check", "check_wrapper", "command", "repro", "setup", "what")


def html(run: Run) -> str:
    with lookup.reading(run):
        return masking.for_sharing(page.render(run), _commands(run), os.environ, escape)


def markdown(run: Run) -> str:
    with lookup.reading(run):
        return masking.for_sharing(pull_request.render(run), _commands(run), os.environ, plain)


def _commands(run: Run) -> list[str]:
    def within(value: object, field: str = "") -> Iterator[str]:
        if isinstance(value, dict):
            yield from (found for name, item in value.items() for found in within(item, name))
        elif isinstance(value, list):
            yield from (found for item in value for found in within(item, field))
        elif isinstance(value, str) and field in COMMAND_FIELDS:
            yield value

    return sorted(set(within([data for *_, data in run.ledger.events()])))


def write(run: Run, path: Path | None = None, content: str | None = None) -> Path:
    if not path and run.project.resolve() not in run.folder.resolve().parents:
        raise TeamError(
            f"this run's folder is a link out of the project. Use `{command()} report --out FILE`."
        )
    path = (path or run.folder / "report.html").absolute()
    if path.exists() and not path.is_file():
        raise TeamError(f"{path} is a folder or a device. Name a file with `{command()} report --out FILE`.")
    try:
        paths.write(path, html(run) if content is None else content)
    except OSError as error:
        raise TeamError(
            f"{path} cannot be written ({error.strerror}). Name another file with `{command()} report --out FILE`."
        ) from None
    return path
