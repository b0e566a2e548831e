"""When a worktree cannot be had, or is why a check fails, the user is told."""

import pytest

from harness import CALC
from table import quick


@pytest.fixture
def files():
    return {**CALC, ".gitignore": "local.cfg\n"}


def test_gate_a_says_so_if_a_filter_fails_in_worktrees(table, project):
    project.write({".gitattributes": "calc.py filter=vault\n"})
    project.commit("Add a filter")
    for side in ("clean", "smudge"):
        project.git("config", f"filter.vault.{side}", "test -d .git && cat")
    project.git("config", "filter.vault.required", "true")
    table.type("fix it")
    table.write_plan(quick(isolation="worktree"))
    assert [said for said in table.run.state.plan.warnings if "vault" in said]
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_the_engine_makes_the_worktree_once_the_client_has_failed_to(table):
    table.start(quick(isolation="worktree"))
    call = {"tool_name": "Agent", "tool_input": table.step["calls"][0]["input"], "tool_use_id": "first"}
    assert call["tool_input"]["isolation"] == "worktree"
    table.hook("before-call", **call)
    table.hook("call-failed", **call, error="Failed to resolve base branch")
    assert "isolation" not in table.step["calls"][0]["input"]
    assert table.build() is None
    assert table.tree("fix") != table.project.path
