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
    return report or " ".join(faults)


@pytest.mark.parametrize(
    "given",
    [
        *({**DONE, "criteria": [MET], key: [FLAW]} for key in ("issues", "finding", "Findings", "remarks")),
        {**CLEAN, "issues": [FLAW]},
        {**CLEAN, "finding": FLAW},
        {
            **CLEAN,
            "findings": {"blocking": [{key: FLAW[key] for key in ("text", "file", "line")}], "minor": []},
        },
        {**CLEAN, "blocking_issues": [{"description": FLAW["text"], "location": "/app/calc.py:1"}]},
        {**CLEAN, "criteria": [{**MET, "findings": [FLAW]}]},
        {**CLEAN, "criteria": [{**MET, "see": FLAW}]},
        {**CLEAN, "notes": [FLAW]},
        *({**CLEAN, "findings": [{**FLAW, "severity": word}]} for word in ("major", "high", "Blocking")),
        {**CLEAN, "findings": [{**FLAW, "line": "1", "file": ".\\calc.py"}]},
        {**FLAWED, "criteria": [{**MET, "pass": "true", "id": "Sum"}]},
        {**FLAWED, "criteria": {"sum": {"status": "PASS", "evidence": MET["evidence"]}}},
        *({**FLAWED, "status": word} for word in ("Done", "completed")),
        {"report": FLAWED},
        fenced(FLAWED).replace("}]}", '}], "findings": []}'),
        f"```\n{TEXT}\n```",
        f"~~~JSON\r\n{TEXT}\r\n~~~\r\nThat is all.",
        f"````jsonc\n// my report\n{TEXT[:-2]}, // no more\n}}\n````",
        f"\ufeff{TEXT}",
        f"I judged it.\n\n{TEXT.replace('true', 'True')}",
        f"```json\n{TEXT}",
        f"{fenced(FLAWED)}\nThe server says:\n{fenced({'status': 'ok'})}\n{fenced([1])}",
        f"{fenced(FLAWED)}\nAn example of a clean report:\n{fenced(CLEAN)}",
        f"It fails, for example on -1:\n{fenced(FLAWED)}\n{fenced({'a': -1})}",
        f"{fenced(CLEAN)}\nNo, wait.\n{fenced(FLAWED)}",
        f"```js\n{{ 'it\"s': 1\n```\n{fenced(FLAWED)}",
    ],
    ids=lambda _: "",
)
def test_a_blocking_finding_counts_however_it_is_written(given):
    assert {"notes": [], **read(given)} == {"notes": [], **FLAWED}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({**CLEAN, "findings": [{**FLAW, "severity": "medium"}]}, "Use one of: blocking, minor."),
        ({**CLEAN, "findings": [{**FLAW, "severity": "mayor"}]}, "Use one of: blocking, minor."),
        ({**CLEAN, "findings": [{**FLAW, "severity": "minor", "priority": "high"}]}, "says otherwise"),
        ({**CLEAN, "findings": [{**FLAW, "severity": "minor", "blocking": True}]}, "may hold a flaw"),
        ({**CLEAN, "findings": {"blocking": [{**FLAW, "severity": "minor"}]}}, "says otherwise"),
        ({**CLEAN, "issues": ["It drops the sign."]}, "`severity` is missing"),
        ({**CLEAN, "criteria": [{**MET, "issue": "It drops the sign."}]}, "`severity` is missing"),
        ({**CLEAN, "criteria": [{**MET, "severity": "blocking", "text": "Wrong."}]}, "may hold a flaw"),
        ({**CLEAN, "criteria": [{**MET, "caveats": ["It drops the sign."]}]}, "may hold a flaw"),
        (
            {**CLEAN, "remarks": ["It drops the sign."]},
            "remarks: There is no such field, and it may hold a flaw.",
        ),
        ({**CLEAN, "verdict": "changes_requested"}, "may hold a flaw"),
        ({**CLEAN, "remark": "One blocking fault: it drops the sign."}, "may hold a flaw"),
        ({**CLEAN, "approved": False}, "may hold a flaw"),
        ({**CLEAN, "criteria": [{**MET, "pass": "partly"}]}, "Give true or false."),
        ({**CLEAN, "status": "failed"}, "Use one of: done, blocked."),
        (f"{fenced(FLAWED)}\n{fenced(CLEAN)}", "Another `json` block"),
        (f"{fenced({'findings': [FLAW]})}\n{fenced(CLEAN)}", "Another `json` block"),
        (f"{fenced(CLEAN)}\n```json\n{TEXT[:-9]}\n```", "not valid JSON"),
        (f"```json\n{json.dumps(CLEAN)}\n{json.dumps(FLAW)}\n```", "not valid JSON"),
        ('All is well.\n```\n{"status": "ok"}\n```', "does not end with a fenced"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_not_certain_is_sent_back(given, expected):
    assert expected in str(read(given))


def test_mild_words_and_empty_fields_cost_no_turn():
    mild = read({**CLEAN, "findings": [{**FLAW, "severity": "non-blocking", "preexisting": "true"}]})
    assert mild["findings"] == [{**FLAW, "severity": "minor", "preexisting": True}]
    assert read({**CLEAN, "findings": None, "issues": "None", "errors": [], "extra": None}) == CLEAN
    assert read({**DONE, "findings": None}, "critic") == {**DONE, "findings": []}


def test_what_has_no_field_is_kept_in_words():
    finding = {**FLAW, "line": "1-2", "fix": "Use abs()."}
    report = read(
        {**CLEAN, "findings": [finding], "confidence": "high", "read": ["calc.py"], "verdict": "fail"}
    )
    assert report["findings"] == [{**FLAW, "text": "add() drops the sign. (line: 1-2, fix: Use abs().)"}]
    assert report["notes"] == ["confidence: high", "read: calc.py", "verdict: fail"]


def test_quoted_code_stays_as_it_is():
    quote = "```json\n{}\n```\nhttp://x, ] True \\d"
    message = fenced({**DONE, "summary": quote}).replace("\\n", "\n").replace("\\\\d", "\\d")
    assert read(message, "builder")["summary"] == quote


def test_a_role_without_a_say_leaves_notes():
    given = {
        **DONE,
        "notes": "Slow.",
        "findings": [FLAW],
        "not_mine": "/app/a.log, b.log",
        "commitMessage": "Fix",
    }
    note = "findings: severity: blocking, text: add() drops the sign., file: calc.py, line: 1"
    assert read(given, "builder") == {
        **DONE,
        "notes": ["Slow.", note],
        "not_mine": ["a.log", "b.log"],
        "commit_message": "Fix",
    }
    assert read({**CLEAN, "not_mine": ["calc.py"]})["notes"] == ["not_mine: calc.py"]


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
        "notes": ["issues: No disk.", "key: API"],
    }


def test_a_report_for_people_has_the_prose_around_it_and_its_notes():
    message = f"Before.\n````\n{json.dumps({**DONE, 'notes': ['Slow.']})}\n````\nAfter."
    assert reports.readable(message, read(message, "builder")) == "Judged.\n\nBefore.\n\nAfter.\n\n- Slow."
