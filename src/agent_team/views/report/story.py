"""What the state no longer shows, from playing the ledger again: earlier rounds, checks, gates and objections."""

from __future__ import annotations

import copy
from typing import NamedTuple

from agent_team.engine.core import events
from agent_team.engine.core.state import Result
from agent_team.engine.runtime.run import Run
from agent_team.views import criteria, history, lookup


class Check(NamedTuple):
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
    marks: dict[int, dict[str, criteria.Outcome]]  # by round and criterion
    redo: dict[int, dict[str, list[str]]]  # each round's feedback, by task
    checks: list[Check]
    waits: list[Wait]
    objections: list[Objection]


def tell(run: Run) -> Story:
    story, past = Story({}, {}, [], [], []), copy.copy(run)
    first = lookup.own_events(run)[0][0]
    for seq, at, kind, fields in run.ledger.events():
        event = events.decode(kind, fields)
        if isinstance(event, events.Opened):
            past.state = event.state(at)
        else:
            if seq > first:
                _note(story, past, at, event)
            events.apply(past.state, at, event)
    if run.state.plan.approved:
        story.marks[run.state.round] = {found.criterion["id"]: found for found in criteria.current(run)}
    return story


def _note(story: Story, past: Run, at: float, event: events.Event) -> None:
    """`past` is the run as it was just before the event."""
    state = past.state
    if isinstance(event, events.RoundStarted):
        story.marks[state.round] = {found.criterion["id"]: found for found in criteria.worst_first(past)}
        story.redo[state.round + 1] = event.redo
    elif isinstance(event, events.Checked):
        when = "before the work" if state.evidence.baseline is None else f"round {state.round}"
        story.checks.append(Check(event.result, at, when))
    elif isinstance(event, events.Answered) and state.user.shown:
        story.waits.append(Wait(state.user.shown["at"], at, history.sentence(event)))
    elif isinstance(event, events.Refused):
        what = event.what.replace(f"{past.project}/", "")
        story.objections.append(Objection(at, "refused", event.who, what, event.why))
    elif isinstance(event, (events.SentBack, events.Interrupted, events.Lost, events.Voided)):
        story.objections.append(Objection(at, event.kind.replace("_", " "), event.task, "", event.why))
