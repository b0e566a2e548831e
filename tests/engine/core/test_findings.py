"""A finding's life: raised, reproduced by the engine, and fixed or withdrawn."""

import pytest

from agent_team.engine.core import events, verdicts
from agent_team.engine.runtime.evidence import reproducing
from harness import FIXED, report
from scenarios import API, BLOCKING, MINOR, plan, task, verdict
from table import quick

BUGGY = FIXED + "# bug\n"
NO_BUG = "! grep -n bug calc.py"  # passes on the old code and on FIXED
REGRESSION = {**BLOCKING, "repro": NO_BUG}
OLD_FAULT = {**BLOCKING, "repro": "grep -q docs calc.py"}


def facts(table):
    return [(found.id, found.reproduction, found.status) for found in table.run.state.findings.values()]


def due_brief(table, name):
    return table.run.next_brief(name).read_text()


def review_report(*findings, **fields):
    criteria = [{"id": id, "pass": True, "evidence": "Seen."} for id in ("sum", "api")]
    return report(criteria=criteria, findings=list(findings), **fields)


@pytest.fixture
def built(table):
    table.start(quick())
    table.build({"calc.py": BUGGY}, report("Adds.", notes=["It may overflow."]))
    return table


def test_a_regression_goes_to_the_builder_until_its_command_passes(built):
    built.review(verdict({**REGRESSION, "preexisting": True}, MINOR))
    assert facts(built) == [("F1", "regression", "open"), ("F2", "untried", "open")]
    for part in (NO_BUG, "3:# bug", MINOR["text"], "Adds.", "It may overflow."):
        assert part in due_brief(built, "fix")

    assert "F1" in built.build({"calc.py": BUGGY + "\n"})
    assert built.finish("fix") and built.finish("fix") is None
    assert built.step["round"] == 3 and len(built.run.state.progress("judge.reviewer").attempts) == 1

    assert built.build() is None
    built.review()
    assert (built.where, facts(built)) == (
        "ask ship",
        [("F1", "regression", "fixed"), ("F2", "untried", "open")],
    )

    built.type("revise: go on")
    assert "F1" in built.build({"calc.py": BUGGY})


def test_a_command_that_passes_is_questioned_once_and_starts_no_round(built):
    said = verdict({**BLOCKING, "repro": "true"})
    assert BLOCKING["text"] in built.review(said)
    assert built.review(said, "judge.reviewer") is None
    assert (built.where, facts(built)) == ("ask ship", [("F1", "not reproduced", "open")])


@pytest.mark.parametrize(
    ("said", "status"), [(None, "fixed"), pytest.param("open", "open", marks=pytest.mark.thorough)]
)
def test_a_command_that_cannot_run_counts_as_the_reviewers_word(built, said, status):
    built.review(verdict({**BLOCKING, "repro": "no-such-program"}))
    assert built.build() is None
    built.review(review_report(earlier=[{"id": "F1", "status": said}] if said else []))
    assert facts(built) == [("F1", "untried", status)]
    assert built.where == ("spawn" if said else "ask ship")


@pytest.mark.parametrize("is_withdrawn", [True, pytest.param(False, marks=pytest.mark.thorough)])
def test_a_disputed_finding_goes_to_a_reviewer_whose_silence_does_not_close_it(built, is_withdrawn):
    built.review(verdict(REGRESSION))
    assert built.build({}, report(disputed=[{"id": "F1", "reason": "It is a comment."}])) is None
    assert "It is a comment." in due_brief(built, "judge.reviewer")
    built.review(review_report(earlier=[{"id": "F1", "status": "withdrawn" if is_withdrawn else "fixed"}]))
    assert facts(built) == [("F1", "regression", "withdrawn" if is_withdrawn else "open")]
    assert built.where == ("ask ship" if is_withdrawn else "spawn")


def test_the_user_has_an_old_fault_mended_by_naming_it(built):
    built.review(verdict({**OLD_FAULT, "preexisting": True}))
    assert (built.where, facts(built)) == ("ask ship", [("F1", "reproduced", "open")])
    built.type("revise: f1")
    assert "F1" in built.build()
    built.edit("fix", {"calc.py": FIXED + "# docs\n"})
    assert built.finish("fix") is None
    assert facts(built) == [("F1", "reproduced", "fixed")]


@pytest.mark.thorough
def test_a_script_in_the_scratch_folder_and_absolute_paths_run_in_the_copy(built):
    folder = reproducing.scratch_folder(built.run)
    assert str(folder) in due_brief(built, "judge.reviewer")
    (folder / "sweep.sh").write_text(f"touch ran; {NO_BUG}")
    built.review(verdict({**BLOCKING, "repro": f"cd '{built.project.path}' && sh {folder}/sweep.sh"}))
    assert facts(built) == [("F1", "regression", "open")] and not (built.project / "ran").exists()
    built.build()
    assert "sweep.sh" in due_brief(built, "judge.reviewer")


def test_the_engine_raises_a_finding_of_its_own(built):
    finding = {"severity": "blocking", "text": "A rival's test fails.", "repro": NO_BUG, "file": "calc.py"}
    built.run.record(events.FindingRaised(finding=finding))
    built.end_turn()
    built.review()
    assert (facts(built), built.spawn()) == ([("F1", "regression", "open")], ["fix"])


def test_a_waiver_names_its_findings(table):
    table.start(quick(max_rounds=1))
    table.build({"calc.py": BUGGY})
    table.review(verdict(REGRESSION, MINOR))
    table.ask("Waive")
    [waiver] = table.run.state.user.waivers
    assert (table.where, waiver.topic, waiver.findings) == ("ask ship", "rounds", ["F1"])


@pytest.mark.parametrize(
    ("answer", "granted"),
    [("retry: Change it", ["test_calc.py"]), pytest.param("revise: Keep it", [], marks=pytest.mark.thorough)],
)
def test_a_builders_question_is_answered_without_a_new_plan(table, answer, granted):
    table.start(quick())
    table.build({}, report(status="blocked", question="May I change the old test?", needs=["test_calc.py"]))
    assert "May I change the old test?" in table.question
    table.end_turn()
    table.type(answer)
    assert table.run.state.progress("fix").granted == granted
    table.build()
    brief = due_brief(table, "judge.reviewer")
    assert "May I change the old test?" in brief and brief.count(answer.partition(": ")[2]) == 1


@pytest.mark.thorough
def test_a_later_review_keeps_the_evidence_of_an_untouched_criterion(built):
    built.review()
    built.type("revise: drop the comment")
    built.build()
    assert "I looked at api." in due_brief(built, "judge.reviewer")
    built.review(
        report(criteria=[{"id": id, "pass": True, "evidence": "unchanged"} for id in ("sum", "api")])
    )
    assert verdicts.judgement(built.run.state, built.run.graph, API)["evidence"] == "I looked at api."


def reviewing(table, *tasks, criteria=()):
    table.project.write({"calc.py": BUGGY})
    table.start(plan(pattern="review", criteria=list(criteria), tasks=list(tasks)))
    return table.spawn()


def test_a_lone_reviewer_gets_the_base_and_is_the_only_agent(table):
    assert reviewing(table, task("look", "reviewer"), criteria=[API]) == ["look"]
    base = table.run.state.review_folders.base_copy
    assert base in table.run.brief_file("look", 1).read_text()
    table.finish("look", verdict(REGRESSION, {**BLOCKING, "text": "It is slow."}, ids=["api"]))
    with open(f"{base}/calc.py", encoding="utf-8") as file:
        assert "a - b" in file.read()
    assert (table.where, facts(table)) == (
        "ask ship",
        [("F1", "regression", "open"), ("F2", "untried", "open")],
    )
    assert NO_BUG in table.run.document_file.read_text()


@pytest.mark.parametrize(("repro", "due"), [(NO_BUG, []), ("", ["weigh.evaluator"])])
def test_two_readers_raise_one_finding_and_an_evaluator_weighs_only_what_cannot_run(table, repro, due):
    for name in reviewing(table, task("a", "critic"), task("b", "critic")):
        table.finish(
            name,
            report(findings=[{**BLOCKING, "text": f"Says {name}.", "repro": repro and f"{repro} # {name}"}]),
        )
    [finding] = table.run.state.findings.values()
    assert (finding.raised_by, finding.also, table.spawn()) == (["a", "b"], ["Says b."], due)
    if due:
        table.finish(due[0], report(findings=[]))
    assert facts(table) == [("F1", "untried", "withdrawn") if due else ("F1", "regression", "open")]


@pytest.mark.parametrize(("pattern", "role"), [("debate", "scout"), ("review", "critic")])
@pytest.mark.parametrize("criteria", [[], [API]])
def test_a_judge_is_added_just_where_a_criterion_needs_one(table, pattern, role, criteria):
    table.type("decide")
    table.write_plan(plan(pattern=pattern, criteria=criteria, tasks=[task("a", role), task("b", role)]))
    judges = [one for one in table.run.tasks.values() if one.role["judges"] and not one.on_demand]
    assert len(judges) == len(criteria)
