"""Every view of a real run's result, as its readers get it. The reports are model-written."""

import ast
import json
import re

import pytest

from agent_team.views import gate_text
from harness import FIXED, REPOSITORY, report
from scenarios import BLOCKING, FIX, gate, plan, task, verdict
from table import quick
from views.samples import FAULTS, SAMPLES
from views.support import WIDER, play

REWORK, REVIEW = SAMPLES["rework"], SAMPLES["review"]


def one_screen(table):
    """The question, with its lines joined."""
    run, lines = table.run, table.question.splitlines()
    described = sum(map(bool, gate_text.choices(run, run.step().gate, table.question).values()))
    assert len(lines) + described <= 17 and max(map(len, lines)) <= 74
    return " ".join(table.question.split())


def block(message):
    return json.loads(message.rpartition("```json")[2].strip("`\n"))


def summary(reply):
    return reply["hookSpecificOutput"]["additionalContext"].partition("summary, whole:\n")[2]


@pytest.mark.parametrize(("files", "planned"), [(s.before, s.plan) for s in SAMPLES.values()], ids=SAMPLES)
def test_gate_a_has_the_goal_the_criteria_and_the_risks_on_one_screen(table, files, planned):
    table.project.write({"changed.txt": "to review"})
    table.type("fix it")
    notice = table.write_plan(planned)["systemMessage"]
    screen, risks = one_screen(table), planned.get("risks", [])
    assert planned["goal"] in screen and all(risk in screen for risk in risks[:1])
    assert all(
        words[:30] in screen for words in [*risks[:2], *(item["text"] for item in planned["criteria"])]
    )
    commands = [item["check"] for item in planned["criteria"] if "check" in item]
    assert all(command in notice for command in commands)
    assert (f"{len(commands)} commands will run" in screen) == bool(commands)


@pytest.mark.parametrize("files", [REWORK.before])
def test_every_view_of_two_rounds_says_what_is_true_now_in_the_same_words(table, cli):
    play(table, REWORK)
    table.end_turn()
    (_, first_built, first_review), (_, built, review) = REWORK.rounds
    fixed, still_open = block(first_review)["findings"], block(review)["findings"]
    screen, whole, status = one_screen(table), gate(table.project), cli("status", "--json").json
    assert status["verdict"] in table.question.splitlines()[0] and "2 serious older" in status["verdict"]
    assert all(re.search(f"{row['label']} {row['text'][:19]}", screen) for row in status["criteria"])
    assert all(found["text"][:40] in screen for found in [fixed[0], *still_open[:2]])
    assert [(row["id"], row["fixed"]) for row in status["findings"]] == [
        (f"F{n}", n < 3) for n in range(1, 9)
    ]
    assert screen.count("test_options.py") == 1 and len(re.findall(r"\+ \(None, \d+, None\)", whole)) == 12

    closing = summary(table.ask("Approve"))
    assert closing.startswith(status["verdict"]) and all(f["text"][:40] in closing for f in still_open)
    pull_request, progress = cli("report", "--markdown").out, (table.run.folder / "progress.md").read_text()
    assert len(pull_request) <= 3000 and all(found["text"][:40] in pull_request for found in still_open[:3])
    assert not any(found["text"][:40] in pull_request for found in fixed)
    for said in (whole, closing, pull_request, progress):
        assert said.count(block(built)["summary"]) == 1 and block(first_built)["summary"] not in said
        assert said.count(block(built)["notes"][0]) <= 1 and "reviewer" in said

    # The proven criterion's check passed before the work, since its test was not written yet.
    proven, _, judged = status["criteria"]
    assert table.run.state.evidence.baseline[REWORK.plan["criteria"][0]["check"]]["status"] == "pass"
    with open(cli("report", "--json").json["report"], encoding="utf-8") as page:
        for said in (whole, progress, page.read(), cli("status").out):
            assert proven["evidence"] in said and said.count("It passed before") <= 3
    assert "passed before" not in proven["evidence"] and "100 single-option" in judged["evidence"]


@pytest.mark.parametrize("files", [REVIEW.before])
def test_a_review_leads_with_its_verdict_and_findings(table, files):
    table.project.write(dict.fromkeys(files, "changed\n"))
    play(table, REVIEW)
    table.end_turn()
    screen = one_screen(table)
    assert "not ready" in table.question.splitlines()[0] and "Approve" not in screen
    reply = table.ask("Approve")
    assert "approved" not in json.dumps(reply) and "not ready" in summary(reply).splitlines()[0]
    assert all(text[:45] in screen and text in summary(reply) for _, _, text in FAULTS)


def test_thirty_criteria_and_findings_are_counted_where_they_do_not_fit(table):
    criteria = [{"id": f"c{n}", "text": f"Rule {n} holds. " * 9} for n in range(30)]
    old = [{"severity": "blocking", "preexisting": True, "text": f"Fault {n} bites. " * 9} for n in range(30)]
    table.start(quick(criteria=criteria))
    assert not table.build()
    assert not table.review(verdict(*old, ids=[item["id"] for item in criteria]))
    screen = one_screen(table)
    left_out = [int(number) for number in re.findall(r"and (\d+) more", screen)]
    assert left_out == [30 - screen.count("~ judged"), 31 - screen.count("! F")] and max(left_out) < 28


def test_a_fault_that_was_there_before_is_on_the_screen_with_the_way_to_have_it_mended(table):
    table.start(quick())
    table.build()
    table.review(verdict({**BLOCKING, "preexisting": True}))
    assert BLOCKING["text"] in one_screen(table)
    table.ask(re.search("answer `(.*?)`", table.question)[1])
    assert table.spawn() == ["fix"] and BLOCKING["text"] in table.run.brief_file("fix", 2).read_text()


def test_a_criterion_keeps_its_evidence_when_a_later_review_says_unchanged(table):
    table.start(quick())
    table.build({"calc.py": WIDER})
    table.review()
    table.ask("revise: drop the third parameter")
    table.build()
    table.review(
        report(criteria=[{"id": id, "pass": True, "evidence": "unchanged"} for id in ("sum", "api")])
    )
    table.end_turn()
    assert "Reviewer: I looked at api." in gate(table.project)


def test_lines_that_came_after_the_review_are_shown(table):
    table.start(quick())
    table.build()
    table.review()
    table.project.write({"calc.py": FIXED + "LIMIT = 3\n"})
    table.type("approve")
    table.end_turn()
    assert "after the review" in one_screen(table) and "+LIMIT = 3" in gate(table.project)


def test_a_refused_commit_is_said_first_in_gits_words(table):
    hook = table.project / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho 'calc.py: line too long'; exit 1\n")
    hook.chmod(0o755)
    table.start(quick())
    table.build()
    table.review()
    table.ask("Approve and commit")
    assert "refused" in table.question.splitlines()[0] and "calc.py: line too long" in one_screen(table)


def test_the_lead_is_told_nothing_untrue_or_unsafe_about_its_own_task(table):
    table.type("fix it")
    table.write_plan(quick(tasks=[{**FIX, "agent": "lead"}]))
    told = table.ask("Approve")["hookSpecificOutput"]["additionalContext"]
    assert "same reply" not in told.partition("When done")[2] and "after your last edit" in told
    assert not re.search("same reply|passed before", table.run.brief_file("fix", 1).read_text())


def test_every_role_that_ran_is_named(table, cli):
    table.start(
        plan(pattern="custom", tasks=[task("fix", owns=["calc.py"]), task("look", "critic", after=["fix"])])
    )
    table.build()
    table.review(report(findings=[]))
    assert all("reviewed by critic" in said for said in (table.question, cli("report", "--markdown").out))


def test_only_the_model_reads_the_evidence_and_the_findings():
    def reads(file):
        nodes = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Attribute)]
        pattern = r"state\.(evidence|findings)$|^verdicts\.(?!outcome)"
        return any(re.search(pattern, ast.unparse(node)) for node in nodes)

    files = (REPOSITORY / "src/agent_team/views").rglob("*.py")
    assert {file.parent.name for file in files if reads(file)} == {"result"}
