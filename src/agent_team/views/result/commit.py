"""The commit: where it would go, what stands in its way, and what became of it."""

from __future__ import annotations

from agent_team.engine.core import shipping, text
from agent_team.engine.core.state import State
from agent_team.engine.git import commits
from agent_team.engine.runtime.run import Run
from agent_team.views.layout import ALARM, MAIN, Item, Section


def destination(run: Run) -> str:
    """The branch that "Approve and commit" would commit on. It runs git."""
    space = run.workspace()
    here, chosen = commits.branch(space.home(space.labels[0])), shipping.branch(run.state)
    return f"{chosen} (new)" if chosen not in ("", here) else here or "a detached HEAD"


def in_a_line(run: Run) -> str:
    return f"On {destination(run)}, not pushed: {shipping.message(run.state).splitlines()[0]}"


def whole_message(state: State) -> str:
    """For a pull request. Each step of a pipeline has a message of its own, which tells only of that step."""
    plan = state.plan.approved
    return plan.get("commit_message", plan["goal"]) if plan and state.steps else shipping.message(state)


def steps(state: State) -> Section:
    items = [
        Item(step.message.splitlines()[0], "committed" if step.is_committed else "approved")
        for step in state.steps
    ]
    due = sum(not step.is_committed for step in state.steps)
    counts = {"committed": len(items) - due, "to be committed with this one": due}
    return Section("Earlier steps", items, MAIN, ", ".join(f"{n} {how}" for how, n in counts.items() if n))


def obstacles(state: State) -> list[Section]:
    """Why the last try failed, and why no commit is offered."""
    latest, failure, found = state.evidence.latest, state.shipping.failure, []
    if failure:
        heading = f"Git refused the commit{_where(state, failure['repository'])}"
        rewritten = text.some(failure["rewritten"])
        said = f"A git hook changed {rewritten}, and that is checked now." if rewritten else "It said:"
        words = Item(said, code=text.ending(failure["output"], 30).splitlines())
        last_words = text.line(text.ending(failure["output"], 3))
        found.append(Section(heading, [words], ALARM, f"{heading}. {said} {last_words}"))
    why = [f"{state.tree.heads.under_way} is in progress."] if state.tree.heads.under_way else []
    if latest and latest["tangled"]:
        files = text.some(latest["tangled"])
        why.append(
            f"your own lines are mixed with the team's in {files}. Answer `include: <path>` to commit both."
        )
    return [
        *found,
        Section("No commit is offered", why, ALARM, f"No commit is offered: {' Also, '.join(why)}"),
    ]


def outcome(state: State) -> str:
    """Empty unless the user asked for a commit, and the run has ended."""
    places: dict[str, list[str]] = {}
    for commit in state.shipping.commits:
        place = (f" on {commit['branch']}" if commit["branch"] else "") + _where(state, commit["repository"])
        places.setdefault(place, []).append(f"{text.count(commit['files'], 'file')} as {commit['id'][:7]}")
    said = [f"Committed {', '.join(made)}{place}." for place, made in places.items()]
    if any(commit["index_is_behind"] for commit in state.shipping.commits):
        said.append("Git's index was locked: `git restore --staged` on these files updates it.")
    was_empty = state.shipping.tries and state.outcome == "approved" and not state.shipping.failure
    return " ".join(said) or ("There was nothing left to commit." if was_empty else "")


def _where(state: State, label: str) -> str:
    return "" if label == next(iter(state.tree.base)) else f" in {label}"
