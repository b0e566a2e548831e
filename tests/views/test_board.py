"""What the board's file holds. tests/real_client/test_board.py sees it drawn."""

import json
import shutil
import subprocess

import pytest

from agent_team.views import board, overview
from agent_team.views.board import kept_current
from harness import REPOSITORY
from scenarios import FIX, task
from table import quick


@pytest.fixture(autouse=True)
def hooks_keep_the_board(table, monkeypatch):
    monkeypatch.setattr(board, "kept_current", kept_current)


def drawn(table):
    with board.kept_current(table.project.path):
        pass
    return json.loads((table.run.folder / board.FILE).read_bytes())


def lines(table):
    return [row["text"] for row in drawn(table)["rows"]]


def test_it_is_for_the_leads_session_and_empty_once_the_run_ends(table):
    table.start(quick())
    table.spawn()
    assert drawn(table)["session"] == table.session
    assert lines(table) == ["agent-team · stage: make · 0 of 2 tasks done", "  fix  running"]
    table.type("pause")
    assert "paused, and every guard is off" in lines(table)[0]
    table.type("abort")
    board.write(table.run)
    assert json.loads((table.run.folder / board.FILE).read_bytes())["rows"] == []


def test_a_silent_worker_comes_first_and_its_text_stays_text(table):
    parts = [task(f"part{n}", owns=[f"part{n}.py"]) for n in range(4)]
    table.start(quick(pattern="slices", tasks=[FIX, *parts]))
    now = overview.gather(table.run)
    now["tasks"] = [{**row, "state": "running"} for row in now["tasks"][:5]]
    now["tasks"][4].update(silent=True, activity="Bash a\n\x1b[2Jb")
    _, first, *others = board.rows(now)
    assert (first["text"].split(), first["tone"]) == (
        ["part3", "silent", "Bash", r"a", r"\x1b[2Jb"],
        "warning",
    )
    assert len(others) == 4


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


# Plays the client to the module: prints the timers and the rows after each turn's start.
CLIENT = """
import {readFile} from 'node:fs/promises'
const [module, root, session] = process.argv.slice(1)
const hooks = {}, passed = {props: {maxRows: 2}}
let timers = 0
const $ = {
  session: {root: async () => root, id: async () => session},
  fs: {read: path => readFile(path, 'utf8')},
  clock: {now: async () => Date.now(), every: () => (timers++, {cancel: () => timers--})},
  ui: {invalidate() {}, resolve: () => ({})},
}
globalThis.h = (_, props, ...children) => children
;(await import(module)).register((event, ...rest) => { hooks[event] = rest.at(-1) })
async function turn() {
  if (await hooks['turn.start']($, passed, event => event) !== passed) throw Error('the event was changed')
  console.log(timers, (await hooks['ui.render']($, passed, () => [])).length)
}
await turn(); await turn()
$.fs.read = async () => 'cut sho'
await turn()
"""


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_module_has_one_timer_while_its_session_leads_a_run_and_else_none(table, tmp_path):
    def timers_and_rows(session):
        command = ["node", "--input-type=module", "-e", CLIENT, module, table.project.path, session]
        return subprocess.check_output(command, text=True).splitlines()

    module = shutil.copy(REPOSITORY / "hooks/board.js", tmp_path / "board.mjs")
    assert timers_and_rows(table.session) == ["0 0"] * 3
    table.type("fix it")
    assert timers_and_rows(table.session) == ["1 1", "1 1", "0 0"]
    assert timers_and_rows("another") == ["0 0"] * 3
    file = table.run.folder / board.FILE
    file.write_text(json.dumps({"session": table.session, "rows": [{"text": "A row"}] * 5}))
    assert timers_and_rows(table.session)[0] == "1 2", "no more rows than the client has room for"
