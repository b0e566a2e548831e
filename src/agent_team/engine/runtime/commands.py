"""Around an agent's edit or command: keeping the user's index and edits, and telling it what it should know."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agent_team.engine import git
from agent_team.engine.core import authorship, events, globs, text
from agent_team.engine.core.trees import PROJECT, Record
from agent_team.engine.git import merging, snapshots, users_index
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import open_calls

if TYPE_CHECKING:
    from agent_team.engine.store.open_calls import OpenCall

# From a command's end to its hook's first reading of the clock, on a busy machine.
LAG_SECONDS = 5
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
    tracking.settle(run, key)
    project, space = str(run.project), run.workspace()
    stages = stages and not (worker and worker.worktree.places)
    heads = {label: git.commit_id(space.home(label), "HEAD") for label in space.labels if stages}
    facts = {"paths": paths, "restores": restores, "heads": heads, "lead": not worker, "stays": background}
    call = open_calls.begin(project, call_id, key, "command", **facts)
    for number, label in enumerate(heads):
        snapshots.copy_index(space.home(label), Path(open_calls.saved(project, call, f"index{number}")))


def after(run: Run, call: OpenCall, seconds: float | None, in_background: bool) -> str:
    """Returns what the caller should know."""
    place = tracking.place_of(run, call["key"])
    space = run.workspace(place)
    # A call can wait long for the user's permission, and what they change meanwhile is theirs.
    caller = tracking.as_call(run, space, call, 0 if seconds is None else time.time() - seconds - LAG_SECONDS)
    notes = []
    if call["kind"] == "edit":
        records = tracking.edited(run, call)
    else:
        notes += _restore_index(run, call, caller)
        _spare_the_users_edits(run, place, call, caller.by)
        if (in_background or call["stays"]) and not call["lead"]:
            open_calls.begin(
                str(run.project), call["id"], call["key"], "background", at=call["at"], paths=call["paths"]
            )
        records = tracking.look(run, place, caller, [call], also=_skipped_by_git(run, place, caller))
    if caller.owns:
        tracking.note_activity(run)
        seen = run.state.tree.places[place].seen
        new = (
            path for path in caller.named if is_source(path) and path not in {*seen, *run.state.tree.hidden}
        )
        if unseen := [
            path for path in new if space.file(path).is_file() and tracking.is_ignored(space, path)
        ]:
            run.record(events.Hidden(paths=unseen))
            notes.append(hidden(unseen))
    notes += _about_strays(run, place, caller, records)
    return "\n".join(f"agent-team: {note}" for note in notes)


def _skipped_by_git(run: Run, place: str, caller: authorship.Call) -> list[str]:
    """A tracked file that the command names is read even if git was told to skip it."""
    files = run.state.tree.places.get(place)
    named = run.workspace(place).versions(files.base, caller.named) if files and caller.owns else {}
    return [path for path, version in named.items() if version]


def is_source(path: str) -> bool:
    return path.rpartition(".")[2] in SOURCE_SUFFIXES.split()


def hidden(paths: list[str]) -> str:
    return (
        f"git ignores {text.some(paths, 20)}, so it is in no diff and no commit. If it belongs to the work, "
        "give it a name that git sees, or add an exception to .gitignore."
    )


def _restore_index(run: Run, call: OpenCall, caller: authorship.Call) -> list[str]:
    space, restored = run.workspace(), []
    for number, (label, head) in enumerate(call["heads"].items()):
        top, saved = space.home(label), Path(open_calls.saved(str(run.project), call, f"index{number}"))
        # If HEAD has moved, the user committed or pulled meanwhile, and the index rightly followed.
        then = git.tree_of(top, head) if head else git.run(top, "mktree")
        theirs = {entry.name for entry in snapshots.entries(top, then, git.tree_of(top, "HEAD"))}
        restored += users_index.restore(top, saved, theirs.__contains__)
    said = "the index is the user's, so it is as it was again. Your changes to the files stand, and need no staging."
    return [said] if restored else []


def _spare_the_users_edits(run: Run, place: str, call: OpenCall, by: str) -> None:
    """`git restore` goes back to the index, past the user's uncommitted edits. Those are put in again."""
    space, files = run.workspace(place), run.state.tree.places.get(place)
    named = [path for path in map(space.path_of, call["restores"]) if path]
    if not (files and named and place == PROJECT):
        return
    with run.turn("look"):
        run.refresh()
        files = run.state.tree.files
        now = {p: v for p, v in tracking.on_disk(run, place).items() if globs.covers(named, p)}
        last = {**space.versions(files.base, now), **files.seen}
        mended: dict[str, str] = {}
        for path in (path for path, version in now.items() if version and version != last[path]):
            label, name = space.locate(path)
            work, stray, goal = files.work.get(path), files.strays.get(path), last[path]
            back_to = stray["before"] if stray and stray["by"] == by else work["before"] if work else goal
            goal = merging.cleanly(space, path, work["after"], back_to, goal) or back_to if work else back_to
            staged = " ".join(git.run(space.top(label), "ls-files", "--stage", "--", name).split()[:2])
            if now[path] == back_to or staged:
                merged = merging.cleanly(
                    space, path, back_to if now[path] == back_to else staged, goal, now[path]
                )
                mended |= {path: merged} if merged and merged != now[path] else {}
        merging.check_out(space, mended)


def _about_strays(run: Run, place: str, caller: authorship.Call, records: list[Record]) -> list[str]:
    paths = [r["path"] for r in records if r["matters"] and r["stray"] and r["stray"]["by"] == caller.by]
    if not paths:
        return []
    said = f"that changed {text.some(paths, 20)}, "
    if not caller.owns:
        return [f"{said}and you change no files of the project. {how_to_put_back(run, place, paths)}"]
    said += f"which you do not own. {how_to_put_back(run, place, paths)}\n"
    barred = [path for path in paths if not authorship.may_keep(run.state, run.graph, caller.by, path)]
    if barred:
        said += f"{text.some(barred, 20)} must go back: tests, protected paths and other tasks' files cannot be kept. "
    if barred != paths:
        said += "Leave what the work needs, such as a lock file: it is reviewed and shown to the user. "
    return [said + "List in your report's `not_mine` any that your command did not change."]


def how_to_put_back(run: Run, place: str, paths: list[str]) -> str:
    """Commands that return to what was there before, the user's uncommitted edits included."""
    space, strays, lines = run.workspace(place), run.state.tree.places[place].strays, []
    for label in space.labels:
        top, names = space.top(label), space.names(label, paths[:MOST_NAMED])
        old = {name: strays[path]["before"] for name, path in names.items() if strays[path]["before"]}
        if new := [os.path.join(top, name) for name in names if name not in old]:
            lines.append(shlex.join(["rm", "--", *new]))
        if old:
            tree = space.keep(run.id, {label: snapshots.tree_with(space.home(label), None, old)})[label]
            lines.append(shlex.join(["git", "-C", str(top), "restore", f"--source={tree[:12]}", "--", *old]))
    return f"To put it back, run:\n{text.fenced(' && '.join(lines))}"
