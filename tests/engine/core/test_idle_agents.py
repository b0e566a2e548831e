"""No agent is started for a job that is empty."""

import pytest

from harness import FIXED, report
from scenarios import API, BLOCKING, FIX, SUM, plan, task, verdict

DOCS = task("docs", owns=["README"])


def sliced(table, *more, files=None):
    table.start(
        plan(
            pattern="slices", criteria=[{**SUM, "check": "grep -q + calc.py"}, API], tasks=[FIX, DOCS, *more]
        )
    )
    table.spawn()
    table.edit("fix", {"calc.py": FIXED} if files is None else files)
    table.finish("fix")
    table.finish("docs")


def test_slices_that_fit_together_need_no_integrator(table):
    sliced(table)
    assert table.spawn() == ["judge.reviewer"]


def test_a_red_check_after_the_join_starts_one_within_the_round(table):
    sliced(table, files={})
    assert table.spawn() == ["join.integrator"]
    assert "failed with exit 1" in table.run.brief_file("join.integrator", 1).read_text()
    table.edit("join.integrator", {"calc.py": FIXED})
    table.finish("join.integrator")
    table.review()
    assert (table.where, table.run.state.round) == ("ask ship", 1)


@pytest.mark.parametrize(("file", "due"), [("calc.py", "fix"), (None, "join.integrator")])
def test_a_finding_goes_to_its_owner_or_else_to_an_integrator(table, file, due):
    sliced(table)
    table.review(verdict({**BLOCKING, "file": file}))
    assert table.spawn() == [due]


def test_a_plan_can_ask_for_one(table):
    sliced(table, task("glue", "integrator"))
    assert table.spawn() == ["glue"]


@pytest.mark.parametrize(("scouts", "due"), [("a", "verify.reviewer"), ("ab", "merge.synthesizer")])
def test_a_synthesizer_starts_only_with_something_to_merge(table, scouts, due):
    table.start(plan(pattern="research", criteria=[], tasks=[task(name, "scout") for name in scouts]))
    for name in table.spawn():
        table.finish(name, "It is in calc.py.\n" + report("Found it."))
    assert table.spawn() == [due]
    if scouts == "a":
        table.finish(due, report(findings=[]))
        assert "It is in calc.py." in table.run.document_file.read_text()
