"""The ledger's events in words, one line each."""

from __future__ import annotations

from agent_team.engine.core import events, text
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup, units


def sentence(event: events.Event) -> str:
    return text.line(event.describe()[:2000], 1000)


def log(run: Run) -> str:
    said = ((at, sentence(events.decode(kind, fields))) for _, at, kind, fields in lookup.own_events(run))
    return "".join(f"{units.moment(at, seconds=True)}  {line}\n" for at, line in said if line)
