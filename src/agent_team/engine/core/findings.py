"""A finding: a fault that somebody raised, and what became of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Literal

from agent_team.engine.core.structs import Struct
from agent_team.engine.core.trees import Trees

# `regression` fails on the candidate alone, `reproduced` fails on the old code too, and `not reproduced` passed.
Reproduction = Literal["regression", "reproduced", "not reproduced", "untried"]
Status = Literal["open", "fixed", "withdrawn"]


class Finding(Struct):
    id: str  # F1, F2, … in the order in which they were raised
    severity: str  # blocking or minor
    text: str
    file: str = ""
    line: int | None = None
    repro: str = ""  # a command that exits non-zero while the fault is there
    preexisting: bool = False
    also: list[str] = []  # the same fault in other readers' words

    raised_by: list[str] = []  # tasks; empty if the engine raised it
    round: int = 0
    raised_at: float = 0
    raised_on: Trees = {}  # the candidate that a reviewer last saw it in

    reproduction: Reproduction = "untried"  # what the first run of `repro` showed
    tried_on: Trees = {}  # the candidate that `repro` last ran on
    output: str = ""  # of its last failing run
    obstacle: str = ""  # why it could not be run there

    status: Status = "open"
    closed_by: str = ""  # the task that called it fixed or withdrew it; empty if `repro` passed
    closed_at: float = 0
    reason: str = ""  # the last that a reviewer gave for closing it, or for keeping it open
    dispute: str = ""  # why a builder thinks the behaviour right, until a reviewer has decided
    wanted: bool = False  # the user asked to have it mended
    waived: bool = False  # the user went on without a fix

    @property
    def is_reproducible(self) -> bool:
        """True if the engine has seen `repro` fail and can still run it. Otherwise it is a reviewer's word."""
        return self.reproduction in ("regression", "reproduced") and not self.obstacle

    @property
    def has_passed(self) -> bool:
        """True if it is fixed by the pass of its `repro`, rather than on a reviewer's word."""
        return self.status == "fixed" and not self.closed_by

    @property
    def is_for_builders(self) -> bool:
        """A preexisting finding, or one whose `repro` passes, goes to a builder only if the user asks."""
        is_doubtful = self.preexisting or self.reproduction == "not reproduced"
        return self.status == "open" and not self.waived and (self.wanted or not is_doubtful)

    @property
    def must_be_mended(self) -> bool:
        return self.is_for_builders and (self.wanted or self.severity == "blocking")

    def describe(self) -> str:
        return describe(vars(self))


class ReviewFolders(Struct):
    """What reviewers get beside the project, in the system's temporary folder."""

    round: int = -1  # in which they were last made
    scratch: str = ""  # for their scripts
    base_copy: str = ""  # the old code, in a run that builds nothing


def describe(item: Mapping[str, Any]) -> str:
    """`file:line: text`, from the fields of a finding in a report."""
    place = ":".join(str(item[key]) for key in ("file", "line") if item.get(key))
    return f"{place}: {item['text']}" if place else str(item["text"])


def to_try(findings: Mapping[str, Finding], candidate: Trees) -> list[Finding]:
    """Those whose `repro` has yet to run on this candidate. A fixed one runs too, since a fault can come back."""
    return [
        finding
        for finding in findings.values()
        if finding.repro and finding.tried_on != candidate and finding.reproduction != "not reproduced"
        if finding.status == "open" or finding.has_passed
    ]


def named_in(words: str, findings: Mapping[str, Finding]) -> list[str]:
    """The ids of the findings that the user's words mention, except fixed ones."""
    ids = dict.fromkeys(re.findall(r"\bF[0-9]+\b", words.upper(), re.ASCII))
    return [name for name in ids if name in findings and findings[name].status != "fixed"]
