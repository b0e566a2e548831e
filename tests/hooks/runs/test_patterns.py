"""Each pattern, run to its end."""

import json

from harness import BROKEN, FIXED, Crew, report, says, writes
from harness.worker import drafts
from scenarios import BLOCKING, FIX, PLAN, SUM, gate, plan, task, verdict

ANSWERED = [{"id": "sum", "text": "The question is answered"}]
USUAL = {
    "builder": writes({"calc.py": FIXED}, report()),
    "reviewer": says(verdict()),
    "scout": says(report()),
}


def reading(pattern, role, *ids, **more):
    return plan(pattern=pattern, criteria=ANSWERED, tasks=[task(id, role) for id in ids]) | more


def finish(table):
    assert table.where == "ask ship"
    table.type("approve")
    assert table.where == "done approved"
    document = table.run.document_file
    return document.read_text() if document.exists() else None


def test_review_of_a_branch_leaves_the_users_checkout_alone(table, project):
    project.git("checkout", "-b", "theirs")
    project.write({"calc.py": FIXED})
    project.commit("Theirs")
    project.git("checkout", "main")
    project.write({"later.txt": "on main"})
    project.commit("Later")
    project.write({"mine.txt": "unfinished"})

    shown = {**BLOCKING, "line": 2, "text": "It no longer subtracts.", "repro": "grep 'a - b' calc.py"}
    workers = {"critic": says(report(findings=[BLOCKING, shown])), "evaluator": says(verdict(ids=["sum"]))}
    crew = Crew(table, workers)
    target = {"base": "main", "head": "theirs"}
    crew.plan(reading("review", "critic", "logic", "style", target=target, criteria=[SUM]))
    project.git("branch", "--force", "theirs", "main")  # the commits were pinned
    crew.type("approve")
    assert "+    return a + b" in crew.agent("logic").brief
    assert "later.txt" not in crew.agent("logic").brief
    assert "passes  add(2, 3) is 5" in gate(project)
    found = [(one.reproduction, one.status) for one in table.run.state.findings.values()]
    assert found == [("untried", "withdrawn"), ("regression", "open")]
    assert table.run.state.review_folders.base_copy in crew.agent("logic").brief
    assert "add() gained a parameter." in finish(table).partition("## Not confirmed")[2]
    assert (project.read("calc.py"), project.git("status", "--porcelain")) == (BROKEN, "?? mine.txt")
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_debaters_must_quote_a_named_opponent(table):
    def rebuts(opponent, quote):
        return report(challenges=[{"task": opponent, "quote": quote}])

    workers = {
        "pro": says(report("Tabs are **smaller**.")),
        "con": says(report("Spaces look the same everywhere.")),
        "rebut.pro": says(
            report(), rebuts("con", "Spaces are ugly"), rebuts("con", "look the same everywhere")
        ),
        "rebut.con": says(rebuts("con", "Spaces look"), rebuts("pro", "Tabs are smaller")),
        "synthesizer": drafts("# Tabs"),
        "reviewer": says(verdict(ids=["sum"])),
    }
    crew = Crew(table, USUAL | workers).approved(reading("debate", "scout", "pro", "con"))
    assert "[misquoted]" in crew.agent("rebut.pro").heard
    assert "[no-opponent]" in crew.agent("rebut.con").heard
    assert "what changed your mind" in crew.agent("close.con").brief
    assert (len(set(crew.spawned)), crew.spawned[-1]) == (8, "verify.reviewer")
    assert finish(table) == "# Tabs"


def test_debug_delivers_the_evaluators_account_though_checks_are_red(table):
    evaluator = says("The operator is wrong.\n" + verdict(BLOCKING, failed=["sum"], ids=["sum"]))
    crew = Crew(table, {"critic": says(report(findings=[])), "evaluator": evaluator})
    crew.approved(reading("debug", "critic", "sign", "types", criteria=[SUM]))
    assert "types-1.md" in crew.agent("refute.sign").brief
    assert "The operator is wrong." in finish(table)


def test_plan_delivers_a_plan_that_build_can_take(table):
    good = f"# Plan\n\n```json\n{json.dumps(PLAN)}\n```\n"
    crew = Crew(table, USUAL | {"synthesizer": drafts(good.replace('"builder"', '"coder"'), good)})
    crew.approved(reading("plan", "scout", "small", "safe"))
    assert "tasks[0].role: There is no such role" in crew.agent("synthesizer").heard
    assert finish(table) == good


def test_pipeline_asks_between_steps_and_feeds_each_the_last(table, project):
    crew = Crew(table, USUAL | {"scout": says(report("The sign is wrong."))})
    crew.approved(plan(pattern="pipeline", tasks=[task("look", "scout"), FIX]))
    assert (table.where, crew.spawned) == ("ask stage", ["look"])
    crew.type("revise: give the line")
    assert "The user asks: give the line" in crew.agent("look-2").brief
    crew.type("approve")
    assert "The sign is wrong." in crew.agent("fix").brief
    assert "reviewed by reviewer" in gate(project)  # though the plan names none
    finish(table)


def test_gate_b_says_when_nobody_reviewed(table, project):
    Crew(table, USUAL).approved(plan(pattern="custom", criteria=PLAN["criteria"][:1]))
    assert "Nobody reviewed the change." in gate(project)


def test_custom_follows_its_edges_and_loops_under_the_same_cap(table):
    tasks = [task("audit", "reviewer", after=["fix"]), {**FIX, "after": ["look"]}, task("look", "scout")]
    crew = Crew(table, USUAL | {"audit-1": says(verdict(BLOCKING))})
    crew.approved(plan(pattern="custom", tasks=tasks))
    assert crew.spawned == ["look", "fix", "audit", "fix", "audit"]
    finish(table)
