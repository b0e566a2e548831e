"""What the report says, as a page and as a pull request's description."""

import html
import re

import pytest

from agent_team.views import markdown
from agent_team.views.report import diff, findings, story, timeline
from harness import FIXED, report
from scenarios import BLOCKING, MINOR, plan, task, verdict
from table import quick
from views.support import WIDER, as_if_cloned, finish, forge, two_rounds


def sections(cli):
    """The page's text, by section."""
    with open(cli("report", "--json").json["report"], encoding="utf-8") as file:
        parts = re.split(r'<section id="(\w+)">', file.read().partition("<main>")[2])
    texts = (" ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split()) for part in parts[::2])
    return dict(zip(["header", *parts[1::2]], texts))


def fates(table):
    return [fate.label for fate in findings.fates(table.run, story.tell(table.run))]


def test_two_rounds_are_told_in_full(table, cli):
    two_rounds(table, plan=plan())
    table.guard("lead", "Bash", command="git push")
    page = sections(cli)
    assert "Waiting for your answer on the result (gate B)." in page["header"]
    assert re.findall(r"\S+-\d", page["timeline"]) == [
        "fix-1",
        "judge.reviewer-1",
        "fix-2",
        "judge.reviewer-2",
    ]
    assert page["criteria"].endswith("fail pass pass proven")
    assert "— fail pass judged" in page["criteria"]
    assert "cleared add() gained a parameter. From reviewer, round 1. Sent to fix" in page["findings"]
    assert "AssertionError: -1 != 5" in page["checks"]
    assert "- return a - b + return a + b" in page["diff"]
    assert "refused lead Bash git push" in page["refusals"]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (BLOCKING, ["raised again", "in rework"]),
        ({**BLOCKING, "line": 2, "text": "Other words."}, ["superseded", "in rework"]),
        (MINOR, ["cleared", "left"]),
    ],
)
def test_a_finding_is_called_cleared_only_when_nothing_like_it_comes_back(table, second, expected):
    two_rounds(table, verdict(second))
    assert fates(table) == expected


def test_a_finding_at_the_cap_is_open_until_it_is_waived(table, cli):
    table.start(quick(max_rounds=1))
    table.build()
    table.review(verdict(BLOCKING))
    assert fates(table) == ["open"]
    table.ask("Waive")
    assert fates(table) == ["waived"]
    assert "waived Still open after round 1" in sections(cli)["refusals"]


def test_an_evaluator_confirms_or_drops_a_critics_findings(table):
    table.start(quick(review="split"))
    table.build()
    table.review(report(findings=[MINOR, {**BLOCKING, "file": "test_calc.py"}]))
    table.review(verdict(MINOR))
    assert fates(table) == ["confirmed", "dropped", "left"]


def test_a_void_review_and_a_send_back_are_in_sight(table, cli):
    table.start(quick())
    assert table.build({"calc.py": "def add(a, b):\n    return 0\n"})
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    table.spawn()
    table.edit("judge.reviewer", {"calc.py": WIDER})
    table.finish("judge.reviewer", verdict(MINOR))
    assert fates(table) == ["void"]
    refusals = sections(cli)["refusals"]
    assert "sent back fix" in refusals
    assert "calc.py changed during the review" in refusals


def test_proof_of_earlier_work_is_not_told_as_the_present(table, cli):
    table.start(quick())
    table.build({"calc.py": WIDER})
    table.review(verdict(BLOCKING))
    for said in (sections(cli)["criteria"], cli("report", "--markdown").out):
        assert "Out of date. Its last result: failed before, passed" in said
        assert "It failed before the work" not in said


def test_a_run_that_writes_a_document_shows_it(table, cli):
    table.start(plan(pattern="research", criteria=[], tasks=[task("a", "scout"), task("b", "scout")]))
    for name in table.spawn():
        table.finish(name)
    table.spawn()
    table.run.document_file.write_text("The answer is <b>42</b>.")
    table.finish("merge.synthesizer")
    assert sections(cli)["document"] == "Document The answer is <b>42</b>."


def test_every_early_stage_has_a_report(table, cli):
    table.type("fix it")
    assert "Waiting for the lead: planning" in sections(cli)["header"]
    table.write_plan(plan())
    assert "gate A" in sections(cli)["header"]
    assert "still open, and not approved" in cli("report", "--markdown").out
    table.type("abort")
    assert "Aborted" in sections(cli)["header"]


def test_a_night_at_a_gate_leaves_room_for_the_work():
    work = [timeline.Bar(10, 70, "", ""), timeline.Bar(30_000, 30_060, "", "")]
    scale = timeline.Scale(0, 30_070, work)
    assert scale.is_shortened
    assert all(scale.place(bar.end) - scale.place(bar.start) > 35 for bar in work)
    assert (scale.place(0), scale.place(30_070)) == (0, 100)


def test_a_huge_diff_is_cut_and_says_so():
    patch = "diff --git a/a b.txt b/a b.txt\n@@ -0,0 +1 @@\n" + "+line\n" * 20_000
    [shown] = diff.render(patch, "diffs/x.diff")
    assert "<code>a b.txt</code>" in shown
    assert shown.count('class="added"') < diff.MOST_LINES
    assert "14,001 more lines in diffs/x.diff" in shown


def test_markdown_is_a_pull_requests_description(table, cli, tmp_path):
    two_rounds(table)
    table.ask("Approve")
    said = cli("report", "--markdown").out
    assert said.startswith("# add() returns the sum\n\n- round 1: Done.\n") and "Fix the operator" not in said
    assert "- `calc.py` (+1 -1)" in said
    assert "- [x] add(2, 3) is 5\n  **Proven.** It failed before the work" in said
    assert "unchanged\n  **Judged, with no check.** Reviewer: I looked at api." in said
    assert "- **minor, left:** calc.py: add() has no docstring." in said
    assert str(tmp_path) not in said
    cli("report", "--markdown", "--out", str(tmp_path / "pr.md"))
    assert (tmp_path / "pr.md").read_text() == said


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("<img src=x> [a](b) `c` *d*", r"\<img src=x\> \[a\](b) \`c\` \*d\*"),
        ("one\n# two | three", r"one \# two \| three"),
        ("Fixes #12, thanks @maria", "Fixes `#12`, thanks `@maria`"),
        ("test_calc.py in 1.5 s, _not_ a@b.c", r"test_calc.py in 1.5 s, \_not\_ a@b.c"),
        ("1. first", r"1\. first"),
        ("- &lt; \x1b[2J", r"\- \&lt; \\x1b\[2J"),
    ],
)
def test_text_stays_text_in_markdown(given, written):
    assert markdown.plain(given) == written


def test_a_cloned_ledger_cannot_pull_a_file_into_the_page(table, cli, tmp_path):
    finish(table)
    (tmp_path / "private").write_text("diff --git a/x b/x\n@@ private words @@\n")
    forge(
        table,
        "joined",
        evidence={**table.run.state.evidence.latest, "diff": str(tmp_path / "private")},
        moved=[],
    )
    table.run.document_file.symlink_to(tmp_path / "private")
    as_if_cloned(table)
    page = sections(cli)
    assert "nothing in it is verified" in page["header"]
    assert "private words" not in str(page)


def test_a_place_that_cannot_be_written_is_named(table, cli, project):
    table.type("fix it")
    assert "is a folder" in cli("report", "--out", ".").err
    assert "cannot be written" in cli("report", "--out", "calc.py/page.html").err
    assert "agent-team runs` lists them" in cli("report", "nope").err
    assert project.git("status", "--porcelain") == ""
