"""Which verdicts stand, and who is sent after them."""

import pytest

from harness import FIXED, report
from scenarios import BLOCKING, FIX, MINOR, PLAN, gate, plan, task, verdict

DOCS = task("docs", owns=["README.md"])


def custom(*tasks, **more):
    return plan(pattern="custom", tasks=list(tasks), **more)


def test_a_second_reviewer_does_not_erase_the_first(table):
    table.start(custom(FIX, task("one", "reviewer", after=["fix"]), task("two", "reviewer", after=["one"])))
    table.build()
    table.review(verdict(BLOCKING))
    table.review(verdict())
    assert (table.spawn(), table.step["round"]) == (["fix"], 2)


def test_a_failed_verdict_that_a_later_builder_overtook_is_asked_for_again(table):
    table.start(custom(FIX, task("look", "reviewer", after=["fix"]), {**DOCS, "after": ["look"]}))
    table.build()
    table.review(verdict(BLOCKING))
    table.build({"README.md": "add\n"})
    table.review(verdict(BLOCKING))
    assert table.spawn() == ["fix"]
    table.finish("fix")
    table.review()
    assert table.where == "ask ship"


def test_an_evaluator_has_to_say_that_it_drops_a_finding_and_gate_b_lists_it(table):
    table.start(plan(review="split"))
    table.build()
    table.review(report(findings=[BLOCKING]))
    passed = [{"id": id, "pass": True, "evidence": "Seen."} for id in ("sum", "api")]
    assert "[missing-field]" in table.review(report(criteria=passed))
    table.finish("judge.evaluator", verdict())
    assert "Withdrawn: F1" in table.question


def test_waiving_a_review_does_not_hide_what_the_last_one_found(table):
    table.start()
    table.build()
    table.review(verdict(BLOCKING))
    table.build({"calc.py": FIXED + "# again\n"})
    table.review(report("No tools.", status="blocked"))
    table.ask("Waive")
    assert "add() gained a parameter." in gate(table.project)


def test_a_conflict_is_resolved_before_a_planned_reviewer_starts(table):
    builders = [task(name, owns=["calc.py"]) for name in "ab"]
    table.start(custom(*builders, task("look", "reviewer", after=["a", "b"]), isolation="worktree"))
    for name in table.spawn():
        (table.tree(name) / "calc.py").write_text(f"{FIXED}# {name}\n")
        table.finish(name)
    table.build()
    table.review(verdict(failed=["api"]))
    assert table.spawn() == ["join.integrator"]
    table.finish("join.integrator")
    table.review()
    assert (table.where, table.step["round"]) == ("ask ship", 2)


def test_a_planned_integrator_keeps_its_place_in_a_custom_graph(table):
    table.start(custom(FIX, DOCS, task("glue", "integrator"), task("look", "reviewer", after=["glue"])))
    table.project.write({"calc.py": FIXED})
    order = []
    while table.where == "spawn":
        order += (due := table.spawn())
        for name in due:
            table.finish(name, verdict())
    assert (order, table.where) == (["fix", "docs", "glue", "look"], "ask ship")


def test_a_lone_builder_that_was_waived_is_not_started_again_unasked(table):
    table.start()
    table.spawn()
    table.finish("fix", report("No access.", status="blocked"))
    table.ask("Waive")
    table.review(verdict(BLOCKING, failed=["sum"]))
    assert "the work of a task that you waived" in table.question
    table.ask("Waive")
    assert "! waived  add(2, 3) is 5" in table.question
    assert len(table.run.state.tasks["fix"].attempts) == 1


def test_the_users_note_at_the_cap_reaches_the_next_builder(table):
    capped = plan(max_rounds=1)
    table.start(capped)
    table.build()
    table.review(verdict(BLOCKING))
    table.ask("revise: use a keyword argument")
    table.write_plan(capped)
    table.ask("Approve")
    assert "The user asks: use a keyword argument" in table.run.next_brief("fix").read_text()


def test_a_changed_contract_is_reviewed_again(table):
    table.start()
    table.build()
    table.review()
    table.write_plan(plan(contract="add(a, b) -> int"))
    table.ask("Approve")
    assert table.spawn() == ["judge.reviewer"]


def test_the_last_builder_cannot_be_amended_away(table):
    table.start(custom(FIX))
    table.build()
    table.write_plan(custom(task("look", "scout")))
    assert "[no-builder-left]" in table.step["faults"][0]


def test_a_builder_does_not_inherit_the_work_of_a_scout_with_its_id(table):
    table.type("fix it")
    table.write_plan(plan(criteria=[], tasks=[task("fix", "scout")]))
    table.build({})
    table.write_plan(plan(tasks=[{**FIX, "id": "other"}]))
    table.write_plan(PLAN)
    table.ask("Approve")
    assert table.spawn() == ["fix"]


def test_a_document_given_as_a_message_is_there_for_its_reviewer_and_follows_a_revision(table):
    table.start(plan(pattern="research", criteria=[], tasks=[task("a", "scout"), task("b", "scout")]))
    for name in table.spawn():
        table.finish(name)
    for answer in ("It is blue.", "It is green."):
        table.review(report(answer))
        assert answer in table.run.document_file.read_text()
        table.review(report(findings=[]))
        table.ask("revise: look again")


@pytest.mark.parametrize(("quote", "accepted"), [("a", False), ("a file is simpler", True)])
def test_a_debater_quotes_a_claim_not_a_letter(table, quote, accepted):
    table.start(plan(pattern="debate", criteria=[], tasks=[task("a", "scout"), task("b", "scout")]))
    for name in table.spawn():
        table.finish(name, report("A file is simpler."))
    table.spawn()
    why = table.finish("rebut.a", report(challenges=[{"task": "b", "quote": quote}]))
    assert why is None if accepted else "too short" in why


def test_a_near_miss_of_a_verb_leaves_the_plan_standing(table):
    table.type("fix it")
    table.write_plan(PLAN)
    assert (
        "/agent-team approve ·" in table.type("approve the plan")["hookSpecificOutput"]["additionalContext"]
    )
    assert table.where == "ask plan"


def test_retry_says_when_it_grants_another_builders_file(table):
    table.start(custom(FIX, DOCS))
    table.spawn()
    table.finish("fix", report("I need it.", status="blocked", needs=["README.md"]))
    assert "Retry lets it write: README.md (which docs owns too)" in table.question


def test_waiving_a_voided_review_does_not_hide_the_last_finding(table):
    table.start()
    table.build()
    table.review(verdict(BLOCKING))
    table.build({"calc.py": FIXED + "# again\n"})
    for n in range(2):
        table.end_turn()
        [name] = table.spawn()
        table.edit(name, {"calc.py": FIXED + "#" * (n + 1) + "\n"})
        table.finish(name, verdict(BLOCKING))
    table.ask("Waive")
    assert table.where == "ask ship"
    assert "gained a parameter" in gate(table.project)


def test_waiving_a_review_does_not_hide_a_failed_criterion(table):
    table.start()
    table.build()
    table.review(verdict(failed=["api"]))
    table.build({"calc.py": FIXED + "# again\n"})
    table.review(report("No tools.", status="blocked"))
    table.ask("Waive")
    assert "I looked at api" in gate(table.project)


def test_an_evaluator_that_overrules_a_failed_criterion_is_shown(table):
    table.start(
        plan(
            pattern="custom",
            tasks=[FIX, task("r", "reviewer", after=["fix"]), task("e", "evaluator", after=["r"])],
        )
    )
    table.build()
    table.review(verdict(failed=["api"]))
    table.review(verdict())
    assert "set aside: api: I looked at api." in table.question


def test_a_minor_finding_in_the_same_file_does_not_hide_a_dropped_one(table):
    table.start(plan(review="split"))
    table.build()
    table.review(report(findings=[{"severity": "blocking", "file": "calc.py", "text": "It leaks."}]))
    table.review(verdict(MINOR))
    assert "It leaks" in table.question


def test_a_fresh_failure_goes_to_its_builder_though_an_earlier_review_passed(table):
    tasks = [
        FIX,
        task("one", "reviewer", after=["fix"]),
        task("docs", owns=["README.md"], after=["one"]),
        task("two", "reviewer", after=["docs"]),
    ]
    table.start(plan(pattern="custom", tasks=tasks, max_rounds=2))
    table.build()
    table.review()
    table.build({"README.md": "x\n"})
    table.review(verdict({**BLOCKING, "file": "README.md"}))
    assert table.spawn() == ["docs"]


def test_a_review_is_void_if_its_source_changed_however_that_was_spelt(table):
    table.start(plan(pattern="review", criteria=[], tasks=[task("look", "critic", sources=["./calc.py"])]))
    table.spawn()
    table.project.write({"calc.py": FIXED})
    table.finish("look", report(findings=[]))
    assert table.run.state.last("look").status == "void"
