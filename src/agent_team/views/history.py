"""The ledger's events in words, one line each."""

from __future__ import annotations

import time
from pathlib import Path

from agent_team.engine.core import events, text
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import ledger, paths
from agent_team.views import lookup


def moment(at: float, seconds: bool = False) -> str:
    return time.strftime("%Y-%m-%d %H:%M" + (":%S" if seconds else ""), time.localtime(at))


def sentence(event: events.Event) -> str:
    return text.line(event.describe()[:2000], 1000)


def log(run: Run) -> str:
    return _lines(lookup.own_events(run))


def _lines(rows: list[ledger.Event]) -> str:
    said = ((at, sentence(events.decode(kind, fields))) for _, at, kind, fields in rows)
    return "".join(f"{moment(at, seconds=True)}  {line}\n" for at, line in said if line)


def update(run: Run) -> None:
    """Add the new events to history.log. If something else has changed that file, write it all again."""
    file, mark = run.folder / "history.log", run.folder / ".history"
    with run.turn("history"):
        seq, _, left = mark.read_text("ascii", "replace").partition(" ") if mark.is_file() else ("", "", "")
        if seq.isdecimal() and left == _stamp(run, file):
            rows = run.ledger.events(int(seq))
            with file.open("a", encoding="utf-8", errors="backslashreplace") as appended:
                appended.write(_lines(rows))
        else:
            rows = lookup.own_events(run)
            paths.write(file, _lines(rows))
        if rows:
            paths.write(mark, f"{rows[-1][0]} {_stamp(run, file)}")


def _stamp(run: Run, file: Path) -> str:
    return ascii([run.state.lead.seal, file.lstat().st_size if file.is_file() else None])
