"""What the gates say, and how it reaches the user."""

import json
import re
import shlex
import subprocess
from functools import partial

import pytest

from agent_team.engine.core import events
from agent_team.views import gate_text, layout
from agent_team.views.result import checks
from harness import CALC, FIXED, report
from harness.project import TEST
from scenarios import API, FIX, MINOR, PLAN, SUM, gate, plan, task, verdict
from table import quick

OPEN = {**FIX, "owns": ["*.py"]}
GUARD = {
    "id": "suite",
    "text": "Nothing else breaks",
    "check": "python3 -c 'import calc'",
    "regression": True,
}


def told(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def at_gate_b(table, planned=None, files=None):
    planned = planned or quick()
    table.start(planned)
    assert not table.build(files)
    table.review(verdict(ids=[item["id"] for item in planned["criteria"]]))
    notice = table.end_turn()["systemMessage"]
    assert table.where == "ask ship"
    return notice


def in_order(said, *parts):
    places = [said.index(part) for part in parts]
    return places == sorted(places)


def test_the_gate_is_a_notice_and_the_lead_gets_a_tiny_call_that_the_hook_fills(table):
    table.type("fix it")
    reply = table.write_plan(PLAN)
    assert all(part in reply["systemMessage"] for part in ("Fix the operator.", API["text"], SUM["check"]))
    assert len(told(reply)) < 400 and PLAN["goal"] not in told(reply)

    tiny = json.loads(told(reply).rpartition("AskUserQuestion ")[2])
    call = {"tool_name": "AskUserQuestion", "tool_use_id": "ask"}
    pinned = table.hook("before-call", **call, tool_input=tiny)["hookSpecificOutput"]["updatedInput"]
    assert pinned["questions"][0]["question"] == table.question
    response = {**pinned, "answers": {table.question: "Approve"}}
    echo = table.hook("after-call", **call, tool_input=pinned, tool_response=response)
    assert echo["hookSpecificOutput"]["updatedToolOutput"]["answers"] == {"Gate A": "Approve"}
    assert table.where == "spawn"


def test_a_host_that_may_drop_notices_gets_the_commands_in_the_question(table, monkeypatch):
    long = {**SUM, "check": f"{SUM['check']} && test -f calc.py && test -f test_calc.py && echo all is well"}
    table.type("fix it")
    table.write_plan(plan(criteria=[long]))
    assert long["check"] not in table.question and "1 command will run" in table.question
    # A program that reads the next step has no notice above it.
    assert long["check"] in table.step["calls"][0]["input"]["questions"][0]["question"]
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-py")
    path = gate_text.where(table.run)
    assert f"end your turn with the text of {path}" in told(table.write_plan(plan(criteria=[long])))
    assert long["check"] in table.question and path in table.question


def test_an_answer_to_the_users_question_is_not_buried_under_the_gate(table):
    at_gate_b(table)
    assert "gate.md" in told(table.ask("Why did it change calc.py?"))
    assert len(table.end_turn()["systemMessage"].splitlines()) == 2


def test_gate_a_says_who_builds_with_what_and_where_to(table):
    table.type("fix it")
    table.write_plan(plan(tasks=[{**FIX, "agent": "lead"}], branch="fix/add"))
    assert "Team: the lead (this session) builds, 1 reviewer" in table.question
    assert "Branch: fix/add" in gate(table.project)
    table.write_plan(plan(tasks=[{**FIX, "tools": ["mcp__docs__search"]}]))
    assert "mcp__docs__search" in table.question and "1 builder" in table.question
    assert not re.search(r"at most .* agents", gate(table.project))


@pytest.mark.parametrize(
    ("mode", "allowed", "warns"),
    [("default", [], True), ("default", ["Edit"], False), ("acceptEdits", [], False)],
)
def test_gate_a_warns_of_prompts_only_where_they_will_come(table, mode, allowed, warns):
    table.project.write({".claude/settings.json": json.dumps({"permissions": {"allow": ["Bash", *allowed]}})})
    table.hook = partial(table.hook, permission_mode=mode)
    table.type("fix it")
    table.write_plan(PLAN)
    assert ("Warnings" in table.question) == warns


def test_a_revised_plan_shows_what_changed(table):
    table.type("fix it")
    table.write_plan(plan(approach="Look at the operator closely. " * 30))
    table.ask("revise: guard the rest")
    table.write_plan(plan(criteria=[SUM, API, GUARD], approach="Rewrite the module."))
    assert in_order(
        table.question, "Changed since", "added criterion suite", "Rewrite the module.", "Criteria"
    )
    assert "criterion sum" not in gate(table.project)


def test_gate_a_leaves_a_criterion_to_the_user_if_no_role_judges(table):
    table.type("fix it")
    table.write_plan(plan(pattern="custom"))
    assert re.search(rf"\n  you +{API['text']}", table.question)


def test_an_amended_plan_leads_with_the_difference_and_asks_only_about_new_commands(table):
    table.start(PLAN)
    table.write_plan(plan(branch="fix/add", criteria=[SUM, API, GUARD]))
    assert in_order(gate(table.project), "added criterion suite", "branch: none → fix/add", "Approach")
    assert GUARD["check"] in table.question and SUM["check"] not in table.question


def test_forty_tasks_fit_the_client_and_no_command_or_sentence_gives_way(table, monkeypatch):
    objective = "Move this module to the new storage interface, and keep its public names. " * 3
    tasks = [
        task(f"part-{n}", owns=[f"part{n}/"], check=f"test -d part{n}", objective=objective.strip())
        for n in range(40)
    ]
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    table.type("fix it")
    notice = table.write_plan(plan(pattern="slices", contract="None.", tasks=tasks))["systemMessage"]
    shown = notice.count("May write: ")
    assert 8000 < len(notice) < 10_000 and 10 < shown < 40
    assert f"… and {40 - shown} more in gate.md" in notice and gate_text.where(table.run) in notice
    assert " ".join(notice.split()).count(objective.strip()) == shown
    assert all(f"$ test -d part{n}\n" in notice for n in range(40))
    assert gate(table.project).count(objective.strip()) == 40
    assert len(table.question.splitlines()) <= 17 and "41 commands will run" in table.question
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-ts")
    assert layout.size(table.question) <= 2000 and gate_text.where(table.run) in table.question


def test_thirty_findings_keep_the_blocking_ones_first_and_whole(table):
    words = "This branch returns before the lock is released, so a second caller waits for ever. " * 4
    findings = [
        {
            "severity": "minor" if n < 25 else "blocking",
            "file": "calc.py",
            "line": n + 1,
            "text": words.strip(),
        }
        for n in range(30)
    ]
    table.start(quick(max_rounds=1))
    table.build()
    table.review(verdict(*findings))
    notice = table.end_turn()["systemMessage"]
    assert len(notice) < 10_000 and "more in gate.md" in notice
    assert in_order(notice, *(f"calc.py:{line}: {words.strip()}" for line in (26, 27, 28, 29, 30, 1)))
    assert in_order(
        " ".join(table.question.split()), "5 blocking faults", *(f"calc.py:{line}" for line in range(26, 31))
    )
    assert gate(table.project).count(words.strip()) == 30


def test_proof_a_reviewers_word_and_a_guard_each_look_like_what_they_are(table, cli):
    notice = at_gate_b(table, plan(criteria=[SUM, API, GUARD]))
    assert in_order(
        notice, f"~ judged  {API['text']}", f"✓ proven  {SUM['text']}", f"= holds   {GUARD['text']}"
    )
    assert not re.search("unproven|untried|!", notice + table.question)
    rows = cli("status", "--json").json["criteria"]
    assert [(row["label"], "proof" in row) for row in rows] == [
        ("proven", True),
        ("judged", False),
        ("holds", True),
    ]
    assert rows[0]["proof"] == "proven"
    assert "1 judged, 1 proven, 1 holds" in cli("runs").out


@pytest.mark.parametrize("files", [{"calc.py": FIXED}])
def test_a_green_check_that_proves_nothing_is_in_the_verdict_and_listed_first(table, cli):
    added = {"calc.py": FIXED + "\n\nLIMIT = 3\n", "test_calc.py": TEST}
    notice = at_gate_b(
        table, plan(criteria=[API, {**SUM, "check": "python3 -m unittest test_calc"}], tasks=[OPEN]), added
    )
    assert in_order(notice, f"! unproven  {SUM['text']}", "It passes on the old code too.", "~ judged")
    assert "Untested: no check fails without calc.py:" in notice
    assert in_order(table.question, "1 without proof", f"! unproven  {SUM['text']}", "~ judged")
    assert "tests were changed" not in notice, "a new test is no changed one"
    status = cli("status", "--json").json
    assert (status["criteria"][1]["proof"], status["untested"][0]["file"]) == ("unproven", "calc.py")
    assert all("failed before" not in cli(*args).out for args in (["status"], ["report", "--markdown"]))
    assert "**Unproven.**" in cli("report", "--markdown").out


@pytest.mark.parametrize("files", [{**CALC, "calc.py": FIXED}])
def test_an_empty_diff_is_said_and_offers_no_commit_details(table):
    notice = at_gate_b(table, files={})
    assert "Nothing changed: the diff is empty." in table.question
    assert "If you commit" not in notice


@pytest.mark.parametrize("files", [{**CALC, "calc.py": FIXED}])
def test_a_refactoring_with_only_a_guard_is_called_unproven(table):
    at_gate_b(
        table, plan(criteria=[{**SUM, "regression": True}]), {"calc.py": FIXED.replace("a + b", "b + a")}
    )
    assert "! The change is unproven: no check tells the new code from the old" in table.question


def test_a_rewritten_assertion_shows_its_old_and_new_line(table, cli):
    notice = at_gate_b(table, plan(tasks=[OPEN]), {"test_calc.py": TEST.replace(", 5)", ", -1)")})
    lines = "- self.assertEqual(add(2, 3), 5)", "+ self.assertEqual(add(2, 3), -1)"
    assert in_order(notice, "test_calc.py:8: a test was rewritten", *lines)
    assert "Existing tests were changed" in cli("report", "--markdown").out
    assert "! Existing tests were changed" in table.question


def test_a_line_added_inside_a_test_is_shown_but_not_called_a_rewrite(table):
    longer = TEST.replace("        self.assertEqual", "        add(0, 0)\n        self.assertEqual")
    notice = at_gate_b(table, plan(tasks=[OPEN]), {"calc.py": FIXED, "test_calc.py": longer})
    assert in_order(notice, "test_calc.py:8: lines were added to the tests", "+ add(0, 0)")
    assert "the old ones still pass" in table.question


def test_a_search_that_ran_out_of_time_says_so(table):
    at_gate_b(table)
    run = table.run
    search = {"status": "ran_out", "tried": 2, "pieces": 9, "reason": ""}
    run.record(
        events.Proved(proof={**run.state.evidence.proof, "search": search}, of=run.state.evidence.proved)
    )
    assert "ran out of time after 2 of 9" in table.question


@pytest.mark.parametrize(
    ("now", "new"),
    [(range(2, 31), []), (range(1, 32), ["[new] FAIL: test_31"])],
    ids=["one fixed", "one more"],
)
def test_among_many_red_tests_just_the_new_ones_are_pointed_out(table, now, new):
    table.start(quick())
    run, check = table.run, {"status": "fail"}
    before, after = ("".join(f"FAIL: test_{n}\n" for n in numbers) for numbers in (range(1, 31), now))
    run.state.evidence.baseline = {"test": {**check, "output": before}}
    run.state.evidence.latest = {"results": {"test": {**check, "output": after}}}
    lines = checks.still_red(run).items
    assert [line for line in lines if line.startswith("[new]")] == new
    assert lines[-1] == f"and {len(now) - 20} more"


def test_the_notes_are_those_of_each_tasks_last_report(table):
    table.start(quick())
    table.spawn()
    table.finish("fix", report("No access.", status="blocked", notes=["The mirror is down."]))
    assert "The mirror is down." in table.end_turn()["systemMessage"]
    table.ask("Retry")
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix", report("It adds now.", notes=["Floats are untested."]))
    passed = [{"id": id, "pass": True, "evidence": "Seen."} for id in ("sum", "api")]
    table.review(
        report(criteria=passed, findings=[{**MINOR, "preexisting": True}], notes=["I had no network."])
    )
    notice = table.end_turn()["systemMessage"]
    assert in_order(
        notice, "It adds now.", MINOR["text"], "Floats are untested.", "I had no network. (reviewer)"
    )
    assert "The mirror is down." not in notice


def test_a_stage_gate_raises_no_alarm_about_work_that_is_still_to_come(table):
    table.start(quick(pattern="pipeline", tasks=[task("look", "scout"), FIX]))
    table.review(report("The operator is wrong."))
    notice = table.end_turn()["systemMessage"]
    assert f"? open  {SUM['text']}" in notice and not re.search("failed|Still red|Nothing changed", notice)
    assert in_order(table.question, "look has finished. Go on?\n", "Result: The operator is wrong.")


def test_a_document_can_be_read_at_its_gate(table):
    table.start(plan(pattern="research", criteria=[], tasks=[task("look", "scout")]))
    table.review("It is blue, since air scatters short waves.\n" + report("Blue."))
    table.review(report(findings=[]))
    assert "> It is blue, since air scatters short waves." in table.end_turn()["systemMessage"]
    assert table.question.startswith("Accept this document?") and "Blue." in table.question


def test_after_revise_the_gate_leads_with_what_changed_since(table):
    at_gate_b(table, quick(tasks=[OPEN]))
    table.ask("revise: Add a module of helpers")
    table.project.write({"notes.txt": "mine"})
    [name] = table.spawn()
    table.edit(name, {"helpers.py": "X = 1\n"})
    table.finish(name, report("I added helpers.py."))
    table.review()
    since = table.end_turn()["systemMessage"].split("\n\n")[2]
    assert in_order(since, "Since you last looked", "Add a module of helpers", "helpers.py (new, +1 -0)")
    assert "calc.py" not in since and "notes.txt" not in since


def test_the_summary_ends_with_commands_that_really_push_and_open_the_pull_request(table, project, tmp_path):
    branch, title = "fix/it's-$HOME", 'Fix `add`; it\'s "$(wrong)"'
    project.git("init", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "fork", str(tmp_path / "remote.git"))
    project.git("push", "fork", "main")
    at_gate_b(table)
    assert branch in table.type(f"branch: {branch}")["reason"]
    table.ask(f"message: {title}")
    assert title in table.question
    *summary, heading, push, create = told(table.ask("Approve and commit")).splitlines()
    assert heading == "To push and open the pull request:" and len(summary) <= 8

    gh = f'gh() {{ printf "%s\\n" "$@"; cat; }}; set -eo pipefail\n{push} >&2\n{create}'
    given = subprocess.run(
        ["bash", "-c", gh], cwd=project.path, capture_output=True, text=True, check=True
    ).stdout
    assert given.splitlines()[:9] == [
        *shlex.split("pr create --base main --title"),
        title,
        "--body-file",
        "-",
        "## Why",
    ]
    assert project.git("show", f"fork/{branch}:calc.py") == FIXED.rstrip()


def test_a_commit_on_the_default_branch_is_offered_no_pull_request(table):
    at_gate_b(table)
    assert told(table.ask("Approve and commit")).endswith("To push:\n  git push -u origin main")


def test_files_that_are_not_as_planned_are_each_named(table):
    table.project.write({".gitignore": "secret.py\n", "README.md": "Old.\n"})
    table.project.commit("More")
    table.start(quick(tasks=[{**FIX, "owns": ["calc.py", "secret.py"]}]))
    table.spawn()
    table.project.write({"mine.txt": "The user's.", **{f"pulled/{n}.txt": "" for n in range(45)}})
    table.edit("fix", {"calc.py": FIXED, "secret.py": "", "deps.lock": "1\n", "README.md": "New.\n"})
    while table.finish("fix", report(mine=["deps.lock"], not_mine=["README.md"])):
        pass
    table.review()
    notice = table.end_turn()["systemMessage"]
    said = "in no diff or commit: secret.py", "beyond the plan: deps.lock", "says its builder: README.md"
    assert in_order(notice, *said, "from outside, so not the team's:", "mine.txt")
    assert all(f"pulled/{n}.txt" in notice for n in range(45))
    assert "! Added, but ignored by git, so in no diff or commit: secret.py" in table.question


def test_the_exit_code_is_zero_only_at_a_clean_gate_b_or_after_it(table, cli):
    def code():
        return cli("status", "--exit-code").code

    assert code() == cli("status", "--exit-code", "--line").code == 1
    table.start(quick())
    table.build()
    assert (code(), cli("status").code) == (1, 0)
    table.review()
    assert code() == 0
    table.ask("Approve and commit")
    table.end_turn()
    assert code() == 0


@pytest.mark.parametrize("answer", ["Abort", "Waive"])
def test_the_exit_code_is_one_after_an_abort_or_a_waiver(table, cli, answer):
    table.start(quick(max_rounds=1))
    table.build()
    table.review(verdict({**MINOR, "severity": "blocking"}))
    table.ask(answer)
    assert (table.where, cli("status", "--exit-code").code) in (("ask ship", 1), ("done aborted", 1))


@pytest.mark.parametrize(
    ("changes", "title", "said"),
    [
        ({"setup": ["echo no mirror; exit 3"]}, "The set-up failed", "no mirror"),
        ({"criteria": [{**SUM, "regression": True}]}, "A check that should pass is already red", "FAIL"),
        (
            {"criteria": [{**SUM, "check": "sleep 9; true", "timeout": 1}]},
            "A check ran into its timeout",
            "timed out",
        ),
    ],
)
def test_a_command_that_fails_before_any_work_is_shown_to_the_user_and_the_lead(table, changes, title, said):
    table.type("fix it")
    table.write_plan(plan(**changes))
    reply = table.ask("Approve")
    assert table.question.startswith(title)
    assert all(said in words for words in (table.question, reply["systemMessage"], told(reply)))
    assert "If the command itself is at fault" in told(reply)
