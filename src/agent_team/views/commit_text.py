"""What is said of the commit: what stands in its way, and what became of it."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.state import State


def result(state: State) -> str:
    """Empty unless the user asked for a commit."""
    said = []
    for commit in state.shipping.commits:
        on = f" on {commit['branch']}" if commit["branch"] else ""
        made = f"{text.count(commit['files'], 'file')} as {commit['id'][:7]}{on}"
        said.append(f"Committed {made}{_where(state, commit['repository'])}.")
        if commit["index_is_behind"]:
            said.append("Git's index was locked: `git restore --staged` on these files updates it.")
    if failure := state.shipping.failure:
        rewritten = f"A git hook changed {text.some(failure['rewritten'])}. " if failure["rewritten"] else ""
        said.append(
            f"Nothing was committed{_where(state, failure['repository'])}. {rewritten}{failure['output']}"
        )
    elif state.shipping.tries and state.outcome == "approved" and not said:
        said.append("There was nothing left to commit.")
    return " ".join(said).strip()


def warnings(state: State) -> list[str]:
    """Why the commit may not work in a fresh clone, or cannot be made now. The worst comes first."""
    latest, under_way = state.evidence.latest, state.tree.heads.under_way
    if not latest:
        return []
    about_files = {
        "The checks pass only with {}, which the commit leaves out. `include: <path>` adds a file.": latest[
            "needs"
        ],
        "No commit is offered: your uncommitted lines cannot be told from the team's in {}. "
        "`include: <path>` commits both.": latest["tangled"],
        "{} could not be tried without your other uncommitted files.": latest["not_tried_alone"],
    }
    said = [words.format(text.some(names)) for words, names in about_files.items() if names]
    said += [f"No commit is offered while {under_way} is in progress."] if under_way else []
    return [result(state), *said] if state.shipping.failure and not state.outcome else said


def _where(state: State, label: str) -> str:
    return "" if label == next(iter(state.tree.base)) else f" in {label}"
