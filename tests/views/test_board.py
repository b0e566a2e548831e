"""What the board's file holds. tests/real_client/test_board.py sees it drawn."""

import json

import pytest

from agent_team.views import board, overview
from scenarios import FIX, plan, task


def drawn(table):
    with board.kept_current(table.project.path):
        pass
    return json.loads((table.run.folder / board.FILE).read_bytes())


def lines(table):
    return [row["text"] for row in drawn(table)["rows"]]


def test_it_is_for_the_leads_session_and_empty_once_the_run_ends(table):
    table.start()
    table.spawn()
    assert drawn(table)["session"] == table.session
    assert lines(table) == ["agent-team · stage: make · 0 of 2 tasks done", "  fix  running"]
    table.type("pause")
    assert "paused, and every guard is off" in lines(table)[0]
    table.type("abort")
    board.write(table.run)
    assert json.loads((table.run.folder / board.FILE).read_bytes())["rows"] == []


def test_many_workers_take_few_rows_and_a_silent_one_comes_first(table):
    parts = [task(f"part{n}", owns=[f"part{n}.py"]) for n in range(4)]
    table.start(plan(pattern="slices", tasks=[FIX, *parts]))
    now = overview.gather(table.run)
    now["tasks"] = [{**row, "state": "running"} for row in now["tasks"][:5]]
    now["tasks"][4].update(silent=True, activity="Bash a\n\x1b[2Jb")
    _, first, _, _, last = board.rows(now)
    assert (first["text"].split(), first["tone"]) == (
        ["part3", "silent", "Bash", r"a", r"\x1b[2Jb"],
        "warning",
    )
    assert last["text"] == "  and 2 more"


@pytest.mark.parametrize("why", ["the setting", "no screen", "a copied run"])
def test_no_file_is_written(table, monkeypatch, why):
    if why == "no screen":
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    table.type("fix it")
    run = table.run
    (run.folder / board.FILE).unlink(missing_ok=True)
    if why == "the setting":
        run.state.team["board"] = False
        monkeypatch.setattr(board.Run, "current", lambda project: run)
    if why == "a copied run":
        (run.folder / "seal").unlink()
    with board.kept_current(table.project.path):
        pass
    assert not (run.folder / board.FILE).exists()


def test_a_board_that_cannot_be_written_costs_no_hook_its_reply(table):
    table.type("fix it")
    (table.run.folder / board.FILE).unlink(missing_ok=True)
    (table.run.folder / board.FILE).mkdir()
    with board.kept_current(table.project.path):
        reply = table.type("status")
    assert "planning" in reply["reason"]
