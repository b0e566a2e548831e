"""Fold a fault that repeats into one finding, so that it does not bury the others."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterable

from agent_team.reading.diagnostics import Diagnostic

MANY = 5
_NAME = re.compile(r"`[^`]*`")


def folded(findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    by_file = _fold(findings, lambda f: (f.file, f.severity, _NAME.sub("", f.cause, count=1)), _with_names)
    return _fold(by_file, lambda f: (f.severity, f.cause, f.fix), _with_places)


def _fold(
    findings: Iterable[Diagnostic],
    kind: Callable[[Diagnostic], Hashable],
    join: Callable[[list[Diagnostic]], list[Diagnostic]],
) -> list[Diagnostic]:
    groups: dict[Hashable, list[Diagnostic]] = {}
    for finding in sorted(set(findings)):
        groups.setdefault(kind(finding), []).append(finding)
    return sorted(f for group in groups.values() for f in (join(group) if len(group) >= MANY else group))


def _with_names(alike: list[Diagnostic]) -> list[Diagnostic]:
    """One file's findings that differ only in a name, such as its unknown tools."""
    fixes = {name[0]: finding.fix for finding in alike if (name := _NAME.search(finding.cause))}
    if len(fixes) < 2:
        return alike
    usual = max(fixes.values(), key=list(fixes.values()).count)
    own = [f"For {name}: {fix}" for name, fix in fixes.items() if fix != usual]
    if own:
        usual = f"For {', '.join(name for name in fixes if fixes[name] == usual)}: {usual}"
    cause = f"{alike[0].cause} The same goes for {', '.join(list(fixes)[1:])}."
    return [alike[0]._replace(cause=cause, fix=" ".join([*own, usual]))]


def _with_places(same: list[Diagnostic]) -> list[Diagnostic]:
    first, *others = same
    places = ", ".join(f"{os.path.relpath(f.file, os.path.dirname(first.file))}:{f.line}" for f in others)
    return [first._replace(cause=f"{first.cause} The same in {len(others)} more places: {places}.")]
