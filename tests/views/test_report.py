"""What the report says, as a page and as a pull request's description."""

import html
import re

import pytest

from agent_team.views import markdown
from agent_team.views.report import diff, template, timeline
from harness import FIXED
from scenarios import BLOCKING, MINOR, plan, task, verdict
from table import quick
from views.support import WIDER, as_if_cloned, finish, forge, two_rounds


def sections(cli):
    """The page's text, by section."""
    with open(cli("report", "--json").json["report"], encoding="utf-8") as file:
        parts = re.split(r'<section id="(\w+)">', file.read().partition("<main>")[2])
    texts = (" ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split()) for part in parts[::2])
    return dict(zip(["header", *parts[1::2]], texts))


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
    assert page["criteria"].endswith("proven proven")
    assert "failed judged" in page["criteria"]
    assert "F1 fixed calc.py:1" in page["findings"] and "F2 open calc.py" in page["findings"]
    assert "AssertionError: -1 != 5" in page["checks"]
    assert "- return a - b + return a + b" in page["diff"]
    assert "refused lead Bash git push" in page["refusals"]


def test_a_void_review_and_a_send_back_are_in_sight(table, cli):
    table.start(quick())
    assert table.build({"calc.py": "def add(a, b):\n    return 0\n"})
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    table.spawn()
    table.edit("judge.reviewer", {"calc.py": WIDER})
    table.finish("judge.reviewer", verdict(MINOR))
    assert "findings" not in sections(cli)
    refusals = sections(cli)["refusals"]
    assert "sent back fix" in refusals
    assert "calc.py changed during the review" in refusals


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
    assert "aborted" in sections(cli)["header"]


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


def test_a_pull_request_has_the_reason_and_what_is_true_now(table, cli, tmp_path):
    two_rounds(table, plan=quick(commit_message="Fix add\n\nInvoices came out too low."))
    table.project.write({".github/PULL_REQUEST_TEMPLATE.md": "## Summary\n\n## Checklist\n\n- [ ] Docs\n"})
    table.ask("Approve")
    said = cli("report", "--markdown").out
    assert said.startswith("## Summary\n\nadd() returns the sum\n\nInvoices came out too low.\n")
    assert said.endswith("## Checklist\n\n- [ ] Docs\n")
    assert "- [x] add(2, 3) is 5\n  **Proven.**" in said and "**Judged.**" in said
    assert MINOR["text"] in said and BLOCKING["text"] not in said
    assert str(tmp_path) not in said and "token" not in said
    cli("report", "--markdown", "--out", str(tmp_path / "pr.md"))
    assert (tmp_path / "pr.md").read_text() == said


@pytest.mark.parametrize(
    ("given", "filled"),
    [
        ("", "## Why|WHY|## What changed|WHAT|## How it was checked|HOW"),
        (
            "<!--\n# Tests\n-->",
            "## Why|WHY|## What changed|WHAT|## How it was checked|HOW|<!--\n# Tests\n-->",
        ),
        (
            "# Description\n<!-- Say it. -->\n# Type of change\n- [ ] Fix\n# How has this been tested?",
            "# Description\n<!-- Say it. -->|WHY|WHAT|# Type of change\n- [ ] Fix|# How has this been tested?|HOW",
        ),
        (
            "### Description\n### Motivation",
            "### Description|WHAT|### How it was checked|HOW|### Motivation|WHY",
        ),
    ],
)
def test_a_template_keeps_all_of_its_own_and_gets_each_part_once(given, filled):
    parts = {"why": "WHY", "what": "WHAT", "risks": "", "checked": "HOW"}
    assert template.fill(given, parts).strip().split("\n\n") == filled.split("|")


def test_a_template_that_is_a_link_is_not_read(project, tmp_path):
    (tmp_path / "private").write_text("private words")
    (project / "pull_request_template.md").symlink_to(tmp_path / "private")
    assert template.find(project.path) == ""


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("<img src=x> [a](b) `c` *d*", r"\<img src=x\> \[a\](b) `c` \*d\*"),
        ("http://x`<b>` `a|b` `c", r"http://x\`\<b\>\` \`a\|b\` \`c"),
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
        "evidence_collected",
        evidence={**table.run.state.evidence.latest, "diff": str(tmp_path / "private")},
        subject="",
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
