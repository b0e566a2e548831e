"""Rounds, gates and what the user allowed at them."""

from __future__ import annotations

from agent_team.engine.core.events.changes import event, next_round, reopen
from agent_team.engine.core.state import State


@event
def round_started(state: State, redo: dict[str, list[str]]) -> None:
    next_round(state)
    state.wish, state.disturbed = "", []
    for task, feedback in redo.items():
        reopen(state, task, feedback)


@event
def gate_shown(state: State, key: str, call: str) -> None:
    same = state.shown is not None and state.shown["key"] == key
    since = state.shown["at"] if state.shown and same else state.last_event_at
    state.shown = {"key": key, "at": since, "call": call}


@event
def answered(state: State, gate: str, answer: str, note: str, how: str) -> None:
    state.shown = None
    state.nudges.clear()


@event
def stage_passed(state: State, task: str, stage: int) -> None:
    if task:
        state.tasks[task].accepted = True
    else:
        state.passed_stages.append(stage)


@event
def cap_raised(state: State, spawns: int) -> None:
    state.allowance += spawns


@event
def waived(
    state: State, text: str, criteria: list[str], verdicts: list[str], task: str = "", cap: str = ""
) -> None:
    state.waivers.append(text)
    state.waived.update(criteria)
    for name in verdicts:
        state.tasks[name].accepted = True
    if task:
        state.tasks[task].status, state.tasks[task].hold = "waived", None
    if cap:
        state.lifted.append(cap)
