"""What the lead passes on when the run has ended: a few lines, and the way to a pull request."""

from __future__ import annotations

import shlex

from agent_team.engine import git
from agent_team.engine.core import text
from agent_team.engine.core.state import Commit
from agent_team.engine.git import commits
from agent_team.engine.runtime.run import Run
from agent_team.resources import command
from agent_team.views import cost, layout, replies, result_text
from agent_team.views.layout import ALARM, MAIN, Section
from agent_team.views.result import RunResult, commit

MOST_CHARACTERS = 4000


def render(run: Run) -> str:
    state = run.state
    used = f"{text.count(cost.agents(state), 'agent')}, {state.cost.tokens:,} tokens without cache reads"
    sections = [
        *(_approved(RunResult(run)) if state.outcome == "approved" else _not_approved(run)),
        Section("Used", [used]),
    ]
    said = layout.within(MOST_CHARACTERS, sections, None, "in /agent-team report").replace("\n\n", "\n")
    # A pipeline makes several commits on a branch, and the first knows where that branch began.
    firsts = {
        (one["repository"], one["branch"]): one for one in reversed(state.shipping.commits) if one["branch"]
    }
    commands = [_commands(run, first) for first in reversed(firsts.values())]
    if not commands:  # a detached HEAD has nothing to push
        return said
    verb = "update" if any("| gh pr edit" in create for _, create in commands) else "open"
    heading = f"To push and {verb} the pull request:" if any(create for _, create in commands) else "To push:"
    return "\n".join([said, heading, *(f"  {line}" for pair in commands for line in pair if line)])


def _approved(result: RunResult) -> list[Section]:
    """The verdict comes first. The summary is complete, so that the lead has no reason to add its own."""
    where = result.committed or "Nothing is committed; the changes are in the working tree."
    return [
        Section("", [result.verdict], ALARM),
        result_text.summary(result),
        *result_text.review(result),
        result.rivals.in_brief(rows=0),
        Section(
            "Still open" if result.builds else "Findings", result_text.still_open(result, result.builds), MAIN
        ),
        Section("Document", [result.document], ALARM),
        Section("Replies", [replies.pointer(result.run)], ALARM),
        Section("Git", [where] if result.builds else [], ALARM),
    ]


def _not_approved(run: Run) -> list[Section]:
    wrote = any(map(run.state.writes, run.state.workers()))
    said = "They stay as the team left them; `/agent-team undo` takes that back."
    return [Section("Files", [said])] if wrote else []


def _commands(run: Run, first: Commit) -> tuple[str, str]:
    """The commands that push one repository and open its pull request, from the project's folder."""
    space = run.workspace()
    label, branch, base = first["repository"], first["branch"], first["began_on"]
    top = space.home(label)
    remotes = git.probe(top, "remote").split()
    chosen = (git.probe(top, "config", key) for key in ("remote.pushDefault", f"branch.{base}.remote"))
    remote = next((name for name in (*chosen, "origin", *remotes) if name in remotes), "origin")
    push = shlex.join(["git", "push", "-u", remote, branch])
    title = text.line(commit.whole_message(run.state).partition("\n")[0])
    has_base = base not in ("", branch) and git.commit_id(top, f"refs/remotes/{remote}/{base}")
    create = shlex.join(["gh", "pr", "create", *(["--base", base] if has_base else []), "--title", title])
    if follows := run.state.plan.follow_up:
        read = follows["pull_request"] if label == space.labels[0] else None
        if read or git.commit_id(top, f"refs/remotes/{remote}/{branch}"):
            create = shlex.join(["gh", "pr", "edit", *([read["url"]] if read else [])])
    create += " --body-file -"
    if label != space.labels[0]:
        push, create = (f"(cd {shlex.quote(f'./{label}')} && {step})" for step in (push, create))
    if branch == commits.default_branch(top):  # which cannot be the head of a pull request
        return push, ""
    return push, f"{command()} report {shlex.quote(run.id)} --markdown | {create}"
