"""Why a task has to run again, and what the user has waived. Briefs and views turn these into sentences."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from agent_team.engine.core.structs import Struct


class _Details(TypedDict, total=False):
    id: str  # of a criterion or a finding
    text: str
    paths: list[str]
    result: Any  # a check's `Result`, or None if it has none


class Feedback(_Details):
    kind: Literal[
        "wish",  # the user asks for `text`, or for another pass if that is empty
        "check",  # the check of criterion `id` gave `result`
        "verdict",  # criterion `id` was judged failed, with `text` as the evidence
        "finding",  # finding `id` is to be mended
        "stopped",  # the last attempt ended with `text`
        "answer",  # the user's `text`, in reply to that
        "granted",  # the user lets the task write `paths` too
        "conflict",  # merging left a conflict in `paths`, with the work of task `text`
        "note",  # `text`, as it stands
    ]


class Waiver(Struct):
    topic: str  # of the gate at which it was given
    round: int
    task: str = ""  # the task that was waived, if any
    why: str = ""  # why that task could not finish
    criteria: list[str] = []  # their texts, since a later plan may drop them
    findings: list[str] = []  # ids
    note: str = ""  # the user's
