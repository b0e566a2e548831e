"""Taking each piece of the change out, alone, to find those that no check notices."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.core.proof import Piece, Search, SearchStatus
from agent_team.engine.core.trees import Trees
from agent_team.engine.proof import languages, pieces
from agent_team.engine.proof.crossing import ON_NEW, ON_SPOILED, Crossing, runs_tests
from agent_team.engine.proof.kinds import LINTERS
from agent_team.engine.proof.pieces import Cut
from agent_team.engine.proof.trials import Check
from agent_team.engine.proof.work import File, lines, shown, words
from agent_team.engine.store import paths

EXCERPT_LINES = 6
MOST_FILES = 500  # Listing more would use up the budget. Each further file counts as one piece, not tried.
UNUSABLE = "fails or does not read the changed files."
# Taking a piece out can make a test hang. A run that is this much slower counts as noticing it.
SLOWER, SLACK_SECONDS = 5, 30


class _OutOfTime(Exception):
    pass


def search(
    crossing: Crossing, checks: Sequence[Check], budget: float, notes: Path
) -> tuple[list[Piece], Search]:
    """`notes` keeps the result for each piece, so that a later round spends its budget on the others."""
    searcher = _Searcher(crossing, checks, time.monotonic() + budget)
    tests = _test_lines(crossing, checks)
    noticed = _recall(notes, tests)
    untested: list[tuple[File, Cut]] = []
    total, tried = len(crossing.kinds.code[MOST_FILES:]), 0
    for file, cut in _interleaved(crossing):
        has_time, key = time.monotonic() < searcher.deadline, _key(file, cut)
        if has_time and key not in noticed and not _is_testable(crossing, file, cut):
            continue
        total += 1
        if any(file is other and outer.start <= cut.start < outer.end for other, outer in untested):
            tried += 1  # it lies inside a piece that is reported already
            continue
        if key not in noticed and has_time and searcher.can_tell():
            try:
                noticed[key] = searcher.notices(file, cut)
            except _OutOfTime:
                continue  # a quicker check may still notice the next
            if searcher.can_tell():
                paths.write(notes, json.dumps([sorted(tests), noticed]))
        tried += key in noticed
        if not noticed.get(key, True):
            untested.append((file, cut))
    left_out = text.some([f"`{text.line(check.command, 60)}`" for check in searcher.left_out], 3)
    if total and not searcher.can_tell():
        reason = f"In a copy, {left_out} {UNUSABLE}" if checks else "There is no check."
        return [], Search(status="untried", tried=0, pieces=total, reason=reason)
    reasons = [f"The {budget:g} s for this ran out."] if tried < total else []
    reasons += [f"Tried without {left_out}: in a copy it {UNUSABLE}"] if left_out else []
    found = sorted((_describe(*one) for one in untested), key=lambda piece: (piece["file"], piece["start"]))
    status: SearchStatus = "ran_out" if tried < total else "done"
    return found, Search(status=status, tried=tried, pieces=total, reason=" ".join(reasons))


def _test_lines(crossing: Crossing, checks: Sequence[Check]) -> set[str]:
    """A digest of each command, and of each line that the work added to the tests or removed from them."""
    found = {text.digest(check.command) for check in checks}
    for file in crossing.tests:
        old, new = set(lines(file.old)), set(file.new_lines)
        found |= {("+" if line in new else "-") + text.digest([file.path, line]) for line in old ^ new}
    return found


def _recall(notes: Path, tests: set[str]) -> dict[str, bool]:
    """The earlier results that still hold: "noticed" if tests were only added since, "not noticed" if none changed."""
    earlier, noticed = json.loads(notes.read_bytes()) if notes.exists() else ([], {})
    grew = tests.issuperset(earlier) and not any(line[0] == "-" for line in tests.difference(earlier))
    return {key: was for key, was in noticed.items() if (grew if was else tests == set(earlier))}


def _key(file: File, cut: Cut) -> str:
    """Names a piece by its text and the lines just above, which outlast a move within the file."""
    return text.digest([file.path, cut.hunk.old, file.new_lines[max(0, cut.start - 2) : cut.end]])


class _Searcher:
    def __init__(self, crossing: Crossing, checks: Sequence[Check], deadline: float) -> None:
        self.crossing, self.work, self.trials = crossing, crossing.work, crossing.trials
        self.deadline = deadline
        # A linter would notice the early return in an emptied function, and say nothing of its behaviour.
        tests = [check for check in checks if runs_tests(check) or not re.search(LINTERS, check.command)]
        self.checks = sorted(tests or checks, key=lambda check: check.now.seconds)
        self.left_out: list[Check] = []
        self.reading: list[Check] = []  # those that were seen to read the copy

    @property
    def usable(self) -> list[Check]:
        return [check for check in self.checks if check not in self.left_out]

    def can_tell(self) -> bool:
        """Whether the usable checks are enough. If only a linter were left, every piece would seem untested."""
        is_lost = any(map(_tests_behaviour, self.left_out)) and not any(map(_tests_behaviour, self.usable))
        return bool(self.usable) and not is_lost

    def notices(self, file: File, cut: Cut) -> bool:
        """A check that turns out to fail in the copy anyway, or not to read it, is left out from then on."""
        content, why = file.without(cut.hunk), f"without {file.path}:{cut.start + 1}"
        trees = self.work.mixed([file], {} if content == file.old else {file: content})
        for check in self.usable:
            if self.trials.obstacle(check):
                self.left_out.append(check)
            elif not self._passes(check, trees, why):
                if self._passes(check, self.work.new, ON_NEW):
                    self.reading.append(check)
                    return True
                self.left_out.append(check)
        for check in self.usable:
            old = self.trials.known(check, self.crossing.old_code)
            is_reading = check in self.reading or (old and not old.passed)
            if not is_reading and self._passes(check, self.crossing.spoiled, ON_SPOILED):
                self.left_out.append(check)
        return False

    def _passes(self, check: Check, trees: Trees, why: str) -> bool:
        patience = min(check.timeout, check.now.seconds * SLOWER + SLACK_SECONDS)
        if outcome := self.trials.known(check, trees, patience):
            return outcome.passed
        left = self.deadline - time.monotonic()
        if left <= check.now.seconds:
            raise _OutOfTime
        outcome = self.trials.run(check, trees, why, min(left, patience))
        if outcome.exit is None and left < patience:
            raise _OutOfTime
        return outcome.passed


def _tests_behaviour(check: Check) -> bool:
    return runs_tests(check) or bool(check.before and not check.before.passed)


def _interleaved(crossing: Crossing) -> list[tuple[File, Cut]]:
    """Each file's first piece, then each one's second, so that a short budget reaches every file."""
    code = crossing.kinds.code[:MOST_FILES]
    moved = {f.before for f in code if not f.after} & {f.after for f in code if not f.before}
    ranked = [
        (rank, file, cut)
        for file in code
        if moved.isdisjoint((file.before, file.after))
        for rank, cut in enumerate(_cuts(file))
    ]
    return [(file, cut) for _, file, cut in sorted(ranked, key=lambda item: item[0])]


def _cuts(file: File) -> Iterator[Cut]:
    """Each hunk, then the new functions and branches in it. A hunk that holds nothing else is no piece itself."""
    functions = pieces.functions(file)
    for hunk in file.hunks:
        span = range(hunk.at, hunk.at + len(hunk.new))
        inner = [*(cut for cut in functions if cut.start in span), *pieces.branches(file, hunk)]
        rest = set(span).difference(*(range(cut.start, cut.end) for cut in inner))
        if hunk.old or not inner or any(words(file.new_lines[number]) for number in rest):
            yield Cut(hunk, span.start, span.stop)
        yield from sorted(inner, key=lambda cut: cut.start)


def _is_testable(crossing: Crossing, file: File, cut: Cut) -> bool:
    """Whether taking the piece out changes the code's behaviour, and leaves the file's own tests as they are."""
    content = file.without(cut.hunk)
    tests = partial(languages.tests_inside, file.path, doctests=crossing.doctests)
    if cut.hunk not in file.hunks and languages.breaks_syntax(file.path, file.new, content):
        return False  # It only looked like a branch, as an `if` in a comprehension does.
    keeps_tests = tests(content).split() == tests(file.new).split()
    return keeps_tests and not languages.is_inert(file.path, content, file.new)


def _describe(file: File, cut: Cut) -> Piece:
    if file.is_binary:
        return Piece(file=file.path, start=1, end=1, excerpt="")
    new = file.new_lines[cut.start : cut.end]
    filled = [cut.start + number for number, line in enumerate(new, 1) if line.strip()]
    start, end = (filled[0], filled[-1]) if filled else (max(cut.start, 1),) * 2
    old = cut.hunk.old if cut.hunk in file.hunks else []
    removed = shown([f"-{line}" for line in old if line.strip()], EXCERPT_LINES)
    added = shown([f"+{line}" for line in new if line.strip()], EXCERPT_LINES)
    return Piece(file=file.path, start=start, end=end, excerpt="\n".join(removed + added))
