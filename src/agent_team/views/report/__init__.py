"""A run's report: one HTML page, or a pull request's description."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.resources import command
from agent_team.views import lookup
from agent_team.views.report import page, pull_request


def html(run: Run) -> str:
    with lookup.reading(run):
        return page.render(run)


def markdown(run: Run) -> str:
    with lookup.reading(run):
        return pull_request.render(run)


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
