"""Taking each changed piece of code back alone, to find those that no check notices."""

from __future__ import annotations

import difflib
import time
from collections.abc import Iterator, Sequence

from agent_team.engine.core import text
from agent_team.engine.core.proof import Piece, Search, SearchStatus
from agent_team.engine.git.snapshots import Trees
from agent_team.engine.proof import languages
from agent_team.engine.proof.crossing import ON_NEW, ON_SPOILED, Crossing, runs_tests
from agent_team.engine.proof.trials import Check
from agent_team.engine.proof.work import File, Hunk, shown

EXCERPT_LINES = 6
UNUSABLE = "fails or does not read the changed files."
# Taking a piece back can make a test hang. So slow a run counts as noticing it.
SLOWER, SLACK_SECONDS = 5, 30


class _OutOfTime(Exception):
    pass


def search(crossing: Crossing, checks: Sequence[Check], budget: float) -> tuple[list[Piece], Search]:
    if not budget:
        return [], Search(status="off", tried=0, pieces=0, reason="")
    searcher = _Searcher(crossing, checks, time.monotonic() + budget)
    pieces, found, tried = _pieces(crossing), [], 0
    for number, (file, hunk) in enumerate(pieces, 1):
        if not searcher.can_tell() or time.monotonic() > searcher.deadline:
            break
        try:
            if not searcher.notices(file, hunk, f"without change {number} of {len(pieces)}"):
                found.append(_describe(file, hunk))
            tried += 1
        except _OutOfTime:
            continue  # a quicker check may still notice the next
    left_out = text.some([f"`{text.line(check.command, 60)}`" for check in searcher.left_out], 3)
    if pieces and not searcher.can_tell():
        reason = f"In a copy, {left_out} {UNUSABLE}" if checks else "There is no check."
        return [], Search(status="untried", tried=0, pieces=len(pieces), reason=reason)
    ran_out = tried < len(pieces)
    reasons = [f"The {budget:g} s for this ran out."] if ran_out else []
    reasons += [f"Tried without {left_out}: in a copy it {UNUSABLE}"] if left_out else []
    found.sort(key=lambda piece: (piece["file"], piece["start"]))
    status: SearchStatus = "ran_out" if ran_out else "done"
    return found, Search(status=status, tried=tried, pieces=len(pieces), reason=" ".join(reasons))


class _Searcher:
    def __init__(self, crossing: Crossing, checks: Sequence[Check], deadline: float) -> None:
        self.crossing, self.work, self.trials = crossing, crossing.work, crossing.trials
        self.deadline = deadline
        self.checks = sorted(checks, key=lambda check: check.now.seconds)
        self.left_out: list[Check] = []
        self.reading: list[Check] = []  # those that were seen to read the copy

    @property
    def usable(self) -> list[Check]:
        return [check for check in self.checks if check not in self.left_out]

    def can_tell(self) -> bool:
        """With the tests left out, a linter alone would call every piece untested."""
        is_lost = any(map(_tests_behaviour, self.left_out)) and not any(map(_tests_behaviour, self.usable))
        return bool(self.usable) and not is_lost

    def notices(self, file: File, hunk: Hunk, why: str) -> bool:
        content = file.without(hunk)
        trees = self.work.without([file]) if content == file.old else self.work.rewritten([file], content)
        if trees == self.work.old and any(c.before and not c.before.passed for c in self.checks):
            return True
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


def _pieces(crossing: Crossing) -> list[tuple[File, Hunk]]:
    """Each file's first piece, then each one's second, so that a short budget reaches every file."""
    code = crossing.kinds.code
    moved = {f.before for f in code if not f.after} & {f.after for f in code if not f.before}
    ranked = []
    for file in (file for file in code if moved.isdisjoint((file.before, file.after))):
        hunks = (part for hunk in file.hunks for part in ([hunk] if file.is_binary else _split(hunk)))
        active = (
            hunk
            for hunk in hunks
            if not languages.is_inert(file.path, file.without(hunk), file.new)
            if not crossing.changes_tests(file, file.without(hunk))
        )
        ranked += [(rank, file, hunk) for rank, hunk in enumerate(active)]
    return [(file, hunk) for _, file, hunk in sorted(ranked, key=lambda item: item[0])]


def _split(hunk: Hunk) -> Iterator[Hunk]:
    """Each added definition is a piece. Otherwise one import would vouch for all of a new module."""
    blocks = languages.blocks(hunk.new) if len(languages.blocks(hunk.old)) == 1 else [hunk.new]
    old = "".join(hunk.old)
    heir = max(blocks, key=lambda block: difflib.SequenceMatcher(None, old, "".join(block)).quick_ratio())
    at = hunk.at
    for block in blocks:
        yield Hunk(at, hunk.old if block is heir else [], block)
        at += len(block)


def _describe(file: File, hunk: Hunk) -> Piece:
    if file.is_binary:
        return Piece(file=file.path, start=1, end=1, excerpt="")
    filled = [hunk.at + number for number, line in enumerate(hunk.new, 1) if line.strip()]
    start, end = (filled[0], filled[-1]) if filled else (max(hunk.at, 1),) * 2
    removed = shown([f"-{line}" for line in hunk.old if line.strip()], EXCERPT_LINES)
    added = shown([f"+{line}" for line in hunk.new if line.strip()], EXCERPT_LINES)
    return Piece(file=file.path, start=start, end=end, excerpt="\n".join(removed + added))
