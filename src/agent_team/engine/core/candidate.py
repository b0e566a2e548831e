"""Which files make up the candidate, and whether the evidence is about the candidate as it is now.

These functions only read the state. runtime/evidence/candidates.py builds the git trees.
"""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.state import LIVE, State
from agent_team.engine.core.trees import PROJECT, Files, Version


def paths(files: Files) -> list[str]:
    """The team's files, with those that the user moved in and without those that they moved out."""
    return sorted({*files.work, *files.included} - files.excluded)


def on_disk(files: Files) -> dict[str, Version | None]:
    """Each such file's version at the last look. It is None for an included file that has not changed in the run."""
    return {path: files.seen.get(path) for path in paths(files)}


def identity(state: State, place: str = PROJECT) -> str:
    """A digest of all that decides the candidate's trees. Any other file, such as a log, leaves it alone."""
    files = state.tree.places[place]
    heads = state.tree.heads.now if place == PROJECT else files.base
    return text.digest([place, heads, on_disk(files), sorted(files.included)])


def subject(state: State) -> str:
    """A digest of the work that evidence is about.

    It covers the attempts that have ended as well as the candidate, since those may have changed ignored files.
    """
    ended = [worker for worker in state.workers() if worker.status not in LIVE]
    attempts = [worker.name for worker in ended if state.writes(worker) or worker.status == "void"]
    has_work = any(map(state.writes, state.workers()))
    return text.digest([attempts, identity(state) if has_work else ""])


def is_checked(state: State) -> bool:
    """Whether the latest evidence is about the work as it is now."""
    return state.evidence.subject == subject(state)


def can_be_committed(state: State) -> bool:
    latest = state.evidence.latest
    return bool(latest and not latest["tangled"] and not state.tree.heads.under_way)
