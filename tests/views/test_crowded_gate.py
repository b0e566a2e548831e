"""A plan that is too large for one screen still shows something of each part."""

import pytest

from scenarios import FIX, plan


@pytest.mark.parametrize("entrypoint", ["cli", "sdk-py"])
def test_gate_a_keeps_its_single_lines_and_its_first_criteria(table, monkeypatch, entrypoint):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    criteria = [{"id": f"c{n}", "text": f"Case {n} works", "check": f"pytest -k case_{n}"} for n in range(8)]
    table.type("fix it")
    table.write_plan(plan(criteria=criteria, tasks=[{**FIX, "rivals": 2}], risks=["One", "Two", "Three"]))
    question = table.question
    assert len(question.splitlines()) <= 17
    assert [
        part for part in ("reviewer", "calc.py", "confined", "Case 0", "One") if part not in question
    ] == []
