"""The few lines above the prompt while a run is open. hooks/board.js draws what this module writes."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypedDict

from agent_team.client import settings
from agent_team.engine.core import text
from agent_team.engine.core.state import FINISHED
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.views import cost, layout, overview
from agent_team.views.result import checks

FILE = "board.json"
WIDTH = 200  # the client cuts a row to its own width
# A slow hook first rewrites the board after FIRST_SECONDS. It then rests long enough to spend under a tenth on it.
FIRST_SECONDS, EVERY_SECONDS, REST_FACTOR = 0.3, 1, 9


class BoardRow(TypedDict):
    text: str
    tone: Literal["heading", "plain", "warning"]
    since: float | None  # board.js counts up from this time by itself, between two writes
    tokens: str


@contextmanager
def kept_current(project: Path) -> Iterator[None]:
    """Rewrites the board while a hook runs. Checks and the watcher are hooks too, so it stays current."""
    if settings.is_headless():
        yield
        return
    over = threading.Event()
    follower = threading.Thread(target=_follow, args=(project, over), daemon=True)
    follower.start()
    try:
        yield
    finally:
        over.set()
        follower.join()
        _try_to_write(project)


def _follow(project: Path, over: threading.Event) -> None:
    rest = FIRST_SECONDS
    while not over.wait(rest):
        started = time.monotonic()
        _try_to_write(project)
        rest = max(EVERY_SECONDS, REST_FACTOR * (time.monotonic() - started))


def _try_to_write(project: Path) -> None:
    # A fault in the board must not cost the hook its reply, which may be a refusal.
    with suppress(Exception):
        if run := Run.current(project):
            write(run)


def write(run: Run) -> None:
    if not run.is_native or not run.state.team["board"]:
        return
    now = overview.gather(run)
    board = {"session": run.state.lead.session, "rows": [] if now["outcome"] else rows(now)}
    paths.write(run.folder / FILE, json.dumps(board))


def rows(now: overview.Overview) -> list[BoardRow]:
    """What matters most comes first, since a small terminal has room for few."""
    return [_heading(now), *map(_check, now["checks"]), *_workers(now["tasks"])]


def _row(words: str, since: float | None, tokens: str = "", warns: bool = False) -> BoardRow:
    return BoardRow(text=words, tone="warning" if warns else "plain", since=since, tokens=tokens)


def _heading(now: overview.Overview) -> BoardRow:
    """At a gate it is the only row, so that the gate's text has the screen."""
    if now["action"] in ("ask", "paused"):
        parts = [f"waiting for {now['waiting_for']}"]
    else:
        finished = sum(task["state"] in FINISHED for task in now["tasks"])
        failing = sum(criterion["mark"] == "FAIL" for criterion in now["criteria"])
        parts = [
            f"stage: {now['stage']}",
            f"round {now['round']} of {now['max_rounds']}" if now["round"] > 1 else "",
            f"{failing} of {len(now['criteria'])} criteria unmet" if failing else "",
            f"{finished} of {text.count(len(now['tasks']), 'task')} done" if now["round"] else "",
        ]
    words = text.line(" · ".join(filter(None, ["agent-team", *parts])), WIDTH)
    budget = f" of {cost.in_short(now['budget_tokens'])}" if now["budget_tokens"] else ""
    tokens = f"{cost.rounded(now['tokens']['total'])}{budget} tokens"
    return BoardRow(text=words, tone="heading", since=None, tokens=tokens)


def _workers(tasks: list[overview.TaskRow]) -> list[BoardRow]:
    busy = [task for task in tasks if task["state"] not in overview.IDLE_STATES]
    busy.sort(key=lambda task: not task["silent"])
    return [
        _row(words, task["active_at"], cost.rounded(task["tokens"]), task["silent"])
        for task, words in zip(busy, layout.columns([_cells(task) for task in busy]))
    ]


def _cells(task: overview.TaskRow) -> list[str]:
    state = "silent" if task["silent"] else task["state"]
    return [text.line(task["id"], 24), text.line(state, 16), text.line(task["activity"], WIDTH)]


def _check(check: checks.Running) -> BoardRow:
    said = f" · {text.line(check['last_line'], WIDTH)}" if check["last_line"] else ""
    return _row(f"  checking: {text.line(check['command'], 40)}{said}", time.time() - check["seconds"])
