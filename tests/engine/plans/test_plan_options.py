"""The lead as builder, a task's tools, and the branch and message of the commit."""

import json

import pytest

from agent_team.engine import git
from agent_team.engine.plans import plan_file
from harness import REPOSITORY
from scenarios import FIX, PLAN, plan, task

TEAM = json.loads((REPOSITORY / "team.json").read_bytes())
LED = {**FIX, "agent": "lead"}


def read(given, project=None, **settings):
    whole, faults = plan_file.read(json.dumps(given).encode(), {**TEAM, **settings}, project)
    return whole, [str(fault) for fault in faults]


def test_options_are_stored_only_when_given():
    bare, _ = read(PLAN)
    asks = {**FIX, "agent": "Lead", "model": "inherit", "tools": ["mcp__db__query", "mcp__docs"]}
    full, _ = read(plan(branch="fix/add", commit_message="Fix add\n", tasks=[asks]))
    assert not {"branch", "commit_message", "tools"} & {*bare, *bare["tasks"][0]}
    assert (full["branch"], full["commit_message"]) == ("fix/add", "Fix add")
    assert full["tasks"] == [{**bare["tasks"][0], **asks, "agent": "lead"}]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (plan(tasks=[FIX, task("r", "reviewer", agent="lead")]), "it cannot be the reviewer"),
        (plan(tasks=[LED, task("b", owns=["b"], agent="lead")]), "only one task, and it has `fix`"),
        (plan(tasks=[LED], isolation="worktree"), "builds in worktrees"),
        (plan(tasks=[{**LED, "files": "*.py"}]), "in batches"),
        (plan(tasks=[{**FIX, "tools": ["WebFetch"]}]), "`mcp__server__tool`"),
    ],
)
def test_what_a_task_cannot_ask_for(given, expected):
    [fault] = read(given)[1]
    assert expected in fault


def test_a_team_can_forbid_the_lead_to_build():
    [fault] = read(plan(tasks=[LED]), lead_builds=False)[1]
    assert "`lead_builds` is false. Remove `agent`" in fault


def test_a_branch_is_new_and_valid_or_the_users_own(project):
    for name in ("heads/fix", "heads/fix-2", "heads/topic/a", "remotes/origin/theirs"):
        git.run(project.path, "update-ref", f"refs/{name}", "HEAD")
    expected = {
        git.run(project.path, "branch", "--show-current"): "",
        "topic/b": "",
        "fix": "`fix-3`. [branch-exists]",
        "fix/add": "`fix-add`. [branch-exists]",
        "topic": "`topic-2`. [branch-exists]",
        "theirs": "`theirs-2`. [branch-exists]",
        "feat: add it": "`feat-add-it`. [bad-branch]",
        "-f": "`f`. [bad-branch]",
        "HEAD": "`fix/add`. [bad-branch]",
    }
    said = {name: "".join(read(plan(branch=name), project.path)[1]) for name in expected}
    assert {name: " ".join(fault.split()[-2:]) for name, fault in said.items()} == expected
