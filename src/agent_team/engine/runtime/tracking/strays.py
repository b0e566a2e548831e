"""An agent's changes to files that it does not own: telling it, putting them back, and disowning them."""

from __future__ import annotations

import json
import shlex

from agent_team.engine import git
from agent_team.engine.core import authorship, events, globs, text
from agent_team.engine.core.authorship import Call
from agent_team.engine.core.state import Worker
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

MOST_NAMED = 200


def tell(run: Run, place: str, caller: Call) -> list[str]:
    paths = _untold(run, place, caller.by)
    if not paths:
        return []
    said, way_back = f"that changed {text.some(paths, 20)}, ", how_to_put_back(run, place, paths)
    if not caller.owns:
        return [f"{said}and you change no files of the project. {way_back}"]
    said += f"which you do not own. {way_back}\n"
    must_go = [path for path in paths if not authorship.may_keep(run.state, run.graph, caller.by, path)]
    if must_go:
        said += f"{text.some(must_go, 20)} must go back: tests, protected paths and other tasks' files cannot be kept. "
    if must_go != paths:
        said += "Leave what the work needs, such as a lock file: it is reviewed and shown to the user. "
    return [said + "List in your report's `not_mine` any that your command did not change."]


def _untold(run: Run, place: str, agent: str) -> list[str]:
    """Any hook's look may have found them: another agent's, or the one before this command."""
    files, notes = run.state.tree.places[place], run.folder / "strays" / text.digest([place, agent])
    strays = {path: files.seen[path] for path in authorship.strays_of(files, agent)}
    told = json.loads(notes.read_bytes()) if notes.exists() else {}
    untold = [path for path, version in strays.items() if told.get(path) != version]
    now_told = {path: strays[path] for path in strays.keys() - untold[MOST_NAMED:]}
    if now_told != told:
        paths.write(notes, json.dumps(now_told))
    return untold


def how_to_put_back(run: Run, place: str, strayed: list[str]) -> str:
    """Commands that return to what was there before, the user's uncommitted edits included."""
    space, strays = run.workspace(place), run.state.tree.places[place].strays
    before = {path: strays[path]["before"] for path in strayed[:MOST_NAMED]}
    new = [str(space.file(path)) for path, version in before.items() if not version]
    lines = [shlex.join(["rm", "--", *new])] if new else []
    for label, ref in space.keep_files(run.id, before).items():
        names = [name for name, path in space.names(label, before).items() if before[path]]
        tree = git.run(space.home(label), "rev-parse", "--short=12", ref)
        lines.append(
            shlex.join(["git", "-C", str(space.top(label)), "restore", f"--source={tree}", "--", *names])
        )
    rest = f" (the first {MOST_NAMED}; the rest is named after that)" if len(strayed) > MOST_NAMED else ""
    return f"To put it back{rest}, run:\n{text.fenced(' && '.join(lines))}"


def barred(run: Run, place: str, task: str) -> list[str]:
    """Those of a writer's that it cannot keep."""
    strays, granted = (
        authorship.strays_of(run.state.tree.places[place], task),
        run.state.progress(task).granted,
    )
    unowned = (path for path in strays if not globs.covers(granted, path))
    return [path for path in unowned if not authorship.may_keep(run.state, run.graph, task, path)]


def disown(run: Run, place: str, worker: Worker, paths: list[str]) -> None:
    """A writer says that these changed during its commands, but not through them."""
    with run.locked() as state:
        files = state.tree.places[place]
        strays = authorship.strays_of(files, worker.task)
        changed = (path for path, work in files.work.items() if work["task"] == worker.task or path in strays)
        own = [path for path in changed if globs.covers(paths, path)]
        if written := [path for path in own if files.work[path]["named"]]:
            said = f"{worker.task} disowns {text.some(written)}, which it wrote itself, so that is still its work."
            run.record(events.Irregular(text=said))
        if records := [authorship.disown(files, path) for path in own if path not in written]:
            run.record(events.FilesChanged(place=place, records=records))
