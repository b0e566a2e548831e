import json
import random

import jsonschema
import pytest

from agent_team.engine.config import team
from agent_team.engine.parsing import normalize, schema
from agent_team.engine.plans import plan_file as plans
from agent_team.engine.reports import report_form
from harness import REPOSITORY
from scenarios import API, FIX, PLAN, SUM, plan, task

TEAM = json.loads((REPOSITORY / "team.json").read_bytes())


def faults(given, project=None):
    data = given if isinstance(given, bytes) else json.dumps(given).encode()
    return [f"{fault.place} {fault.code}" for fault in plans.read(data, TEAM, project)[1]]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (b'{"goal": "x",\ntasks}', "line 2 bad-json"),
        (b'Plan:\n```json\n{"goal": "x",\ntasks}\n```', "line 4 bad-json"),
        (plan(criteria=[{**SUM, "command": "true"}]), "criteria[0].check given-twice"),
        (plan(criteria=[{**SUM, "timeout": "1.500"}]), "criteria[0].timeout wrong-type"),
        (plan(tasks=[{**FIX, "file": "calc.py"}]), "tasks[0].file unknown-field"),
        (plan(tasks=[{**FIX, "check": ["pytest", "-q"]}]), "tasks[0].check wrong-type"),
        (plan(tasks=[{**FIX, "owns": ["calc.py, ../b.py"]}]), "tasks[0].owns outside-project"),
        (plan(tasks=[FIX, task("b", owns=["{calc,b}.py"])]), "tasks[0].owns shared-path"),
        (b'{"goal": "x", "goal": "y"}', "top level bad-json"),
        (b"[" * 100_000, "top level bad-json"),
        (b" " * 1_000_001, "top level too-large"),
        ([], "top level wrong-type"),
        ({"goal": "x"}, "top level missing-field"),
        (plan(pattern="biuld"), "pattern unknown-pattern"),
        (plan(criteria=[{**SUM, "check": "a || b"}]), "criteria[0].check unclear-check"),
        (plan(tasks=[{**FIX, "check": "rm -r out; pytest"}]), "tasks[0].check unclear-check"),
        (plan(criteria=[]), "criteria no-criteria"),
        (plan(criteria=[SUM, SUM]), "criteria[0].id repeated-id"),
        (plan(max_rounds=True), "max_rounds wrong-type"),
        (plan(tasks=[{**FIX, "id": "../x"}]), "tasks[0].id wrong-form"),
        (plan(tasks=[{**FIX, "owns": ["a/../../b"]}]), "tasks[0].owns outside-project"),
        (plan(tasks=[{**FIX, "owns": [".git/hooks"]}]), "tasks[0].owns protected"),
        (plan(tasks=[FIX, task("b")]), "tasks[1].owns no-owns"),
        (plan(tasks=[FIX, task("b", owns=["*.py"])]), "tasks[0].owns shared-path"),
        (plan(tasks=[{**FIX, "after": ["b"]}, task("b", owns=["b"], after=["fix"])]), "tasks cycle"),
        (plan(tasks=[FIX, task("c", "critic")]), "tasks[1].role misplaced-role"),
        (plan(tasks=[FIX, task("s", "scout", after=["fix"])]), "tasks[1].after later-stage"),
        (plan(tasks=[task("r", "reviewer")]), "tasks too-few-tasks"),
        (plan(pattern="debate", tasks=[task("s", "scout")]), "tasks too-few-tasks"),
        (plan(pattern="review", tasks=[FIX]), "tasks[0].role misplaced-role"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_once_with_its_place(given, expected):
    assert faults(given) == [expected]


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        (plan(pattern="biuld"), "`build`"),
        (plan(criteria=[{**SUM, "check": "a || b"}]), "`if a; then :; else b; fi`"),
        (plan(criteria=[{**SUM, "check": "rm -r out; pytest"}]), "`rm -f -r out`"),
    ],
)
def test_a_fault_shows_what_to_write(given, fix):
    [fault] = plans.read(json.dumps(given).encode(), TEAM, None)[1]
    assert fix in fault.fix


def test_schema_and_rule_faults_come_in_one_pass():
    given = plan(
        goal=" ",
        tier="team",
        tasks=[{**FIX, "model": "gpt", "timeout": 1}, task("b", after=["x"], owns=["b"])],
    )
    places = [fault.split()[0] for fault in faults(given)]
    assert sorted(places) == ["goal", "tasks[0].model", "tasks[0].timeout", "tasks[1].after", "tier"]


def test_a_plan_as_people_save_it_reads_the_same(project):
    loose = plan(tasks=[{**FIX, "role": "Builder", "owns": [f"{project.path}/./calc.py"], "check": None}])
    saved = b"\xef\xbb\xbf" + json.dumps(loose, indent=1).replace("\n", "\r\n").encode()
    assert plans.read(saved, TEAM, project.path) == plans.read(json.dumps(PLAN).encode(), TEAM, project.path)


TEXT = json.dumps(PLAN, indent=1)
PAIR = plan(tasks=[{**FIX, "id": "1"}, task("b", owns=["b"], after=["1"])], repositories=["../a", "../b"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (f"```json\n{TEXT}\n```\n", PLAN),
        (f"# Plan\n\n```\n{TEXT}\n```\nThe output is:\n```json\n{{}}\n```", PLAN),
        (f"// the plan\n{TEXT[:-2]}, /* no more */\n}}", PLAN),
        ({"$schema": "plan.schema.json", "version": "1", **PLAN}, PLAN),
        ({key.title(): value for key, value in PLAN.items()}, PLAN),
        (plan(tier="Subagents", review="Single", maxRounds="3", branch="", setup=None), PLAN),
        (
            plan(tasks={**FIX, "owns": "calc.py", "role": "agent-team:builder", "model": "", "tools": []}),
            PLAN,
        ),
        (
            plan(tasks=[{**FIX, "id": 1}, task("b", owns="b", depends_on=1)], repositories="../a, ../b"),
            PAIR,
        ),
        ({**PAIR, "tasks": [PAIR["tasks"][0], task("b", owns="b", after="1")]}, PAIR),
        (
            plan(criteria=[{**SUM, "timeout": "60", "regression": "true"}], approach=["One.", "Two."]),
            plan(criteria=[{**SUM, "timeout": 60, "regression": True}], approach="One.\nTwo."),
        ),
        (
            plan(criteria=["It adds.", {"text": "It adds!"}]),
            plan(criteria=[{"id": "it-adds", "text": "It adds."}, {"id": "it-adds-2", "text": "It adds!"}]),
        ),
        (plan(tasks=[{**FIX, "tools": "mcp__db__*"}]), plan(tasks=[{**FIX, "tools": ["mcp__db"]}])),
    ],
    ids=lambda _: "",
)
def test_a_plan_is_read_as_it_was_meant(typed, meant):
    whole, found = plans.read((typed if isinstance(typed, str) else json.dumps(typed)).encode(), TEAM, None)
    assert found == []
    assert json.dumps(whole) == json.dumps(plans.read(json.dumps(meant).encode(), TEAM, None)[0])


def test_a_standing_or_approved_check_is_not_refused_for_being_unclear():
    unclear = plan(criteria=[{**SUM, "check": "a || b"}, API])
    standing = {**TEAM, "checks": [{"id": "lint", "text": "Lint", "check": "c || d"}]}
    approved, _ = plans.read(json.dumps(PLAN).encode(), standing, None)
    approved["criteria"][0]["check"] = "a || b"
    assert plans.read(json.dumps(unclear).encode(), standing, None, approved) == (approved, [])


def test_overlap_is_allowed_in_order_or_in_worktrees():
    assert faults(plan(tasks=[FIX, task("b", owns=["*.py"], after=["fix"])])) == []
    assert faults(plan(isolation="worktree", tasks=[FIX, task("b", owns=["*.py"])])) == []


def test_a_plan_that_builds_needs_git(tmp_path):
    assert faults(PLAN, tmp_path) == ["pattern needs-git"]


def test_every_example_in_the_skill_and_the_playbooks_is_a_valid_plan(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    patterns = team.load(tmp_path)["patterns"]
    texts = [pattern["playbook"] for pattern in patterns.values()]
    texts += [
        (REPOSITORY / "skills/agent-team/SKILL.md").read_text(),
        patterns["plan"]["stages"][3]["prompt"],
    ]
    assert [faults(text.split("```json")[1].split("```")[0].encode()) for text in texts] == [[]] * 11


ODD = [None, True, 0, 1, 1.0, 2.5, -1, 10**6, "", " ", "a", "a b", "done", "x" * 5000]
ODD += [[], ["a"], [1], [{}], {}]
REPORT = {
    "status": "done",
    "summary": "x",
    "needs": ["a"],
    "criteria": [{"id": "a", "pass": True, "evidence": "x"}],
    "findings": [{"severity": "minor", "text": "x", "file": "a", "line": 1}],
    "challenges": [{"task": "a", "quote": "x"}],
}


def mutate(value, keys, chance):
    if not isinstance(value, (dict, list)) or not value or chance.random() < 0.1:
        return chance.choice(ODD)
    if isinstance(value, list):
        return [mutate(value[0], keys, chance), *value[1:]]
    key = chance.choice([*value, *value, chance.choice(keys)])
    kept = {name: item for name, item in value.items() if name != key}
    return kept if chance.random() < 0.2 else {**kept, key: mutate(value.get(key), keys, chance)}


@pytest.mark.parametrize(("name", "valid"), [("plan", PLAN), ("report", REPORT)])
def test_the_engines_reading_of_a_schema_equals_jsonschemas(name, valid):
    rules, chance = schema.load(name), random.Random(1)
    keys = [key for part in (rules, *rules.get("$defs", {}).values()) for key in part.get("properties", {})]
    reference, verdicts = jsonschema.Draft202012Validator(rules), []
    distinct = dict.fromkeys(json.dumps(mutate(valid, keys, chance)) for _ in range(2000))
    for value in map(json.loads, distinct):
        verdicts.append(reference.is_valid(value))
        assert verdicts[-1] == (not list(schema.faults(value, rules))), value
        if name == "plan":
            assert faults(value) or reference.is_valid(normalize.read(value, rules)[0]), value
        else:
            report, found = report_form.read(value, rules["properties"])
            assert found or reference.is_valid(report), value
    assert 0.05 < sum(verdicts) / len(verdicts) < 0.95
