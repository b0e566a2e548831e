"""Changes that an agent has to answer for: telling it of them, and taking its word on which are its own."""

from __future__ import annotations

import shlex
from functools import partial

from agent_team.engine.core import authorship, events, globs, text
from agent_team.engine.core.authorship import Call, Seen
from agent_team.engine.core.trees import DISOWNED, OUTSIDE, Record
from agent_team.engine.git import merging
from agent_team.engine.runtime.run import Run

MOST_NAMED = 200
READ_ONLY = "You change no files of the project, so try things in a copy."
HOW_TO_CLAIM = (
    "In your report, list in `mine` what your commands changed for the work, such as a lock file, and in "
    "`not_mine` the rest. Patterns will do. Only `mine` is reviewed and committed."
)


def tell(run: Run, place: str, caller: Call) -> list[str]:
    """Notes on the stray and unclaimed changes that the caller has not been told of, whichever hook found them."""
    files, agent = run.state.tree.places[place], caller.by
    strays, unclaimed = (
        [path for path in listed(files, agent) if files.told.get(path) != agent]
        for listed in (authorship.strays_of, authorship.unclaimed_by)
    )
    notes = [_about_strays(run, place, caller, strays)] if strays else []
    if unclaimed:
        said = f"{text.some(unclaimed, 20)} changed while your command ran, perhaps by the user."
        notes.append(f"{said} {HOW_TO_CLAIM if caller.owns else READ_ONLY}")
    if notes:
        run.record(events.ToldOfChanges(place=place, agent=agent, paths=strays + unclaimed))
    return notes


def _about_strays(run: Run, place: str, caller: Call, paths: list[str]) -> str:
    said = f"that changed {text.some(paths, 20)}, which you do not own. {how_to_put_back(run, place, paths)}"
    if not caller.owns:
        return said
    must_go = [path for path in paths if not authorship.may_keep(run.state, run.graph, caller.by, path)]
    if must_go:
        said += f"\n{text.some(must_go, 20)} must go back: you cannot keep tests, protected paths or others' files."
    if must_go != paths:
        said += "\nLeave what the work needs, such as a lock file: it is reviewed and shown to the user."
    return said


def how_to_put_back(run: Run, place: str, strayed: list[str]) -> str:
    """Commands that return to what was there before, the user's uncommitted edits included."""
    space, strays = run.workspace(place), run.state.tree.places[place].strays
    before = {path: strays[path]["before"] for path in strayed[:MOST_NAMED]}
    new = [str(space.file(path)) for path, version in before.items() if not version]
    lines = [shlex.join(["rm", "--", *new])] if new else []
    for label, ref in space.keep_files(run.id, before).items():
        names = [name for name, path in space.names(label, before).items() if before[path]]
        lines.append(f"{space.restore_command(label, ref)} {shlex.join(names)}")
    rest = f" (the first {MOST_NAMED}; the rest is named after that)" if len(strayed) > MOST_NAMED else ""
    return f"To put it back{rest}, run:\n{text.fenced(' && '.join(lines))}"


def barred(run: Run, place: str, task: str) -> list[str]:
    """The files that a writer has changed and must put back."""
    strays = authorship.strays_of(run.state.tree.places[place], task)
    granted = run.state.progress(task).granted
    unowned = (path for path in strays if not globs.covers(granted, path))
    return [path for path in unowned if not authorship.may_keep(run.state, run.graph, task, path)]


def claim(run: Run, place: str, task: str, patterns: list[str], changed_by: str = "") -> None:
    """Make unclaimed changes a writer's work. A pattern takes only what the writer was asked about and may keep."""
    with run.locked() as state:
        files, call = state.tree.places[place], Call(task, state.owns(run.tasks[task]))
        asked = authorship.unclaimed_by(files, changed_by or task)
        may_keep = (
            p for p in asked if globs.covers(call.owns, p) or authorship.may_keep(state, run.graph, task, p)
        )
        paths = {path for path in may_keep if globs.covers(patterns, path)}
        paths |= {
            path for path in patterns if path in files.unclaimed and files.unclaimed[path]["by"] == task
        }
        merge, records = partial(merging.cleanly, run.workspace(place)), []
        for path in sorted(paths):
            change = Seen(path, files.unclaimed[path]["before"], files.seen[path])
            found = authorship.known(files, path)
            found["unclaimed"] = None
            records.append(authorship.by_agent(found, change, call, merge, state.team["protected"]))
        if records:
            run.record(events.FilesChanged(place=place, records=records))


def disown(run: Run, place: str, task: str, patterns: list[str]) -> None:
    """A writer says that these changed during its commands, but not through them."""
    with run.locked() as state:
        files = state.tree.places[place]
        work = [
            path for path, work in files.work.items() if work["task"] == task and globs.covers(patterns, path)
        ]
        if written := [path for path in work if files.work[path]["named"]]:
            said = f"{task} disowns {text.some(written)}, which it wrote itself, so that is still its work."
            run.record(events.Irregular(text=said))
        unclaimed = (path for path in authorship.unclaimed_by(files, task) if globs.covers(patterns, path))
        _leave_out(run, place, sorted({*work, *unclaimed}.difference(written)), DISOWNED)


def give_up(run: Run, place: str, task: str) -> None:
    """What a writer has neither claimed nor disowned counts as changed from outside."""
    with run.locked() as state:
        _leave_out(run, place, authorship.unclaimed_by(state.tree.places[place], task), OUTSIDE)


def _leave_out(run: Run, place: str, paths: list[str], source: str) -> None:
    files, records = run.state.tree.places[place], list[Record]()
    for path in paths:
        records.append(found := authorship.known(files, path))
        found["work"], found["stray"], found["unclaimed"], found["other"] = None, None, None, source
    if records:
        run.record(events.FilesChanged(place=place, records=records))
