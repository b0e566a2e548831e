import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agent_team.engine.core import events
from agent_team.engine.git import stores
from harness import FIXED, REPOSITORY, report, write_tree
from scenarios import SUM, plan
from table import quick
from views.support import as_if_cloned, finish, forge

APART = quick(isolation="worktree")
EVERYTHING = ("cleanup", "--yes", "--older-than", "0")


def refs(project):
    return project.in_store("for-each-ref", "--format=%(refname)").split()


def end(table):
    table.type("abort")
    table.end_turn()


def test_it_lists_first_and_spares_a_recent_run(table, cli, project):
    finish(table)
    folder = table.run.folder
    assert "`report` and `undo` need it" in cli("cleanup", "--yes").out
    listed = cli("cleanup", "--older-than", "0").out
    assert "snapshots in" in listed
    assert "Nothing has been removed yet" in listed
    assert folder.exists()
    assert refs(project)

    assert cli(*EVERYTHING).out.startswith("Removed:")
    assert (folder.exists(), project.stores) == (False, [])
    assert project.git("status", "--porcelain") == " M calc.py"


def test_the_typed_verb_only_says_how_to_go_ahead(table):
    table.start(quick())
    table.spawn()
    table.type("abort")  # and the client is closed before the lead's turn ends
    for _ in range(2):
        assert table.type("cleanup")["reason"].endswith("scripts/agent-team cleanup --yes")
    assert (table.project / ".agent-team/open").exists()


def test_it_closes_a_run_whose_lead_never_did(table, cli, project):
    table.start(quick())
    table.run.record(events.Ended(outcome="aborted"))
    cli("cleanup", "--yes")
    assert not (project / ".agent-team/open").exists()


def test_an_open_run_is_not_touched(table, cli, project):
    table.start(APART)
    table.spawn()
    before = refs(project)
    assert cli(*EVERYTHING, "--json").json["remove"] == []
    assert (table.tree("fix").exists(), refs(project)) == (True, before)


def test_a_merged_worktree_goes_unless_it_has_changed_since(table, cli, project):
    table.start(APART)
    table.build()
    worktree = table.tree("fix")
    end(table)
    (worktree / "afterthought").write_text("x")
    assert "unmerged work of fix-1" in cli(*EVERYTHING).out
    (worktree / "afterthought").unlink()
    cli("cleanup", "--yes")
    assert not worktree.exists()
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_unmerged_work_stays_in_its_worktree_and_then_on_its_ref(table, cli, project):
    table.start(APART)
    table.build(message=report(status="blocked"))
    worktree = table.tree("fix")
    end(table)
    cli(*EVERYTHING)
    assert (worktree / "calc.py").read_text() == FIXED

    project.git("worktree", "remove", "--force", str(worktree))
    assert "unmerged work of fix-1" in cli(*EVERYTHING).out
    [ref] = refs(project)
    assert project.in_store("show", f"{ref}:calc.py") == FIXED.rstrip()


def test_what_undo_took_back_and_a_document_stay(table, cli, project):
    finish(table)
    kept = cli("undo", "--json").json["refs"]["."]
    document = table.run.document_file
    document.write_text("The answer.")
    assert "document.md, is nowhere else" in cli(*EVERYTHING).out
    document.unlink()
    cli(*EVERYTHING)
    assert (refs(project), document.parent.exists()) == ([kept], False)


def test_a_store_stays_until_the_last_run_that_uses_it_is_gone(table, cli, project, tmp_path):
    finish(table)
    project.git("worktree", "add", str(tmp_path / "linked"))
    (namesake := tmp_path / "linked/.agent-team/runs" / table.run.id).mkdir(parents=True)
    stores.of(tmp_path / "linked", namesake)
    before = refs(project)
    cli(*EVERYTHING)
    assert refs(project) == before
    namesake.rmdir()
    cli("cleanup", "--yes")
    assert refs(project) == before
    cli(*EVERYTHING)
    assert project.stores == []


def test_only_the_runs_own_tasks_leave_the_clients_lists(table, cli):
    def entry(subject, description=""):
        return json.dumps({"subject": subject, "description": description})

    finish(table)
    run, lists = table.run, Path.home() / ".claude/tasks"
    ours = {"a/1.json": entry(f"[{run.id}] fix", f"{run.folder}/briefs/fix-1.md"), "a/.lock": ""}
    others = {
        "b/2.json": entry("The user's own"),
        "b/3.json": entry(f"[{run.id}-2] fix"),
        "b/4.json": "{broken",
        "c/1.json": entry(f"[{run.id}] fix", f"/elsewhere/.agent-team/runs/{run.id}/briefs/fix-1.md"),
    }
    write_tree(lists, {**ours, "b/1.json": entry(f"[{run.id}] review"), **others})
    cli("cleanup", "--yes")
    assert {path.relative_to(lists).as_posix() for path in lists.glob("*/*")} == set(others)
    assert not (lists / "a").exists()


def test_a_cloned_ledger_has_no_power(table, cli, project, tmp_path):
    finish(table)
    project.git("worktree", "add", str(tmp_path / "private"))
    forge(
        table,
        "isolated",
        task="fix",
        worktrees={".": str(tmp_path / "private")},
        start=table.run.state.tree.base,
        content=table.run.state.tree.base,
    )
    assert "private" in str(cli("cleanup", "--json").json["remove"])
    as_if_cloned(table)
    assert cli(*EVERYTHING, "--json").json["remove"] == []
    assert (tmp_path / "private/calc.py").exists()
    assert refs(project)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows whose a process is")
def test_it_stops_the_runs_check_and_not_its_lookalike(table, cli, project):
    check = "touch ~/started; sleep 50"
    table.type("fix it")
    table.write_plan(plan(criteria=[{**SUM, "check": check}]))
    table.end_turn()
    table.type("approve")
    env = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(REPOSITORY)}
    stop = json.dumps({"session_id": table.session, "cwd": str(project.path), "hook_event_name": "Stop"})
    with (
        subprocess.Popen(["sh", REPOSITORY / "hooks/stop.sh"], env=env, stdin=subprocess.PIPE) as hook,
        subprocess.Popen(["sleep", "50"], cwd=project.path, start_new_session=True) as lookalike,
    ):
        try:
            hook.stdin.write(stop.encode())
            hook.stdin.close()
            while not (Path.home() / "started").exists():
                assert hook.poll() is None
                time.sleep(0.05)
            assert "process" not in cli("cleanup", "--yes").out
            table.type("abort")
            assert f"the check `{check}`" in cli("cleanup", "--yes").out
            hook.wait(20)
            assert lookalike.poll() is None
        finally:
            hook.kill()
            lookalike.kill()


def test_an_age_must_be_a_number_of_days(cli, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli("cleanup", "--older-than", "nan")
    assert "is no number of days" in capsys.readouterr().err
