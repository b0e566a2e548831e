"""A fault in a file, with its place and its fix."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    file: str
    line: int
    severity: Severity
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {self.cause} {self.fix}"


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A fix for a misspelt word: the nearest known one, else `otherwise`, else all of them."""
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    if close:
        return f"Did you mean `{by_case[close[0]]}`?"
    return otherwise or f"Use one of: {', '.join(by_case.values())}."
