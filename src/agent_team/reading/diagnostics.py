"""What `render` and `validate` find wrong in a file, with its place and its fix."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from agent_team.engine.core.text import printable

Severity = Literal["error", "warning"]


class Diagnostic(NamedTuple):
    file: str
    line: int
    severity: Severity
    cause: str
    fix: str

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}: {self.severity}: {self.cause} {self.fix}")


def has_errors(findings: Iterable[Diagnostic]) -> bool:
    return any(finding.severity == "error" for finding in findings)
