"""Checks that hang, fork, flood, are missing, or change the tree."""

import json
import os
import re
import subprocess
import sys
import time

import pytest

from agent_team.engine.runtime import process
from harness import FIXED, REPOSITORY, report
from scenarios import SUM, gate, plan, task, verdict


def run(script, tmp_path, timeout=30, wrapper=""):
    return process.run(script, tmp_path, timeout, wrapper, tmp_path / "log")


def has_ended(pid):
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(("ending", "timeout", "code"), [("wait", 0.5, None), ("exit 0", 30, 0)])
def test_nothing_that_a_check_forked_outlives_it(tmp_path, ending, timeout, code):
    outcome = run(f"sleep 600 & echo $!; {ending}", tmp_path, timeout)
    assert outcome.exit == code
    assert has_ended(outcome.output.strip())


def test_a_flood_keeps_its_end(tmp_path):
    outcome = run("yes | head -c 20000000; printf '\\033[31mlast \\377'", tmp_path)
    assert outcome.output.startswith("[the first 19,984,")
    assert outcome.output.endswith("last \ufffd")
    assert run("yes", tmp_path, timeout=0.3).exit is None


def test_a_check_gets_no_input_and_runs_inside_the_wrapper(tmp_path):
    assert run("cat; echo \"$IN\" '$1'", tmp_path, wrapper="env IN=box").output == "box $1\n"


def checking(table, command, **more):
    table.start(plan(criteria=[{**SUM, "check": command}], **more))


def test_a_missing_program_is_named(table):
    checking(table, "no-such-runner")
    assert "a program is not installed" in table.build()


def test_a_pass_is_reused_on_the_same_tree_and_a_failure_never(table):
    runs = f"{os.environ['TMPDIR']}/runs"
    checking(table, f"grep -c + calc.py >> {runs}")
    assert table.build({})
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix")
    table.review(verdict(ids=["sum"]))
    table.ask("Approve")
    with open(runs) as file:
        assert file.read().split() == ["0", "0", "0", "1"]  # baseline, run and rerun, pass


def test_a_check_that_rewrites_the_work_does_not_count(table):
    checking(table, "echo '#' >> calc.py")
    assert "files changed while it ran" in table.build()


def test_a_formatter_that_settles_counts(table):
    checking(table, "sed -i.bak 's/ $//' calc.py")
    assert table.build({"calc.py": "x = 1 \n"}) is None
    assert [change["path"] for change in table.run.state.evidence.latest["changes"]] == ["calc.py"]


def test_what_a_check_leaves_behind_is_not_the_teams_work(table):
    checking(table, "date +%N >> out.log", tasks=[{"id": "fix", "role": "builder", "objective": "Fix."}])
    table.build()
    table.review(verdict(ids=["sum"]))
    assert (table.whose.check_outputs, table.whose.team) == (["out.log"], ["calc.py"])
    table.ask("Approve and commit")
    assert table.project.git("status", "--porcelain") == "?? out.log"


def test_set_up_runs_once_and_its_shell_settings_reach_the_checks(table):
    checking(table, "test $MODE = ci && test $(wc -l < made) = 1", setup=["echo >> made", "export MODE=ci"])
    assert table.build() is None


def test_a_failed_set_up_goes_to_the_user(table):
    checking(table, "true", setup="cat needed")
    assert table.run.step().gate.topic == "setup"
    table.project.write({"needed": ""})
    table.ask("Retry")
    assert table.where == "spawn"


def test_reports_past_the_size_limit_are_sent_back_and_blocked_never_is(table):
    checking(table, "true")
    table.spawn()
    assert "over 200,000 bytes" in table.finish("fix", "x" * 300_000 + report())
    assert table.finish("fix", f"```json\n{json.dumps({'status': 'blocked', 'needs': 'a.py'})}\n```") is None
    assert table.run.state.progress("fix").hold["needs"] == ["a.py"]


def test_a_check_ends_when_its_hook_is_killed(tmp_path):
    check = "echo $$ > pid; sleep 1.1; echo; sleep 600"
    script = (
        f"from agent_team.engine.runtime.process import *; run({check!r}, Path(), 600, '', Path('x/log'))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, env={"PYTHONPATH": REPOSITORY / "src"}
    ) as hook:
        while hook.poll() is None and not (tmp_path / "x/log").exists():
            time.sleep(0.05)
        hook.kill()
    assert has_ended((tmp_path / "pid").read_text().strip())


def test_a_test_that_newly_fails_under_a_waiver_is_pointed_out(table):
    table.project.write({"results": "FAIL: test_old\n"})
    table.start(plan(criteria=[{**SUM, "check": "! cat results", "regression": True}]))
    table.ask("Waive")
    table.build({"results": "FAIL: test_old\nFAIL: test_sum\n"})
    table.review(verdict(ids=["sum"]))
    table.end_turn()
    assert re.search(r"\[new\] FAIL: test_sum\s+- FAIL: test_old", gate(table.project))


@pytest.mark.parametrize("line", [". ./env.sh && echo >> made", "echo >> made; export MODE='c;i' && true"])
def test_of_a_chained_set_up_only_the_shell_settings_are_repeated(table, line):
    table.project.write({"env.sh": "MODE='c;i'"})
    checking(table, "test $MODE = 'c;i' && test $(wc -l < made) = 1", setup=line)
    assert table.build() is None


@pytest.mark.parametrize("character", ["\0", "\ud800"])
def test_a_character_that_no_command_can_hold_is_a_fault_of_the_plan(table, character):
    table.type("fix it")
    table.write_plan(plan(criteria=[{**SUM, "check": f"echo {character}"}]))
    assert ["criteria[0].check" in fault for fault in table.step["faults"]] == [True]


@pytest.mark.parametrize("character", ["\0", "\ud800"])
def test_such_a_character_in_a_report_stops_nothing(table, character):
    table.start()
    table.spawn()
    table.finish("fix", report("No.", status="blocked", needs=[f"a{character}"]))
    table.ask("Retry")
    table.build()
    table.review(verdict({"severity": "blocking", "file": f"a{character}", "text": character}))
    assert table.spawn() == ["fix"]


def test_a_check_that_needs_the_builders_ignored_file_is_not_flaky(table):
    table.project.write({".gitignore": "local.cfg\n"})
    checking(table, "test -e local.cfg", tasks=[task("fix")])
    assert table.build()
    table.edit("fix", {"local.cfg": ""})
    assert (table.finish("fix"), table.run.state.evidence.flaky) == (None, [])


@pytest.mark.parametrize("answer", ["Retry", "Waive"])
def test_a_baseline_that_runs_out_of_time_is_one_question(table, answer):
    slow = {**SUM, "check": "until grep -q + calc.py; do sleep 60; done", "timeout": 1}
    table.start(plan(criteria=[slow]))
    assert table.run.step().gate.topic == "timeout"
    table.ask(answer)
    assert table.build() is None
    assert table.run.state.user.timeouts == ({slow["check"]: 4} if answer == "Retry" else {})
