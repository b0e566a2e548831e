"""Finding a run to look at, and reading it safely: its folder may have come with a clone."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.plan import Plan
from agent_team.engine.runtime.run import Run, folders
from agent_team.engine.store import ledger, paths
from agent_team.errors import TeamError
from agent_team.resources import command

NO_RUN = "No run here. Start one in Claude Code with /agent-team <task>."
FOREIGN = "This run's folder was copied or moved, so nothing in it is verified."
# The demo leads its run under this name, in place of a session's id.
SCRIPTED = "scripted"
SCRIPTED_NOTE = (
    "A scripted demo: no model was called, and the user's answers are scripted too. The checks are real."
)


def find(project: Path, name: str | None = None) -> Run | None:
    """The run of that name; without one the open run, or else the newest."""
    known = folders(project)
    if name is None:
        folder = paths.open_run(str(project)) or next(iter(known), None)
        return load(Path(folder)) if folder else None
    for folder in known:
        if folder.name == name:
            return load(folder)
    raise TeamError(f"there is no run `{text.line(name, 80)}` here. `{command()} runs` lists them.")


def require(project: Path, name: str | None = None) -> Run:
    run = find(project, name)
    if not run:
        raise TeamError(NO_RUN)
    return run


def load(folder: Path) -> Run:
    try:
        return Run(folder)
    except TeamError as error:
        raise TeamError(text.line(str(error), 600)) from error
    except (ValueError, OSError) as error:
        raise _unreadable(folder, error) from error


def own_events(run: Run) -> list[ledger.Event]:
    """The events since the run last started over. A copied run does so on `resume`, and its past is not trusted."""
    events = run.ledger.events()
    restarts = [n for n, (_, _, kind, data) in enumerate(events) if kind == "adopted" and data["team"]]
    return events[max(restarts, default=0) :]


@contextmanager
def reading(run: Run) -> Iterator[None]:
    """Turn a crash on a copied run's data into a clear error. Its events may replay and still be malformed."""
    try:
        yield
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        if run.is_native:
            raise
        raise _unreadable(run.folder, error) from error


def _unreadable(folder: Path, error: Exception) -> TeamError:
    return TeamError(
        f"run {text.line(folder.name, 80)} cannot be read ({text.line(repr(error), 200)}). "
        "If it is open, type `/agent-team abort`; then delete its folder."
    )


def own_file(run: Run, name: str) -> str:
    """The text of a file in the run's folder. Empty if it is gone, or if the name leads anywhere else."""
    path = Path(os.path.realpath(run.folder / name))
    if run.folder.resolve() not in path.parents or not path.is_file():
        return ""
    return path.read_bytes().decode(errors="replace")


def plan(run: Run) -> Plan | None:
    return run.state.plan.approved or run.state.plan.latest


def task_name(run: Run, task: str) -> str:
    """A task as the user knows it. The ids that the engine makes up mean nothing to them."""
    known = run.tasks.get(task)
    return known.role_name if known and not known.origin else task


def relative(run: Run, file: Path) -> str:
    return file.relative_to(run.project).as_posix()


def notes(run: Run) -> list[str]:
    """Warnings that head every view: the run is the scripted demo, or was copied."""
    scripted = [SCRIPTED_NOTE] if run.state.lead.session == SCRIPTED else []
    return scripted if run.is_native else [*scripted, FOREIGN]
