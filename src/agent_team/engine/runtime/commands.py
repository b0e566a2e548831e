"""Around an agent's edit or command: keeping the user's index and edits, and telling it what it should know."""

from __future__ import annotations

import json
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.engine import git
from agent_team.engine.core import authorship, events, globs, text
from agent_team.engine.core.authorship import Call
from agent_team.engine.core.trees import LEAD, PROJECT, Files, Version
from agent_team.engine.git import indexes, merging
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import open_calls, paths

if TYPE_CHECKING:
    from agent_team.engine.store.open_calls import OpenCall

MOST_NAMED = 200
SOURCE_SUFFIXES = (
    "c cc cjs cpp cs css dart ex exs go h hpp hs java js jsx kt lua m mjs php pl proto py pyi r rb rs scala scss sh "
    "sql svelte swift tf ts tsx vue zig"
)


def before(
    run: Run,
    call_id: object,
    key: str,
    paths: Sequence[str],
    restores: Sequence[str],
    stages: bool,
    background: bool,
) -> None:
    worker = next((worker for worker in run.state.live() if worker.key == key), None)
    if not run.state.tree.places or (run.state.user.paused and not worker):
        return
    tracking.catch_up(run, key)
    space, name = run.workspace(), open_calls.name(call_id)
    shared = [] if worker and worker.worktree.places else space.labels
    heads = {label: indexes.save(space.home(label), _saved_index(run, name, label)) for label in shared}
    facts = {"paths": paths, "restores": restores, "stages": stages, "stays": background}
    open_calls.begin(str(run.project), call_id, key, "command", heads=heads, **facts)


def after(run: Run, call: OpenCall, seconds: float | None, in_background: bool) -> str:
    """Returns what the caller should know."""
    place, project = tracking.place_of(run, call["key"]), str(run.project)
    # A call can wait long for the user's permission, and what they change meanwhile is theirs.
    since = 0 if seconds is None else time.time() - seconds - tracking.LAG_SECONDS
    caller = tracking.as_call(run, run.workspace(place), call, since)
    if place not in run.state.tree.places or (run.state.user.paused and caller.by == LEAD):
        open_calls.end(project, call)
        return ""
    notes, was_hidden = [], run.state.tree.hidden
    if call["kind"] == "edit":
        tracking.edited(run, call)
    else:
        if call["restores"] and place == PROJECT:
            notes += _spare_the_users_edits(run, call, caller)
        if (in_background or call["stays"]) and caller.by != LEAD:
            facts = {name: call[name] for name in ("at", "paths", "heads")}
            open_calls.begin(project, call["id"], call["key"], "background", **facts)
        tracking.look(run, place, caller, [call], also=_tracked(run, place, caller))
        notes += _restore_index(run, call)
    if caller.owns:
        tracking.note_activity(run)
        _note_ignored(run, place, caller)
        if new := [path for path in run.state.tree.hidden if path not in was_hidden]:
            notes.append(hidden(new))
    notes += _about_strays(run, place, caller)
    return "\n".join(f"agent-team: {note}" for note in notes)


def _tracked(run: Run, place: str, caller: Call) -> list[str]:
    """The tracked files that a writer's command names. They are read even if git was told to skip them."""
    named = run.workspace(place).versions(
        run.state.tree.places[place].base, caller.named if caller.owns else []
    )
    return [path for path, version in named.items() if version]


def _note_ignored(run: Run, place: str, caller: Call) -> None:
    space, known = run.workspace(place), {*run.state.tree.places[place].seen, *run.state.tree.hidden}
    sources = (path for path in caller.named if is_source(path) and path not in known)
    if unseen := [
        path for path in sources if space.file(path).is_file() and tracking.is_ignored(space, path)
    ]:
        run.record(events.Hidden(paths=unseen))


def is_source(path: str) -> bool:
    return path.rpartition(".")[2] in SOURCE_SUFFIXES.split()


def hidden(paths: list[str]) -> str:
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


def _saved_index(run: Run, call: str, label: str) -> Path:
    (run.folder / "indexes").mkdir(exist_ok=True)
    return run.folder / "indexes" / f"{call}-{text.digest(label)}.saved"


def _restore_index(run: Run, call: OpenCall) -> list[str]:
    """Unless the command plainly stages, only the team's files: the user may have staged others meanwhile."""
    space, files, restored = run.workspace(), run.state.tree.files, []
    for label, head in call["heads"].items():
        saved, teams = _saved_index(run, call["id"], label), space.names(label, [*files.work, *files.strays])
        restored += indexes.restore(space.home(label), saved, head, None if call["stages"] else teams)
        saved.unlink(missing_ok=True)
    said = (
        "the index is the user's, so it is as it was again. Your changes to the files stand, and need no "
        "staging. On a file that is new, use plain `mv` and `rm`."
    )
    return [said] if restored else []


def _spare_the_users_edits(run: Run, call: OpenCall, caller: Call) -> list[str]:
    """`git restore` goes back to the index, past the user's uncommitted edits. Those are put in again."""
    space = run.workspace()
    named, staged = [path for path in map(space.path_of, call["restores"]) if path], dict[str, Version]()
    for label in space.labels:
        listed = indexes.listed(space.home(label), None).items()
        staged |= {
            p: version for name, version in listed if globs.covers(named, p := space.path(label, name))
        }
    now, files = tracking.on_disk(run, PROJECT, staged), run.state.tree.files
    mended = {}
    for path, last in tracking.last_seen(space, files, now).items():
        if now[path] in ("", last):
            continue
        back, wanted = _without_own_change(space, files, path, last, caller)
        restored, top = back if now[path] == back else staged[path], space.home(space.locate(path)[0])
        # The command may have gone on to change the file. Where that meets the user's lines, both stay.
        merged, _ = merging.merge_file(top, restored, now[path], wanted, union=True)
        if wanted and merged != now[path]:
            mended[path] = merged
    space.keep_files(run.id, {path: now[path] for path in mended})
    merging.check_out(space, mended)
    return (
        [f"the user's uncommitted edits to {text.some(list(mended))} are in again. Keep them."]
        if mended
        else []
    )


def _without_own_change(
    space: Workspace, files: Files, path: str, last: Version, caller: Call
) -> tuple[Version, Version]:
    """The file before the agent changed it, and the same with what others have changed since."""
    work, stray = files.work.get(path) if caller.owns else None, files.strays.get(path)
    back = stray["before"] if stray and stray["by"] == caller.by else work["before"] if work else last
    if not work:
        return back, back
    spared = None if work["mixed"] else merging.cleanly(space, path, work["after"], back, last)
    return back, last if spared is None else spared  # lines that cannot be told apart all stay


def _about_strays(run: Run, place: str, caller: Call) -> list[str]:
    paths = _untold_strays(run, place, caller.by)
    if not paths:
        return []
    said, way_back = f"that changed {text.some(paths, 20)}, ", how_to_put_back(run, place, paths)
    if not caller.owns:
        return [f"{said}and you change no files of the project. {way_back}"]
    said += f"which you do not own. {way_back}\n"
    barred = [path for path in paths if not authorship.may_keep(run.state, run.graph, caller.by, path)]
    if barred:
        said += f"{text.some(barred, 20)} must go back: tests, protected paths and other tasks' files cannot be kept. "
    if barred != paths:
        said += "Leave what the work needs, such as a lock file: it is reviewed and shown to the user. "
    return [said + "List in your report's `not_mine` any that your command did not change."]


def _untold_strays(run: Run, place: str, agent: str) -> list[str]:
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
