"""What the checks show about the work, beyond that they pass, as the ledger stores it.

Paths are from the project. Each `reason` is whole sentences for people, and may hold file names.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, TypedDict

Verdict = Literal["proven", "unproven", "untried"]
SearchStatus = Literal["done", "ran_out", "off", "untried"]  # ran_out and off are said of the time budget


class Outcome(NamedTuple):
    """Of one run of a command."""

    exit: int | None  # None if it timed out
    output: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.exit == 0


class CheckProof(TypedDict):
    """Whether a passing check would have failed without the work."""

    proof: Verdict  # proven: it fails on the old code; unproven: it passes there too; untried: nobody knows
    reason: str
    # Only `regression` criteria use it, so it is meant to pass on the old code. Whatever `proof` says, it
    # is then no cause for alarm. It is run on the old code only if no other check proves the work.
    guard: bool
    no_tests: bool  # its runner says that no test ran, which is worth saying even of a guard
    output: str  # the end of the failure behind `proof`, on the old code or in the copy; else empty


class ChangedTest(TypedDict):
    """One place where tests that were already there now do something else. A test that was added is none."""

    file: str
    how: Literal["removed", "skipped", "configured", "changed"]  # configured: a test runner's settings
    line: int  # in the new file; 1 if that is gone
    old: list[str]  # empty if lines were only added; a long list ends with a line that counts the rest
    new: list[str]  # likewise


class OldTests(TypedDict):
    """How one check fares on the new code, with the tests as they were before the work."""

    status: Literal["pass", "fail", "untried"]
    reason: str
    output: str  # the end of it, unless they pass


class Piece(TypedDict):
    """A change to the source that can be taken back without any check failing."""

    file: str
    start: int  # its first and last line in the new file; for removed lines, where they were
    end: int
    excerpt: str  # its first lines, marked with - and + as in a diff


class Search(TypedDict):
    """How far the search for untested pieces got. Only with `done` does finding none mean anything."""

    status: SearchStatus
    tried: int
    pieces: int  # how many there are to try
    reason: str  # what was left out and why; empty if nothing was


class Proof(TypedDict):
    key: str  # a digest of all that it was made from: it holds while that stays the same
    empty: bool  # the work changed no file
    checks: dict[str, CheckProof]  # by command
    changed_tests: list[ChangedTest]  # the worst first
    old_tests: dict[str, OldTests]  # by command; empty if no existing test changed
    untested: list[Piece]
    search: Search
    old_copy: str  # the project's folder in a copy of the old code, for reviewers; empty if there is none


HOW = {
    "removed": "a test was removed",
    "skipped": "a test is now skipped",
    "configured": "the test runner's settings changed",
    "changed": "a test was rewritten",
}


def in_words(change: ChangedTest) -> str:
    only_added = change["how"] == "changed" and change["new"] and not change["old"]
    how = "lines were added to the tests" if only_added else HOW[change["how"]]
    return f"{change['file']}:{change['line']}: {how}"


def of_check(proof: Proof | None, command: str) -> CheckProof:
    """A check's proof, also where none was made: the check is red, or the run is older than proofs."""
    if proof and command in proof["checks"]:
        return proof["checks"][command]
    reason = "It was not run on the old code."
    return CheckProof(proof="untried", reason=reason, guard=False, no_tests=False, output="")


def is_doubtful(check: CheckProof) -> bool:
    """Whether the user and the reviewer must be told that this check's pass says little."""
    return check["no_tests"] or (check["proof"] != "proven" and not check["guard"])


def proves_nothing(proof: Proof) -> bool:
    """Whether no check tells the new code from the old, as is right for a refactoring."""
    return all(check["proof"] != "proven" for check in proof["checks"].values())
