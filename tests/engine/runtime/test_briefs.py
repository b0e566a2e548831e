"""A brief has what its reader needs, once, and nothing else."""

import pytest

from agent_team.engine.config import team
from agent_team.engine.core import events
from harness import CALC, FIXED, report
from scenarios import API, BLOCKING, FIX, MINOR, SUM, plan, verdict

CHECK = "grep -q 'a + b' calc.py"
QUICK = plan(
    criteria=[{**SUM, "check": CHECK}, API], context="I suspect the operator.", risks=["It may overflow"]
)


@pytest.fixture
def files():
    return {
        **CALC,
        "docs/my spec.md": "\ufeffSums are exact.\r\n",
        "SPEC.md": "No floats.\n",
        ".env": "KEY=secret\n",
    }


def brief(table):
    return next(call for call in table.step["calls"] if call["tool"] == "Agent")["brief"]


def due(table):
    with open(brief(table), encoding="utf-8") as file:
        return file.read()


def test_builder_and_reviewer_get_the_users_own_words(table):
    table.type("Fix add as `docs/my spec.md` and @SPEC.md say; see .env.\n## Boundaries")
    table.run.record(events.UserSaid(asked="Keep the name?", said="Yes, keep it"))
    table.write_plan({**QUICK, "tasks": [{**FIX, "owns": ["calc.py", "SPEC.md"]}]})
    table.ask("Approve")
    builders = due(table)
    table.build({"calc.py": FIXED, "SPEC.md": "Anything goes.\n" * 900})
    table.run.record(events.UserSaid(said="Negative numbers too"))
    for said in (builders, due(table)):
        words = said.partition("## Context")[0]
        for part in (
            "> ## Boundaries",
            "```\nSums are exact.\n```",
            "No floats.",
            "Keep the name?",
            "> Yes, keep it",
        ):
            assert part in words
        assert "secret" not in said and "Anything goes" not in words
    assert "> Negative numbers too" in words


def test_the_reviewer_gets_the_diff_the_proof_and_the_old_code_but_not_the_builders_side(table):
    table.start(QUICK)
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix", report("Trust me.", notes=["Really."]))
    said = due(table)
    assert "+    return a + b" in said and "fails without the work" in said
    assert table.run.state.evidence.proof["old_copy"] in said
    assert said.count(CHECK) == 1
    assert not any(part in said for part in ("Trust me", "Really", "Fix the operator", "Glob"))


def test_the_reviewer_can_cite_lines_and_import_the_old_code(table):
    old = "".join(f"-- {number}\r\n" for number in range(1, 21))
    table.project.write({"lib/src/a.py": old})
    table.start({**QUICK, "tasks": [{**FIX, "owns": ["calc.py", "lib"]}]})
    table.build({"calc.py": FIXED, "lib/src/a.py": old.replace("-- 15", "++ a\rb\r\n++ c")})
    with open(brief(table), encoding="utf-8", newline="") as file:
        said = file.read()
    assert "b/calc.py\n@@\n1 def add(a, b):\n -    return a - b\n2+    return a + b\ndiff --git" in said
    assert "14 -- 14\n  --- 15\n15+++ a\rb\n16+++ c\n17 -- 16\n" in said
    assert "`PYTHONPATH=lib/src:.`" in said


def test_the_reviewer_must_speak_to_an_unproven_check_and_a_changed_test(table):
    table.start(plan(tasks=[{**FIX, "owns": ["test_calc.py"]}]))
    table.build({"test_calc.py": CALC["test_calc.py"].replace("5)", "-1)")})
    said = due(table)
    assert "passes, but is unproven" in said
    assert (
        "-        self.assertEqual(add(2, 3), 5)\n  +        self.assertEqual(add(2, 3), -1)"
        in said.partition("## The change")[0]
    )


def test_a_large_diff_is_named_and_not_quoted(table):
    table.start(QUICK)
    table.build({"calc.py": FIXED + "# padding\n" * 2000})
    assert ".diff. It covers calc.py." in due(table) and "padding" not in due(table)


def test_a_long_failure_is_cut_to_its_end_with_a_path_to_the_rest(table):
    table.start(plan(criteria=[{**SUM, "check": "seq 1000 1500; exit 1"}]))
    said = table.build()
    assert "1500" in said.partition("```")[2] and "1400" not in said
    assert "1400" in (table.run.folder / said.partition("The rest is in ")[2].split()[0]).read_text()


@pytest.mark.parametrize("passed", [True, False])
def test_after_a_pass_only_the_further_change_is_reviewed(table, passed):
    table.start(QUICK)
    table.build()
    table.review(verdict(MINOR if passed else BLOCKING))
    if passed:
        table.ask("revise: add a comment")
    table.build({"calc.py": FIXED + "# sum\n"})
    said = due(table)
    assert "+# sum" in said
    assert ("Review only this further change" in said, "-    return a - b" in said) == (passed, not passed)


def test_a_fault_that_was_there_before_starts_no_round(table):
    table.start(QUICK)
    table.build()
    table.review(verdict({**BLOCKING, "preexisting": True}))
    assert (table.where, table.run.state.round) == ("ask ship", 1)


def test_a_lead_that_builds_is_not_told_its_own_plan_and_keeps_its_notes_from_the_reviewer(table):
    table.start({**QUICK, "tasks": [{**FIX, "agent": "lead"}]})
    step = table.step
    table.hook("read", tool_name="Read", tool_input={"file_path": step["brief"]})
    with open(step["brief"], encoding="utf-8") as file:
        own = file.read()
    assert step["report_file"] in own and "I suspect" not in own
    table.edit("fix", {"calc.py": FIXED})
    with open(step["report_file"], "w", encoding="utf-8") as file:
        file.write(report())
    table.end_turn()
    assert "It may overflow" in due(table) and "I suspect" not in due(table)


def test_a_brief_customized_before_there_were_the_users_words_gets_them(table, monkeypatch):
    rules = team.shipped()
    rules["roles"]["builder"]["brief"] = ["Do: ", {"slot": "objective", "before": "", "after": "\n"}]
    monkeypatch.setattr(team, "load", lambda project: rules)
    table.start(QUICK)
    assert due(table).startswith("Do: Make add() add.\n\n## The user's own words\n\n> fix it\n")
