"""Around an agent's edit or command: keeping the user's index and edits, and telling it what it should know."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from agent_team.engine.core import events, globs, text
from agent_team.engine.core.authorship import Call
from agent_team.engine.core.trees import LEAD, PROJECT, Files, Version
from agent_team.engine.git import indexes, merging
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import callers, claims, hidden, ignored_data
from agent_team.engine.store import open_calls
from agent_team.engine.store.open_calls import OpenCall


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
    ignored_data.watch(run)
    space, name = run.workspace(), open_calls.name(call_id)
    shared = [] if worker and worker.worktree.places else space.labels
    heads = {label: indexes.save(space.home(label), _saved_index(run, name, label)) for label in shared}
    facts = {"paths": paths, "restores": restores, "stages": stages, "stays": background}
    open_calls.begin(str(run.project), call_id, key, "command", heads=heads, **facts)


def after(run: Run, call: OpenCall, seconds: float | None, in_background: bool) -> str:
    """Returns what the caller should know."""
    place, project = callers.place_of(run, call["key"]), str(run.project)
    # A call can wait long for the user's permission, and what they change meanwhile is theirs.
    since = 0 if seconds is None else time.time() - seconds - tracking.LAG_SECONDS
    caller = callers.as_call(run, run.workspace(place), call, since)
    if place not in run.state.tree.places or (run.state.user.paused and caller.by == LEAD):
        open_calls.end(project, call)
        return ""
    notes, was_hidden = ignored_data.watch(run, call, since), run.state.tree.hidden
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
        if run.state.evidence.passes or run.state.evidence.failures:
            run.record(events.ResultsForgotten())  # the call may have changed an ignored file
        hidden.note_ignored(run, place, caller)
        if new := [path for path in run.state.tree.hidden if path not in was_hidden]:
            notes.append(hidden.explain(new))
    notes += claims.tell(run, place, caller)
    return "\n".join(f"agent-team: {note}" for note in notes)


def _tracked(run: Run, place: str, caller: Call) -> list[str]:
    """The known files that a writer's command names. They are read even if git was told to skip them."""
    files = run.state.tree.places[place]
    named = tracking.last_seen(run.workspace(place), files, caller.named if caller.owns else [])
    return [path for path, version in named.items() if version]


def _saved_index(run: Run, call: str, label: str) -> Path:
    (run.folder / "indexes").mkdir(exist_ok=True)
    return run.folder / "indexes" / f"{call}-{text.digest(label)}.saved"


def _restore_index(run: Run, call: OpenCall) -> list[str]:
    """Undo what a command staged. Unless it is one like `git add`, other files than the team's stay staged."""
    space, files, restored = run.workspace(), run.state.tree.files, []
    for label, head in call["heads"].items():
        saved = _saved_index(run, call["id"], label)
        teams = space.names(label, [*files.work, *files.strays, *files.unclaimed])
        restored += indexes.restore(space.home(label), saved, head, None if call["stages"] else teams)
        saved.unlink(missing_ok=True)
    said = (
        "the index is the user's, so it is as it was again. Your changes to the files stand, and need no "
        "staging. On a file that is new, use plain `mv` and `rm`."
    )
    return [said] if restored else []


def _spare_the_users_edits(run: Run, call: OpenCall, caller: Call) -> list[str]:
    """An agent's `git restore` also discards the user's unstaged edits in the file. Merge those back in."""
    space = run.workspace()
    named, staged = [path for path in map(space.path_of, call["restores"]) if path], dict[str, Version]()
    for label in space.labels:
        listed = indexes.listed(space.repo(label), None).items()
        staged |= {
            p: version for name, version in listed if globs.covers(named, p := space.path(label, name))
        }
    now, files = tracking.on_disk(run, PROJECT, staged), run.state.tree.files
    mended = {}
    for path, last in tracking.last_seen(space, files, now).items():
        if now[path] in ("", last):
            continue
        back, wanted = _without_own_change(space, files, path, last, caller)
        restored, top = back if now[path] == back else staged[path], space.repo_of(path)
        # The command may have gone on to change the file. Where that meets the user's lines, both stay.
        merged, _ = merging.merge_file(top, restored, now[path], wanted, union=True)
        if wanted and merged != now[path]:
            mended[path] = merged
    space.keep_files(run.id, {path: now[path] for path in mended})
    merging.check_out(space, mended)
    said = f"the user's uncommitted edits to {text.some(list(mended))} are in again. Keep them."
    return [said] if mended else []


def _without_own_change(
    space: Workspace, files: Files, path: str, last: Version, caller: Call
) -> tuple[Version, Version]:
    """The file before the agent changed it, and the same with what others have changed since."""
    work = files.work.get(path) if caller.owns else None
    stray = files.strays.get(path) or files.unclaimed.get(path)
    back = stray["before"] if stray and stray["by"] == caller.by else work["before"] if work else last
    if not work:
        return back, back
    spared = None if work["mixed"] else merging.cleanly(space, path, work["after"], back, last)
    return back, last if spared is None else spared  # lines that cannot be told apart all stay
