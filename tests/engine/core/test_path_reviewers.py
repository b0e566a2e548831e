"""A role with `paths` reviews each build that changes one of them."""

from pathlib import Path

import pytest

from agent_team.cli import main
from agent_team.engine.config.team import shipped
from agent_team.engine.core.graph import expand
from harness import FIXED, report
from scenarios import BLOCKING, FIX, SUM, gate, verdict
from table import QUICK, quick

AUDITOR = "by-path.auditor"
WIDE = {**FIX, "owns": ["calc.py", "db"]}
SQL = {"calc.py": FIXED, "db/1.sql": "drop table a;\n"}


@pytest.fixture
def table(table, monkeypatch):
    settings = "roles: {auditor: {description: Audits., paths: ['*.sql', '!seed.sql']}}"
    table.project.write({".claude/agent-team/team.yaml": settings})
    monkeypatch.chdir(table.project.path)
    assert main(["render"]) == 0
    table.project.commit("Add an auditor")
    return table


def test_it_works_beside_the_reviewer_and_its_finding_starts_a_round(table):
    table.start(quick(tasks=[WIDE]))
    assert [task.id for task in table.run.graph.expected_reviewers] == [AUDITOR]
    assert "auditor" in gate(table.project)
    table.build(SQL)
    assert table.spawn() == ["judge.reviewer", AUDITOR]
    table.finish("judge.reviewer", verdict())
    assert not table.finish(AUDITOR, report(findings=[{**BLOCKING, "file": "db/1.sql"}]))
    table.build({"db/1.sql": "select 1;\n"})
    assert table.spawn() == ["judge.reviewer", AUDITOR]


def test_it_stays_out_of_a_build_that_changes_none_of_its_files(table):
    table.start(quick(tasks=[WIDE]))
    table.build({"calc.py": FIXED, "db/seed.sql": "select 1;\n"})
    table.review()
    assert (table.where, table.run.state.last(AUDITOR)) == ("ask ship", None)


def test_it_joins_a_pattern_that_has_no_review(table):
    table.start(quick(pattern="custom", tasks=[WIDE], criteria=[{**SUM, "check": QUICK}]))
    table.build(SQL)
    assert "*.sql" in Path(table.step["calls"][0]["brief"]).read_text()
    assert table.spawn() == [AUDITOR]
    table.finish(AUDITOR, report(findings=[]))
    assert table.where == "ask ship"
    table.ask("")
    assert "auditor (for db/1.sql)" in " ".join(gate(table.project).split())


def test_it_is_not_expected_where_the_plan_owns_none_of_its_files(table):
    table.start(quick())
    assert table.run.graph.expected_reviewers == []
    assert "auditor" not in gate(table.project)


def test_a_role_that_reviews_already_is_not_added_again(table):
    table.start(quick())
    team = shipped()
    team["roles"]["reviewer"]["paths"] = ["*.py"]
    assert [task.id for task in expand(team, table.run.graph.plan).tasks.values() if task.reviews] == [
        "judge.reviewer"
    ]
