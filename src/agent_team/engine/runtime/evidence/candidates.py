"""Building the candidate's git trees from the files on disk."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core import candidate, globs
from agent_team.engine.core.trees import CHECKS, Candidate, Files, Trees, Version
from agent_team.engine.git import indexes, merging
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run


class Built(NamedTuple):
    candidate: Candidate
    trees: Trees  # these three are as in `Evidence`
    old: Trees
    tangled: list[str]


def build(run: Run, files: Files | None = None) -> Built:
    """Each of the team's files as it is on disk, less the uncommitted lines that the user had in it at gate A.

    `files` stands in for the project's, to build the candidate of work that is not merged.
    """
    space, files, heads = run.workspace(), files or run.state.tree.files, run.state.tree.heads
    base = _trees_of(space, heads.now)
    on_disk = tracking.last_seen(space, files, candidate.paths(files))
    committed = space.versions(base, on_disk)
    committed_at_start = space.versions(_trees_of(space, heads.first), on_disk)
    at_start = space.versions(files.base, on_disk) | files.at_step
    at_start |= {path: files.work[path]["before"] for path in _skipped_by_git(space, files.work)}

    new, old, tangled = dict(on_disk), dict[str, Version](), []
    for path in sorted(on_disk.keys() & files.work.keys()):
        work = files.work[path]
        if committed[path] != committed_at_start[path]:
            # If the user has committed some of the work meanwhile, the reviewer must still see all of it.
            without = merging.cleanly(space, path, work["after"], work["before"], committed[path])
            old[path] = committed_at_start[path] if without is None else without
        if at_start[path] == committed_at_start[path]:
            continue
        separated = merging.cleanly(space, path, at_start[path], on_disk[path], committed[path])
        if separated is None or path in files.included:
            old[path] = at_start[path]
            tangled += [] if path in files.included else [path]
        else:
            new[path] = separated

    if run.state.steps and not (step := run.state.steps[-1]).is_committed:
        # Each step has its own diff, which also shows any file of the last step that this one has put back.
        old = space.versions(step.candidate["trees"], {*on_disk, *step.paths} - files.excluded)

    made, generated = space.with_versions(base, new), _generated(run)
    trees = space.with_versions(made, generated)
    return Built(
        Candidate(base=heads.now, trees=made), trees, space.with_versions(base, old | generated), tangled
    )


def left_out(run: Run, trees: Trees) -> dict[str, Version]:
    """The files on disk that are not as in `trees`."""
    return {path: now for path, (_, now) in run.workspace().differences(trees, tracking.as_seen(run)).items()}


def choose(run: Run, patterns: Collection[str], include: bool) -> list[str]:
    """The files that `include:` or `exclude:` would move."""
    files, built = run.state.tree.files, build(run)
    outside = {*left_out(run, built.candidate["trees"]), *built.tangled}
    movable = outside if include else candidate.paths(files)
    return sorted(path for path in movable if path in patterns or globs.covers(patterns, path))


def _trees_of(space: Workspace, commits: Mapping[str, str]) -> Trees:
    return {label: git.tree_of(space.home(label), commits.get(label, "HEAD")) for label in space.labels}


def _skipped_by_git(space: Workspace, paths: Collection[str]) -> list[str]:
    """Those that git was told not to look at. No snapshot has the user's own lines in these."""
    skipped = []
    for label in space.labels:
        if names := space.names(label, paths):
            skipped += [names[name] for name in indexes.skipped(space.home(label)) if name in names]
    return skipped


def _generated(run: Run) -> dict[str, Version]:
    """New files that only set-up and checks have written. A fresh clone would get them in the same way."""
    files = run.state.tree.files
    made = {path for path, source in files.others.items() if source == CHECKS}
    made -= {*files.tracked, *files.work, *files.included}
    at_start = run.workspace().versions(files.base, made)
    return {path: files.seen[path] for path in made if not at_start[path]}
