import json
from pathlib import Path

import pytest

from agent_team.engine import reports
from agent_team.engine.core.graph import expand
from agent_team.engine.plans import plan_file
from harness import REPOSITORY
from scenarios import SUM, plan

TEAM = json.loads((REPOSITORY / "team.json").read_bytes())
MET = {"id": "sum", "pass": True, "evidence": "1 test, OK"}
FLAW = {"severity": "blocking", "text": "add() drops the sign.", "file": "calc.py", "line": 1}
DONE = {"status": "done", "summary": "Judged."}
CLEAN = {**DONE, "criteria": [MET], "findings": []}
FLAWED = {**CLEAN, "findings": [FLAW]}
TEXT = json.dumps(FLAWED, indent=1)


def fenced(report):
    return f"```json\n{json.dumps(report)}\n```"


def read(given, role="reviewer"):
    review = "split" if role == "critic" else "single"
    whole, _ = plan_file.read(json.dumps(plan(criteria=[SUM], review=review)).encode(), TEAM, None)
    graph = expand(TEAM, whole)
    task = next(task for task in graph.tasks.values() if task.role_name == role)
    message = given if isinstance(given, str) else fenced(given)
    report, faults = reports.read(message, task, graph, Path("/app"), {}, False)
    assert not report or reports.last_block(message)
    return report or " ".join(fault.code for fault in faults)


@pytest.mark.parametrize(
    "given",
    [
        *({**DONE, "criteria": [MET], key: [FLAW]} for key in ("issues", "Findings")),
        {**CLEAN, "issues": [FLAW]},
        {**CLEAN, "findings": FLAW},
        {**CLEAN, "bugs": [{"level": "blocking", "message": FLAW["text"], "location": "/app/calc.py:1"}]},
        *({**CLEAN, "findings": [{**FLAW, "severity": word}]} for word in ("major", "high", "Blocking")),
        {**CLEAN, "findings": [{**FLAW, "line": "1-2", "file": ".\\calc.py"}]},
        {**FLAWED, "criteria": [{**MET, "pass": "true", "id": "Sum"}]},
        *({**FLAWED, "status": word} for word in ("Done", "completed")),
        f"```\n{TEXT}\n```",
        f"~~~JSON\r\n{TEXT}\r\n~~~\r\nThat is all.",
        f"````jsonc\n// my report\n{TEXT[:-2]}, // no more\n}}\n````",
        f"\ufeff{TEXT}",
        f"I judged it.\n\n{TEXT}",
        f"```json\n{TEXT}",
        f"The server says:\n{fenced({'status': 'ok'})}\n{fenced([1])}\n{fenced(FLAWED)}",
        f'It prints\n{{"a": ...\n{fenced(FLAWED)}',
        f"```js\n{{ 'it\"s': 1\n```\n{fenced(FLAWED)}",
        f'```json\n{{"cut": "off\n```\n{fenced(FLAWED)}',
    ],
    ids=lambda _: "",
)
def test_a_blocking_finding_counts_under_any_name_that_the_schema_has(given):
    assert read(given) == FLAWED


@pytest.mark.parametrize(
    "prose",
    [
        "Then I found a counterexample:",
        "It fails, for example on -1:",
        "For instance:",
        "Negative numbers, e.g. -1, break it.",
        "An example of a report:",
        "examples/demo.py fails too.",
        "See https://example.com/spec",
        "Ignore the next block.",
        "No, wait.",
        "Dann fand ich ein Gegenbeispiel:",
        "",
    ],
)
def test_no_prose_decides_which_block_is_the_report(prose):
    assert read(f"{fenced(CLEAN)}\n{prose}\n{fenced(FLAWED)}") == FLAWED
    assert read(f"{prose}\n{fenced(FLAWED)}\n{prose}\n{fenced(CLEAN)}") == "earlier-block"


@pytest.mark.parametrize(
    "earlier",
    [
        fenced({"findings": [FLAW]}),
        fenced({"issues": ["It drops the sign."]}),
        fenced(FLAW),
        fenced({**CLEAN, "earlier": [{"id": "F1", "status": "open"}]}),
        fenced([FLAW]),
        fenced({**CLEAN, "findings": [{**FLAW, "severity": "minor"}]}),
        fenced({**CLEAN, "criteria": [{**MET, "pass": False}]}),
        fenced({**DONE, "status": "blocked"}),
        f"```json\n{TEXT[:-2]}\n```",
        TEXT,
    ],
    ids=lambda _: "",
)
def test_an_earlier_block_that_holds_more_against_the_work_is_sent_back(earlier):
    assert read(f"{earlier}\n{fenced(CLEAN)}") == "earlier-block"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({**CLEAN, "findings": [{**FLAW, "severity": "medium"}]}, "unknown-value"),
        ({**CLEAN, "findings": [{**FLAW, "severity": "mayor"}]}, "unknown-value"),
        ({**CLEAN, "findings": [{**FLAW, "severity": "minor", "priority": "high"}]}, "given-twice"),
        ({**CLEAN, "findings": [{**FLAW, "severity": "minor", "blocking": True}]}, "unknown-field"),
        ({**CLEAN, "findings": {"blocking": [FLAW]}}, "missing-field"),
        ({**CLEAN, "issues": ["It drops the sign."]}, "wrong-type"),
        ({**CLEAN, "notes": [FLAW]}, "wrong-type"),
        ({**CLEAN, "criteria": [{**MET, "issue": "It drops the sign."}]}, "unknown-field"),
        ({**CLEAN, "criteria": [{**MET, "findings": [FLAW]}]}, "unknown-field"),
        ({**CLEAN, "blocking_issues": [FLAW]}, "unknown-field"),
        ({**CLEAN, "verdict": "abgelehnt"}, "unknown-field"),
        ({**CLEAN, "approved": False}, "unknown-field"),
        ({**CLEAN, "criteria": [{**MET, "pass": "partly"}]}, "wrong-type"),
        ({**CLEAN, "status": "failed"}, "unknown-value"),
        (f"{fenced(CLEAN)}\n{fenced(FLAW)}", "missing-field"),
        (fenced(FLAWED).replace("}]}", '}], "findings": []}'), "bad-json"),
        (f"{fenced(CLEAN)}\n```json\n{TEXT[:-9]}\n```", "bad-json"),
        (f"```json\n{json.dumps(CLEAN)}\n{json.dumps(FLAW)}\n```", "bad-json"),
        ("All is well.", "no-report"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_not_certain_is_sent_back(given, expected):
    assert expected in str(read(given))


def test_other_names_and_empty_fields_cost_no_turn():
    mild = read({**CLEAN, "findings": [{**FLAW, "severity": "non-blocking", "preexisting": "true"}]})
    assert mild["findings"] == [{**FLAW, "severity": "minor", "preexisting": True}]
    assert read({**CLEAN, "findings": None, "errors": [], "extra": None}) == CLEAN
    assert read({**DONE, "findings": None}, "critic") == {**DONE, "findings": []}


def test_more_text_in_a_finding_is_kept_in_it():
    report = read({**CLEAN, "findings": [{**FLAW, "title": "Sign", "fix": "Use abs()."}]})
    assert report["findings"] == [{**FLAW, "text": "add() drops the sign. (title: Sign, fix: Use abs().)"}]


def test_quoted_code_stays_as_it_is():
    quote = "```json\n{}\n```\nhttp://x, ] True \\d"
    message = fenced({**DONE, "summary": quote}).replace("\\nhttp", "\nhttp").replace("\\\\d", "\\d")
    assert read(message, "builder")["summary"] == quote


def test_a_role_without_a_say_leaves_notes():
    given = {
        **DONE,
        "notes": "Slow.",
        "findings": [FLAW],
        "not_mine": "/app/a.log, b.log",
        "commitMessage": "Fix",
    }
    note = f"findings: {json.dumps([FLAW])}"
    assert read(given, "builder") == {
        **DONE,
        "notes": ["Slow.", note],
        "not_mine": ["a.log", "b.log"],
        "commit_message": "Fix",
    }
    assert read({**CLEAN, "not_mine": ["calc.py"]})["notes"] == ['not_mine: ["calc.py"]']


def test_a_blocked_report_is_never_refused_and_loses_nothing():
    given = {
        "status": "Blocked",
        "needs": ["/app/a.py", {"key": "API"}],
        "not_mine": "log",
        "issues": "No disk.",
    }
    assert read(given) == {
        "status": "blocked",
        "summary": "No reason was given.",
        "needs": ["a.py"],
        "not_mine": ["log"],
        "notes": ["issues: No disk.", '{"key": "API"}'],
    }


def test_a_report_for_people_has_the_prose_around_it_and_its_notes():
    message = f"Before.\n````\n{json.dumps({**DONE, 'notes': ['Slow.']})}\n````\nAfter."
    assert reports.readable(message, read(message, "builder")) == "Judged.\n\nBefore.\n\nAfter.\n\n- Slow."
