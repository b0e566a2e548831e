"""Where existing tests were changed, skipped, removed or configured away."""

from __future__ import annotations

import re
from itertools import chain

from agent_team.engine.core.proof import ChangedTest
from agent_team.engine.proof import languages
from agent_team.engine.proof.kinds import Kinds
from agent_team.engine.proof.languages import depth
from agent_team.engine.proof.work import File, Hunk, shown, words

MOST_LINES = 30
WORST_FIRST = ("removed", "skipped", "changed", "configured")
SKIP = re.compile(
    r"(?i:\bskip|xfail|expectedFailure|importorskip)|\.(only|todo|failing)\b|\b[xf](it|describe|test)\("
    r"|#\[ignore|@(Ignore|Disabled)|__test__|go:build"
)
TEST = re.compile(
    r"""\s*(?:(?:async |pub )?(?:def|func|fn|mod|class|function) +(\w+)|(?:it|test|describe)\b[ (.]|@Test)"""
)
IMPORT = re.compile(r"\s*(import|from|use)\s|.*\brequire\(")
# Lines that can only add to what is tested.
ADDING = re.compile(r"\s*((self\.)?assert|expect\(|@|#|//)")
CLOSING = re.compile(r"\s*[})\]]")
# A runner calls functions with these names by itself, so a new one can change every test.
HOOK = re.compile(
    r"(?i:set_?up|tear_?down).*|load_tests|pytest_\w+|run|TestMain|init|assert\w*|fail\w*|__\w+__"
)


def find(kinds: Kinds, inside: list[File], doctests: bool) -> list[ChangedTest]:
    """`inside` has the tests that are inside source files, as if those held nothing else."""
    found = []
    for file in [*kinds.tests, *inside]:
        is_settings = file in kinds.settings
        for hunk in file.hunks if is_settings or file.old.strip() else []:
            if (is_settings or not _only_adds(file, hunk)) and _has_effect(file, hunk, doctests):
                part = hunk if is_settings else _without_additions(file, hunk)
                found.append(_describe(file, part, is_settings))
    return sorted(found, key=lambda change: WORST_FIRST.index(change["how"]))


def _has_effect(file: File, hunk: Hunk, doctests: bool) -> bool:
    before = file.without(hunk)
    if doctests and languages.DOCTEST.findall(before) != languages.DOCTEST.findall(file.new):
        return True
    # Expected output may look like prose, and every word of it counts.
    name = "" if languages.PROSE.fullmatch(file.path) else file.path
    return not languages.is_inert(name, before, file.new)


def _only_adds(file: File, hunk: Hunk) -> bool:
    """Whether a hunk holds only new tests, their helpers and imports, and further assertions."""
    old, new = ([line for line in some if line.strip()] for some in (hunk.old, hunk.new))
    for line in old:
        # An import may gain names, and the file's last line a line end.
        grown = (other for other in new if IMPORT.match(line) and words(line) < words(other))
        ended = (other for other in new if other.rstrip("\r\n") == line)
        if (same := next(chain(grown, ended), None)) is None:
            return False
        new.remove(same)
    heads: list[str] = []  # the lines that are not inside another new one
    for line in new:
        if not heads or depth(line) <= depth(heads[-1]):
            heads.append(line)
    known = words(file.old)
    if file.is_binary or not all(_is_addition(line, known) for line in heads):
        return False
    # A decorator or an open block at the hunk's end applies to the old lines that follow.
    last = next((line for line in reversed(heads) if not CLOSING.match(line)), "")
    after = next((line for line in file.new_lines[hunk.at + len(hunk.new) :] if line.strip()), "")
    is_open = bool(TEST.match(last)) and depth(after) > depth(last)
    return not (is_open or last.lstrip().startswith(("@", "#[")))


def _without_additions(file: File, hunk: Hunk) -> Hunk:
    """Leaves out the new tests that follow a rewritten line, so that the rewrite stands out."""
    starts = (at for at, line in enumerate(hunk.new) if at and hunk.old and TEST.match(line))
    end = next((at for at in starts if _only_adds(file, Hunk(hunk.at + at, [], hunk.new[at:]))), None)
    return Hunk(hunk.at, hunk.old, hunk.new[:end])


def _is_addition(line: str, known: set[str]) -> bool:
    """A second definition of a `known` name would replace the first."""
    if test := TEST.match(line):
        return not (test[1] in known or HOOK.fullmatch(test[1])) if test[1] else not SKIP.search(line)
    if IMPORT.match(line):
        return len(line.split()) == 2 or re.findall(r"\w+", line)[-1] not in known
    return bool(ADDING.match(line) or CLOSING.match(line)) and not re.search("autouse|go:build", line)


def _describe(file: File, hunk: Hunk, is_settings: bool) -> ChangedTest:
    old, new = ([] if file.is_binary else [line for line in some if line.strip()] for some in hunk[1:])
    was, now = shown(old, MOST_LINES), shown(new, MOST_LINES)
    change = ChangedTest(file=file.path, how="changed", line=hunk.at + 1, old=was, new=now)
    if is_settings:
        change["how"] = "configured"
    elif not file.after or (not new and any(map(TEST.match, old))):
        change["how"] = "removed"
    elif len(SKIP.findall("".join(new))) > len(SKIP.findall("".join(old))):
        change["how"] = "skipped"
    return change
