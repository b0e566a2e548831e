"""Committing the team's changes, and only those, around the user's staged and unstaged work."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import authorship, text
from agent_team.engine.git import merging, snapshots
from agent_team.engine.git.snapshots import Entry
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError


def commit(run: Run) -> str:
    """Says what happened. The approval stands either way."""
    state, space = run.state, run.workspace()
    assert state.evidence.latest
    ours = set(authorship.team_files(state, run.graph))
    said = []
    for label, tree in state.evidence.latest["trees"].items():
        top, base = space.home(label), state.tree.base[label]
        changes = [
            entry for entry in snapshots.entries(top, base, tree) if space.path(label, entry.name) in ours
        ]
        where = "" if label == next(iter(state.tree.base)) else f" in {label}"
        try:
            if changes:
                name = _commit(top, base, changes, text.line(run.graph.plan["goal"]))
                made = f"Committed {text.count(len(changes), 'file')} as {name}{where}."
                said.append(made if name else f"The team's changes were committed already{where}.")
        except TeamError as error:
            said.append(f"Nothing was committed{where}, and the changes are in the working tree: {error}")
    return " ".join(said) or "The team changed no files, so nothing was committed."


def _commit(top: Path, base: str, changes: list[Entry], message: str) -> str:
    """The new commit's name; empty if HEAD has the changes."""
    if any(git.commit_id(top, name) for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")):
        raise TeamError("a merge is in progress.")
    folder = top / git.run(top, "rev-parse", "--git-dir")
    if any((folder / name).exists() for name in ("rebase-merge", "rebase-apply", "BISECT_LOG")):
        raise TeamError("a rebase or a bisection is in progress.")
    # Applied to HEAD and to the index as a merge, so that what the user had changed before stays uncommitted.
    tree, tangled = merging.merge(top, git.tree_of(top, "HEAD"), changes, base, "agent-team")
    staged = git.run(top, "write-tree")
    restaged, tangled_in_index = merging.merge(top, staged, changes, base, "agent-team")
    if tangled or tangled_in_index:
        raise TeamError(
            f"they cannot be told apart from your own in {text.some(tangled or tangled_in_index)}."
        )
    if tree == git.tree_of(top, "HEAD"):
        return ""
    with git.scratch_index(top, tree) as index:
        # `git commit`, not `commit-tree`: the project's hooks and the user's signing apply.
        # The hooks inherit how git reads paths, and theirs may be patterns such as '*.py'.
        git.run(top, "--no-literal-pathspecs", "commit", "--quiet", "--message", message, index=index)
    merging.stage(top, snapshots.entries(top, staged, restaged), None)
    name = git.run(top, "rev-parse", "--short", "HEAD")
    if altered := snapshots.entries(top, tree, git.tree_of(top, "HEAD")):
        users = {entry.name for entry in snapshots.entries(top, tree, restaged)}
        merging.stage(top, [entry for entry in altered if entry.name not in users], None)
        name += f" (a commit hook changed {text.some([entry.name for entry in altered])})"
    return name
