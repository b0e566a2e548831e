"""Patterns that match nothing, or less than they were plainly meant to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable

from agent_team.engine.core import globs, text

Covers = Callable[[str, Iterable[str]], bool]


def of_owns(owns: list[str], files: list[str]) -> list[str]:
    found = []
    for pattern in dict.fromkeys(owns):
        if not all(map(globs.is_plain, globs.meant(pattern))):
            found.append(_warning("owns", pattern, owns, files, lambda path, own: globs.covers(own, path)))
            continue
        # A plain name that matches nothing is a new file, unless an existing one differs from it only in case.
        for name in globs.meant(pattern):
            folder = name.lower() + "/"
            near = [file for file in files if (file.lower() + "/").startswith(folder)]
            if near and not any(globs.matches(name, file) for file in near):
                found.append(_nothing("owns", name, near))
    return list(filter(None, found))


def of_setting(key: str, pattern: str, patterns: list[str], files: list[str]) -> str:
    if pattern.startswith("!"):
        return f"{_name(key, pattern)} makes no exception: `!` is not supported. Narrow the other patterns."
    return _warning(key, pattern, patterns, files, globs.is_listed if key == "protected" else globs.is_test)


def _warning(key: str, pattern: str, patterns: list[str], files: list[str], covers: Covers) -> str:
    # `src/*` does not reach into subfolders, which often surprises.
    if posixpath.basename(pattern) == "*":
        wider = pattern + "*"
        if below := [file for file in files if covers(file, [wider]) and not covers(file, patterns)]:
            fix = f"Write `{text.line(wider, 80)}` for all below."
            return f"{_name(key, pattern)} misses {text.some(below, 3)}. {fix}"
    if any(covers(file, [pattern]) for file in files):
        return ""
    loose = ["**/" + re.sub(r"\*+", "**", one.lower().lstrip("/")) for one in globs.meant(pattern)]
    near = [file for file in files if globs.covers(loose, file.lower()) and not covers(file, patterns)]
    return _nothing(key, pattern, near)


def _nothing(key: str, pattern: str, near: list[str]) -> str:
    if not near:
        return f"{_name(key, pattern)} matches no file{' yet' if key == 'owns' else ''}."
    missed = text.some(near, 3)
    return f"{_name(key, pattern)} matches no file, and misses {missed}. Check its case and folders."


def _name(key: str, pattern: str) -> str:
    return f"`{text.line(pattern, 80)}` in `{key}`"
