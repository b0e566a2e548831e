"""Path patterns: a plain path covers all below it, `*` stays inside a folder, `**` crosses folders.

The guards import this on every tool call, so it imports next to nothing.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

# The run's state and the team's rules. No plan can give these away.
PROTECTED = (
    ".git",
    ".agent-team",
    ".claude/agent-team",
    ".claude/agents/agent-team-*",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/worktrees",
)


def matches(pattern: str, path: str) -> bool:
    if "*" not in pattern:
        if pattern == ".":
            return not escapes(path)
        return path == pattern or path.startswith(pattern + "/")
    if escapes(path) and not escapes(pattern):
        return False
    parts = re.split(r"(\*\*/|\*\*|\*)", pattern)
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
    below = "" if "*" in pattern.rpartition("/")[2] else "(?:/.*)?"  # as in `packages/*/src`
    return bool(
        re.fullmatch("".join(wild.get(part) or re.escape(part) for part in parts) + below, path, re.S)
    )


def covers(patterns: Iterable[str], path: str) -> bool:
    return any(matches(pattern, path) for pattern in patterns)


def escapes(path: str) -> bool:
    return path == ".." or path.startswith(("../", "/"))


def is_protected(path: str, protected: Iterable[str]) -> bool:
    # Compared without case, since on macOS `.GIT` is `.git`.
    return ".git" in path.lower().split("/") or covers(PROTECTED, path.lower()) or covers(protected, path)


def overlap(one: str, other: str) -> bool:
    """Whether some path could match both patterns."""
    if "*" not in one and "*" not in other:
        return matches(one, other) or matches(other, one)
    if escapes(one) != escapes(other):
        return False
    return _meet(_segments(one), _segments(other), "**", lambda a, b: _meet(a, b, "*", str.__eq__))


def _segments(pattern: str) -> list[str]:
    if pattern == ".":
        return ["**"]
    segments = re.sub(r"\*\*(?=[^/])", "**/*", pattern).split("/")
    # A plain name with an extension is taken for a file, or `**/*.md` would overlap with `calc.py`.
    return segments if "*" in segments[-1] or "." in segments[-1][1:] else [*segments, "**"]


def _meet(one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Whether two sequences, in which `star` stands for any run of items, have a common instance."""
    seen, todo = set(), [(0, 0)]
    while todo:
        at = i, j = todo.pop()
        if at in seen or i > len(one) or j > len(other):
            continue
        seen.add(at)
        if at == (len(one), len(other)):
            return True
        if star in (*one[i : i + 1], *other[j : j + 1]):
            todo += [(i + 1, j), (i, j + 1)]
        elif i < len(one) and j < len(other) and same(one[i], other[j]):
            todo.append((i + 1, j + 1))
    return False
