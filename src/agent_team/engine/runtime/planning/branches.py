"""Whether the work should go on the user's branch or on a new one."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import text
from agent_team.engine.git import commits
from agent_team.engine.runtime import earlier_runs
from agent_team.engine.runtime.run import Run


def needs_a_branch(project: Path) -> bool:
    """Whether a commit should go on a new branch: the user is on the default one, or on none."""
    return commits.branch(project) in ("", commits.default_branch(project))


def other_work(run: Run) -> str:
    """The goal of an earlier run on this feature branch, unless this run follows it up."""
    if run.state.plan.follow_up or needs_a_branch(run.project):
        return ""
    last = earlier_runs.last_on_branch(run.project)
    return text.line(last.graph.plan["goal"], 80) if last else ""


def about_the_branch(run: Run) -> str:
    """What the lead needs to propose `branch` and `commit_message`, to spare it a command."""
    project, now = run.project, commits.branch(run.project)
    if not now:
        said = "The user is on no branch, so propose a new `branch`."
    elif now == commits.default_branch(project):
        said = f"The user is on `{text.line(now, 80)}` (the default branch), so propose a new `branch`."
    elif other := other_work(run):
        said = (
            f"The user is on `{text.line(now, 80)}`, which holds an earlier run's work ({other}). "
            "Propose a new `branch` unless this task belongs with it."
        )
    else:
        said = f"The user is on `{text.line(now, 80)}`, so leave `branch` out."
    subjects = git.probe(project, "log", "-4", "--no-merges", "--format=%s").splitlines()
    recent = " | ".join(text.line(subject, 60) for subject in subjects)
    return f"{said} Recent commit subjects: {recent}" if recent else said
