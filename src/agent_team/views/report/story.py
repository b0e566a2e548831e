"""A run's history, from replaying its ledger: earlier rounds, checks, gates and objections."""

from __future__ import annotations

import copy
from typing import NamedTuple

from agent_team.engine.core import events
from agent_team.engine.core.state import Result
from agent_team.engine.runtime.run import Run
from agent_team.views import history, lookup
from agent_team.views.result import RunResult
from agent_team.views.result.criteria import Standing


class CheckRun(NamedTuple):
    result: Result
    ended_at: float
    when: str


class Wait(NamedTuple):
    """The time that a gate was in front of the user."""

    start: float
    end: float
    said: str


class Objection(NamedTuple):
    at: float
    kind: str
    who: str
    what: str
    why: str


class Story(NamedTuple):
    rounds: list[list[Standing]]  # the criteria at the end of each round but the last
    checks: list[CheckRun]
    waits: list[Wait]
    objections: list[Objection]


def replay(run: Run) -> Story:
    story, past = Story([], [], [], []), copy.copy(run)
    first = lookup.own_events(run)[0][0]
    for seq, at, kind, fields in run.ledger.events():
        event = events.decode(kind, fields)
        if isinstance(event, events.Opened):
            past.state = event.state(at)
        else:
            if seq > first:
                _note(story, past, at, event)
            events.apply(past.state, at, event)
    return story


def _note(story: Story, past: Run, at: float, event: events.Event) -> None:
    """`past` is the run as it was just before the event."""
    state = past.state
    if isinstance(event, events.RoundStarted):
        story.rounds.append(RunResult(past).criteria)
    elif isinstance(event, events.Checked):
        when = (
            f"round {state.round}" if any(worker.round for worker in state.workers()) else "before the work"
        )
        story.checks.append(CheckRun(event.result, at, when))
    elif isinstance(event, events.Answered) and state.user.shown:
        story.waits.append(Wait(state.user.shown["at"], at, history.sentence(event)))
    elif isinstance(event, events.Refused):
        what = event.what.replace(f"{past.project}/", "")
        story.objections.append(Objection(at, "refused", event.who, what, event.why))
    elif isinstance(event, (events.SentBack, events.Interrupted, events.Lost, events.Voided)):
        story.objections.append(Objection(at, event.kind.replace("_", " "), event.task, "", event.why))
