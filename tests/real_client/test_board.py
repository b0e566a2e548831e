"""The live board, in a terminal of 80 by 24. A test leaves each screen in its temporary folder."""

import re
import threading
import time

import pytest

from harness import FIXED, Call, report, says, writes
from harness.machine import client_version
from scenarios import API, SUM, TESTS, bash, cast, plan, where

pytestmark = pytest.mark.skipif(client_version() < (2, 1, 287), reason="older clients load no module")
HEADING = r"^agent-team · .* tokens"


def test_the_board_follows_a_run_between_hooks_and_goes_with_it(client, model, project, tmp_path):
    def look(name, pattern):
        found = terminal.see(pattern)
        (tmp_path / f"{name}.txt").write_text(found.string, encoding="utf-8")
        return found

    def approve(name, gate):
        terminal.see(r"1\. Approve")
        model.wait(lambda: terminal.press("Escape") or time.sleep(1) or "1. Approve" not in terminal.screen)
        look(name, rf"^agent-team · waiting for your answer on {gate} .* tokens")
        terminal.send("/agent-team approve")

    def builder(me):
        yield bash("echo '**bold** <b>'")
        seen[0].wait(120)
        yield Call("Read", file_path=str(project / "calc.py"))  # for which no hook starts
        seen[1].wait(120)
        yield from writes({"calc.py": FIXED}, report())(me)

    seen, go = [threading.Event(), threading.Event()], tmp_path / "go"
    slow = f"printf '\\033[31mred\\033]0;x\\007\\n'; until [ -e {go} ]; do sleep 0.1; done; {TESTS}"
    cast(model, plan(criteria=[{**SUM, "check": slow}, API]), builder=builder)
    terminal = client.terminal(size=(80, 24))
    terminal.send("/agent-team fix the failing test")
    approve("gate-a", r"the plan \(gate A\)")
    look("baseline", r"^  checking: printf .* · red\\x1b\]0;x\\x07 +\d+ s")
    go.touch()

    row = r"^  fix  \w+  {} +\d+ s · ([\d.]+k?)"
    before = look("builder", row.format(re.escape("Bash echo '**bold** <b>'")))
    assert re.search(r"^agent-team · stage: make · 0 of 2 tasks done +[\d.]+k tokens", before.string, re.M)
    seen[0].set()
    assert look("later", row.format("Read calc.py"))[1] != before[1]
    seen[1].set()

    approve("gate-b", r"the result \(gate B\)")
    model.wait(lambda: where(client) == "done approved")
    model.wait(lambda: not re.search(HEADING, terminal.screen, re.M), lambda: terminal.screen)


def test_it_shows_when_the_model_starts_the_run(client, model, tmp_path):
    def lead(me):
        yield Call("Skill", skill="agent-team:start", args="fix the failing test")
        seen.wait(120)
        yield from says("Over to you.")(me)

    model.lead, seen = lead, threading.Event()
    client.allowed_tools.append("Skill")
    terminal = client.terminal(size=(80, 24))
    terminal.send("use a team to fix the failing test")
    terminal.see(r"^agent-team · stage: planning ")
    seen.set()
