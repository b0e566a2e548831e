"""Files that a writer adds where git does not see them, and that would be in no diff and no commit."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from agent_team.engine.core import events, globs, text
from agent_team.engine.core.authorship import Call
from agent_team.engine.core.state import Worker
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import ignored
from agent_team.engine.runtime.run import Run

# An ignored folder with more files than this is a tool's, not something that a builder wrote.
MOST_HIDDEN = 30
SOURCE_SUFFIXES = (
    "c cc cjs cpp cs css dart ex exs go h hpp hs java js jsx kt lua m mjs php pl proto py pyi r rb rs scala scss sh "
    "sql svelte swift tf ts tsx vue zig"
)


def note_left_out(run: Run, space: Workspace, writer: Call) -> None:
    """Record any huge file or nested repository that a writer has just made, since snapshots leave those out."""
    made = [path for path in space.too_large if space.changed_at(path) >= writer.since]
    # Only `git init` and `git clone` write .git/description, so its time is the repository's age.
    markers = {path: space.file(path) / ".git/description" for path in space.nested}
    made += [f"{p}/" for p, file in markers.items() if file.exists() and file.stat().st_ctime >= writer.since]
    owned = (path for path in made if globs.covers(writer.owns, path.rstrip("/")))
    if new := [path for path in owned if path not in run.state.tree.hidden]:
        run.record(events.Hidden(paths=new))


def note_ignored(run: Run, place: str, caller: Call) -> None:
    """Record the source files that a call has just written where git ignores them."""
    space, known = run.workspace(place), {*run.state.tree.places[place].seen, *run.state.tree.hidden}
    sources = (path for path in caller.named if _is_source(path) and path not in known)
    if unseen := [path for path in sources if space.file(path).is_file() and space.is_ignored(path)]:
        run.record(events.Hidden(paths=unseen))


def _is_source(path: str) -> bool:
    return path.rpartition(".")[2] in SOURCE_SUFFIXES.split()


def explain(paths: list[str]) -> str:
    said = []
    if files := [path for path in paths if not path.endswith("/")]:
        said.append(
            f"git ignores {text.some(files, 20)}, or it is too large, so it is in no diff and no commit. If it "
            "belongs to the work, give it a name that git sees, or add an exception to .gitignore."
        )
    if folders := [path for path in paths if path.endswith("/")]:
        said.append(
            f"{text.some(folders, 20)} is a repository of its own, so it is in no diff and no commit. "
            "If it belongs to the work, remove the .git in it."
        )
    return " ".join(said)


def search(run: Run, place: str, worker: Worker) -> list[str]:
    """Source files that appeared during a writer's work where git ignores them. Each is named once."""
    state, space = run.state, run.workspace(place)
    found, disposable = [], [*state.team["caches"], *state.team["build_output"]]
    for label in space.labels:
        top, old = space.top(label), state.tree.untracked.get(label)
        for name in set(ignored.listed(top)).difference(old["ignored"] if old else []):
            if not globs.is_listed(name, disposable):
                found += [space.path(label, os.path.relpath(file, top)) for file in _files(top / name)]
    hidden = [
        path
        for path in sorted(found)
        if _is_source(path)
        and path not in state.tree.hidden
        and space.file(path).lstat().st_mtime > worker.spawned_at
    ]
    mended = [path for path in state.tree.hidden if not _is_hidden(run, path)]
    if hidden or mended:
        run.record(events.Hidden(paths=hidden, mended=mended))
    return hidden


def _is_hidden(run: Run, path: str) -> bool:
    """Whether the file still exists in the project or a worktree, without being part of the work."""
    witness, places = f"{path}.git" if path.endswith("/") else path, run.state.tree.places
    return any(run.workspace(at).file(witness).exists() and path not in places[at].work for at in places)


def _files(path: Path) -> list[Path]:
    inside = list(itertools.islice(path.rglob("*"), MOST_HIDDEN + 1)) if path.is_dir() else [path]
    return [file for file in inside if file.is_file()] if len(inside) <= MOST_HIDDEN else []
