"""When a worktree cannot be had, or is why a check fails, the user is told."""

import pytest

from harness import BROKEN, CALC, FIXED
from scenarios import API, SUM, TESTS, gate
from table import QUICK, quick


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


@pytest.mark.parametrize(
    ("check", "work", "is_the_cause"),
    [
        ("cd $CLAUDE_PROJECT_DIR && " + TESTS, FIXED, True),  # as a server that was started there would
        (f"cat local.cfg && {QUICK}", FIXED, True),
        (TESTS, BROKEN.replace("-", "*"), False),
        (QUICK, BROKEN.replace("-", "*"), False),
    ],
)
def test_a_check_that_stays_red_is_put_down_to_the_worktree_where_that_is_so(
    table, project, check, work, is_the_cause
):
    project.write({"local.cfg": ""})
    table.start(quick(isolation="worktree", criteria=[{**SUM, "check": check}, API]))
    table.build({"calc.py": work})
    while table.finish("fix"):
        pass
    table.end_turn()
    assert table.where == "ask escalation"
    assert ("worktree" in table.question, "worktree" in gate(project)) == (is_the_cause, is_the_cause)
