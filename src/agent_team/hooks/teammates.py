"""Teammates: the same line as for subagents, held at the client's own TeammateIdle and TaskCompleted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_team.engine.run import Run

if TYPE_CHECKING:
    from agent_team.hooks.protocol import Payload, Reply


def read_as_stranger(run: Run, payload: Payload) -> Reply:
    return None


def idle(run: Run, payload: Payload) -> Reply:
    return None


def task_completed(run: Run, payload: Payload) -> Reply:
    return None


def wind_down(run: Run, payload: Payload) -> str | None:
    return None
