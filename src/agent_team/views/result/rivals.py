"""Which rival was kept and why, and how to get the others back."""

from __future__ import annotations

import shlex

from agent_team.engine.core import text
from agent_team.engine.core.state import State
from agent_team.engine.runtime.run import Run
from agent_team.views import layout
from agent_team.views.layout import MAIN, NOTHING, Item, Section


def outcome(state: State) -> Section:
    contest = state.evidence.contest
    if not contest.winner:
        return NOTHING
    rows = [(task, row) for task, entry in contest.entries.items() for row in entry["crossed"]]
    failing = [
        f"{task} failed {row['tests_of']}'s {text.some(row['failed'], 3)}."
        for task, row in rows
        if row["failed"]
    ]
    untried = [
        f"{row['tests_of']}'s tests could not be tried on {task}. {row['output']}"
        for task, row in rows
        if not (row["failed"] or row["private"])
    ]
    apart = failing + untried or (["No test told them apart."] if contest.entries else [])
    dropped = [
        f"{task} dropped out: {text.line(worker.note, 200) or 'it did not finish'}"
        for task in contest.losers
        if task not in contest.entries and (worker := state.last(task))
    ]
    won = f"{contest.winner} won." if contest.reason else f"{contest.winner} was kept."
    short = f"{won} {text.line(layout.first_sentence(contest.reason), 80)} {' '.join(apart + dropped)}"
    return Section("Rivals", [f"{won} {contest.reason}", *apart, *dropped], MAIN, short)


def way_back(run: Run) -> Section:
    """A command for each loser, which applies its work to files that do not have the winner's. It runs git."""
    items = []
    for task in run.state.evidence.contest.losers:
        for own in [w.worktree for w in run.state.progress(task).attempts if w.worktree.result][-1:]:
            for label in (label for label in own.result if own.result[label] != own.start[label]):
                top, store = run.workspace().repo(label)
                trees = f"{own.start[label][:12]} {own.result[label][:12]}"
                diff = f"git --git-dir={shlex.quote(str(store))} diff-tree -p --binary {trees}"
                items.append(Item(f"{task}:", code=[f"{diff} | git -C {shlex.quote(str(top))} apply"]))
    return Section("For another rival's work: end the run, `/agent-team undo`, and before `cleanup`", items)
