"""Where existing tests were changed, skipped, removed or configured away."""

from __future__ import annotations

import re

from agent_team.engine.core.proof import ChangedTest
from agent_team.engine.proof import languages
from agent_team.engine.proof.kinds import Kinds
from agent_team.engine.proof.work import File, Hunk, shown

MOST_LINES = 30
WORST_FIRST = ("removed", "skipped", "changed", "configured")
SKIP = re.compile(
    r"(?i:\bskip|xfail|expectedFailure|importorskip)|\.(only|todo|failing)\b|\b[xf](it|describe|test)\("
    r"|#\[ignore|@(Ignore|Disabled)|__test__|go:build"
)
TEST = re.compile(
    r"""\s*(?:(?:async |pub )?(?:def|func|fn|class|function) +(\w+)|(?:it|test|describe)\b[ (.]|@Test)"""
)
IMPORT = re.compile(r"\s*(import|from|use)\s|.*\brequire\(")
# Lines that can only add to what is tested, and names by which a runner hands over control.
ADDING = re.compile(r"\s*((self\.)?assert|expect\(|@|#\[|[})\]])")
HOOK = re.compile(
    r"(?i:set_?up|tear_?down).*|load_tests|pytest_\w+|run|TestMain|init|assert\w*|fail\w*|__\w+__"
)


def find(kinds: Kinds, doctests: bool) -> list[ChangedTest]:
    found = []
    for file in kinds.tests:
        is_settings = file in kinds.settings
        if not (is_settings or file.entry.old):
            continue
        for hunk in file.hunks:
            is_void = languages.is_inert("hunk" + _suffix(file), file.new, file.without(hunk))
            if not is_void and (is_settings or not _only_adds(file, hunk)):
                found.append(_describe(file, hunk, is_settings))
    for file in kinds.source:
        if old := set(languages.tests_inside(file.path, file.old, doctests)):
            new = set(languages.tests_inside(file.path, file.new, doctests))
            for hunk in file.hunks:
                gone, come = (
                    [line for line in some if line.rstrip("\r\n") in tests]
                    for some, tests in ((hunk.old, old), (hunk.new, new))
                )
                if (gone or come) and not _only_adds(file, part := Hunk(hunk.at, gone, come)):
                    found.append(_describe(file, part, False))
    return sorted(found, key=lambda change: WORST_FIRST.index(change["how"]))


def _suffix(file: File) -> str:
    """Expected output may look like prose, and every word of it counts."""
    return "" if languages.PROSE.fullmatch(file.path) else "." + file.path.rpartition(".")[2]


def _only_adds(file: File, hunk: Hunk) -> bool:
    """Whether a hunk holds only new tests, their helpers and imports, and further assertions."""
    old, new = ([line for line in some if line.strip()] for some in (hunk.old, hunk.new))
    # A line may gain a line end, and an import may gain names.
    for line in old:
        kept = (
            other
            for other in new
            if other.rstrip() == line.rstrip() or (IMPORT.match(line) and _words(line) < _words(other))
        )
        if (same := next(kept, None)) is None or (not IMPORT.match(line) and len(old) > 1):
            return False
        new.remove(same)
    if file.is_binary or any(SKIP.search(line) or "autouse" in line for line in new):
        return False
    known, inside = _words(file.old), None
    for line in new:
        depth = len(line) - len(line.lstrip())
        if inside is not None and depth > inside:
            continue
        inside = depth
        if test := TEST.match(line):
            # A second definition of a name replaces the first.
            if test[1] and (test[1] in known or HOOK.fullmatch(test[1])):
                return False
        elif IMPORT.match(line):
            if re.split(r"\W+", line.strip(" ;\r\n"))[-1] in known:
                return False
        elif not (ADDING.match(line) or line.lstrip().startswith(("#", "//"))):
            return False
    # A decorator at the end belongs to a test that was there.
    return not (new and new[-1].lstrip().startswith(("@", "#[")))


def _words(content: str) -> set[str]:
    return set(re.findall(r"\w+", content))


def _describe(file: File, hunk: Hunk, is_settings: bool) -> ChangedTest:
    old, new = ([] if file.is_binary else [line for line in some if line.strip()] for some in hunk[1:])
    change = ChangedTest(
        file=file.path,
        how="changed",
        line=hunk.at + 1,
        old=shown(old, MOST_LINES),
        new=shown(new, MOST_LINES),
    )
    if is_settings:
        change["how"] = "configured"
    elif not file.entry.new or (not new and any(map(TEST.match, old))):
        change["how"] = "removed"
    elif len(SKIP.findall("".join(new))) > len(SKIP.findall("".join(old))):
        change["how"] = "skipped"
    return change
