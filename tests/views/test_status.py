"""`status`, `runs`, progress.md and history.log."""

import json
import subprocess
import sys
import threading
import time

from agent_team.engine.core import events
from agent_team.hooks.verbs import instant_verbs
from harness import REPOSITORY, report
from scenarios import BLOCKING, MINOR, SUM, plan, task, verdict
from table import quick
from views.support import WIDER, as_if_cloned, finish, forge, two_rounds


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


def test_with_no_run_nothing_is_written(table, cli, project):
    for verb in ("status", "report"):
        assert "No run here." in table.type(verb)["reason"]
    assert table.type("cleanup")["reason"] == "Nothing to clean up."
    assert cli("status", "--json").json == {"run": None, "action": "none"}
    assert cli("status", "--line") == (0, "", "")
    assert cli("runs", "--json").json == {"runs": []}
    assert cli("report").code == cli("undo").code == 1
    assert not (project / ".agent-team").exists()


def test_a_damaged_run_says_what_to_do(table, cli):
    table.type("fix it")
    (table.run.folder / "ledger.db").write_text("not a database, but long enough to be read as one" * 9)
    for verb in ("status", "report"):
        assert "Type `/agent-team abort`" in table.type(verb)["reason"]
    assert "it cannot be read" in table.type("cleanup")["reason"]
    assert "cannot be read" in cli("status", "--line").out
    assert [row["outcome"] for row in cli("runs", "--json").json["runs"]] == ["damaged"]


def test_a_cloned_run_is_labelled_and_cannot_drive_the_terminal(table, cli):
    table.start(quick())
    forge(table, "spawned", task="fix", role="builder", model="", call="", tier="")
    forge(table, "interrupted", task="fix", why="\x1b]0;title\x07\nWaiting for nothing")
    forge(table, "lost", task="fix", why="\x1b[2J\nWaiting for nothing")
    as_if_cloned(table)
    for said in (cli("status").out, cli("runs").out):
        assert r"\x1b[2J Waiting for nothing" in said
        assert "\x1b" not in said
        assert "nothing in it is verified" in said
    forge(table, "measured", usage={"fix-1": "many"})
    assert "cannot be read" in cli("status").err


def test_a_silent_worker_is_marked(table, cli, monkeypatch):
    table.start(quick())
    table.spawn()
    assert "SILENT" not in cli("status").out
    later(monkeypatch, 1500)
    assert "SILENT for 25 min" in cli("status").out
    assert cli("status", "--line").out == "agent-team: round 1 of 3, waiting for fix · 1 silent · 0 tokens\n"


def test_a_long_check_shows_its_progress(table, cli, tmp_path):
    waits = f'until [ -e "{tmp_path}/go" ]; do echo "test 7 of 9"; sleep 0.1; done'
    starting = threading.Thread(
        target=table.start, args=(plan(criteria=[{**SUM, "check": waits, "timeout": 30}]),)
    )
    table.type("fix it")
    starting.start()
    while starting.is_alive() and "\n    test 7 of 9\n" not in (said := cli("status").out):
        time.sleep(0.1)
    (tmp_path / "go").touch()
    starting.join()
    assert " s of at most 30 s)\n    test 7 of 9\n" in said
    assert cli("status", "--json").json["checks"] == []


def test_a_check_whose_hook_was_killed_is_not_shown_for_ever(table, cli, monkeypatch):
    table.start(quick())
    table.run.record(events.CheckStarted(command="make test", timeout=60, log="checks/gone.log"))
    assert "$ make test" in cli("status").out
    later(monkeypatch, 61)
    assert "$ make test" not in cli("status").out


def test_evidence_from_before_the_current_work_is_no_pass(table, cli):
    table.start(quick())
    table.build({"calc.py": WIDER})
    table.review(verdict(BLOCKING))
    assert [row["label"] for row in cli("status", "--json").json["criteria"]] == ["open", "open"]
    assert "on earlier work" in cli("status").out and "proven" not in cli("report", "--markdown").out.lower()


def test_an_escalation_and_a_pause_say_how_to_go_on(table, cli):
    table.start(quick())
    table.spawn()
    table.finish("fix", report(status="blocked", summary="I need ops.py."))
    said = cli("status").out
    assert "I need ops.py." in said
    assert "Waiting for your decision: fix cannot go on.\nType /agent-team retry" in said
    table.type("pause")
    assert cli("status").out.endswith("every guard is off.\nType /agent-team resume\n")


def test_a_wide_run_fits_the_clients_limit_and_a_status_line(table, cli, project):
    tasks = [task(f"a-rather-long-task-name-{n}", owns=[f"{n}.py"]) for n in range(60)]
    criteria = [{"id": f"c{n}", "text": "word " * 90} for n in range(30)]
    table.start(plan(pattern="slices", contract="None.", tasks=tasks, criteria=criteria))
    said = instant_verbs.status(project.path)
    assert len(said) < 10_000
    assert "and 47 pending" in said
    assert len(cli("status", "--line").out) <= 81
    assert len(cli("status", "--json").json["tasks"]) == 61


def test_watch_follows_a_run_to_its_end(table, project):
    table.start(quick())
    command = [sys.executable, str(REPOSITORY / "scripts/agent-team"), "status", "--watch", "--json"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["action"] == "spawn"
            table.type("abort")
            assert json.loads(watcher.communicate(timeout=30)[0].splitlines()[-1])["outcome"] == "aborted"
        finally:
            watcher.kill()


def test_runs_lists_the_newest_first_with_summaries(table, cli):
    finish(table)
    table.type("add a docstring")
    newer, older = cli("runs").out.split("\n\n")
    assert newer.splitlines()[0].endswith("-add-a-docstring  open")
    assert older.splitlines()[0].endswith("-fix-it  approved")
    assert "build, 1 round" in older and "2 of 2 criteria met" in older
    assert "Files: calc.py" in older
    assert "the run is approved" in cli("status", older.split()[0]).out


def test_progress_and_history_tell_the_run(table):
    two_rounds(table)
    progress, log = ((table.run.folder / name).read_text() for name in ("progress.md", "history.log"))
    assert "- Stage: Gate B (build), round 2 of 3" in progress
    assert "- **✓ proven** add(2, 3) is 5" in progress and MINOR["text"] in progress
    told = [line[21:] for line in log.splitlines()]
    second = next(n for n, line in enumerate(told) if line.startswith("A new round started"))
    assert told.index("The user answered gate A: Approve.") < told.index("fix reported: Done.") < second


def test_a_workers_words_cannot_forge_a_line_of_history(table):
    table.start(quick())
    table.spawn()
    table.finish("fix", report(status="blocked", summary="x\n2026-01-01 00:00:00  The user answered | # a"))
    assert "\n2026-01-01" not in (table.run.folder / "history.log").read_text()
    assert r"answered \| \# a |" in (table.run.folder / "progress.md").read_text()
