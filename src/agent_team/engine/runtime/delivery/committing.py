"""Committing the team's changes, and only those. The wish is on record first, so the next hook can finish it."""

from __future__ import annotations

from agent_team.engine import git
from agent_team.engine.core import events, shipping, text
from agent_team.engine.core.trees import PROJECT, Version, Work
from agent_team.engine.git import commits
from agent_team.engine.runtime import upgrade
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError


def commit(run: Run) -> events.Event:
    """Says what happened. The approval stands either way."""
    upgrade.sort_changes(run, PROJECT)
    state, space = run.state, run.workspace()
    if not state.shipping.began:
        tops = {label: space.home(label) for label in space.labels}
        heads = {label: (commits.branch(top), git.commit_id(top, "HEAD")) for label, top in tops.items()}
        run.record(events.CommitBegun(heads=heads))
    branch, message, work = shipping.branch(state), shipping.message(state), state.tree.files.work
    said, branches = [], {}
    for label in space.labels:
        top, where = space.home(label), "" if label == space.labels[0] else f" in {label}"
        changes = {name: _change(own) for name, own in space.by_name(label, work).items()}
        if not changes:
            continue
        try:
            made = commits.commit(top, changes, message, branch, state.shipping.began[label])
        except TeamError as error:
            said.append(f"Nothing was committed{where}, and the changes are in the working tree: {error}")
            continue
        if made:
            branches[label] = commits.branch(top)
            on = f" on {branches[label]}" if branches[label] else ""
            said.append(f"Committed {text.count(len(changes), 'file')} as {made}{on}{where}.")
        else:
            said.append(f"The team's changes were committed already{where}.")
    said = said or ["The team changed no files, so nothing was committed."]
    return events.Committed(text=" ".join(said), branches=branches)


def _change(work: Work) -> tuple[Version, Version]:
    """What one of the plan's commands made is in no commit yet, so the team's version goes in whole."""
    return "" if work["generated"] else work["before"], work["after"]
