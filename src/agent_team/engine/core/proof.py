"""What the checks show about the work, beyond that they pass, as the ledger stores it.

Paths are from the project. Each `reason` is whole sentences for people, and may hold file names.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, TypedDict

Verdict = Literal["proven", "unproven", "untried"]
SearchStatus = Literal["running", "done", "ran_out", "off", "untried"]  # `off` if the time budget is 0

# What a check's trials can show: the verdict that follows, and the reason to give. `{}` stands for a detail.
CAUSES: dict[str, tuple[Verdict, str]] = {
    "fails_on_old": ("proven", "It fails on the old code, and passes on the new."),
    "hangs_on_old": ("proven", "It does not end within {} s on the old code, and passes on the new."),
    "fails_emptied": ("proven", "It fails on the old code, and also with the new functions emptied."),
    "shared": ("unproven", "It fails on the old code, but {} criteria share it, so it proves none alone."),
    "name_only": ("unproven", "It needs only the new names: it passes with the new functions emptied."),
    "no_tests": ("unproven", "No test ran."),
    "no_change": ("unproven", "No file changed."),
    "only_tests": ("unproven", "Only tests or their settings changed, so it passes on the old code too."),
    "passed_before": ("unproven", "It passed before the work too."),
    "passes_on_old": ("unproven", "It passes on the old code too."),
    "skips": ("unproven", "It now skips {} that ran on the old code."),
    "exits_early": ("unproven", "The test runner now exits before it reports any result."),
    "replayed": ("untried", "Its runner replayed a cached result. Turn that cache off in the check."),
    "flaky": ("untried", "It both fails and passes on the same code, so a failure shows nothing."),
    "nothing_to_empty": ("untried", "The old code only lacks a name, and there is no new function to empty."),
    "doctests": ("untried", "The doctests in {} changed, and cannot be parted from the new code."),
    "own_script": ("untried", "It only runs {}, which the work changed."),
    "guard": ("untried", "It guards what worked before; another check proves the work."),
    "slow": ("untried", "It timed out on the old code, and nearly does on the new."),
    "old_packages": ("untried", "It passes with the old {} too, but on the packages installed now."),
    "reads_elsewhere": (
        "untried",
        "It passes in a copy even with the changed files spoiled: it tests none of them, or it reads them from "
        "the project's own folder, as with an editable install.",
    ),
    "no_trial": ("untried", "{}"),
}


class Outcome(NamedTuple):
    """How one run of a command ended."""

    exit: int | None  # None if it timed out
    output: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.exit == 0


class CheckProof(TypedDict):
    """Whether a passing check would have failed without the work."""

    proof: Verdict  # unproven: its pass says nothing of the work; untried: the engine could not find out
    cause: str  # a key of CAUSES
    reason: str
    # Only `regression` criteria use it, so it is meant to pass on the old code. Whatever `proof` says, it
    # is then no cause for alarm. It is run on the old code only if no other check proves the work.
    guard: bool
    no_tests: bool  # its runner says that no test ran, which is worth saying even of a guard
    output: str  # the end of the failure behind `proof`, on the old code or in the copy; else empty
    failure: str  # the failed assertion or error in it, as one line; may be empty


class ChangedTest(TypedDict):
    """One place where the work changed an existing test. Added tests do not count."""

    file: str
    how: Literal["removed", "skipped", "configured", "changed"]  # configured: a test runner's settings
    line: int  # in the new file; 1 if that is gone
    old: list[str]  # empty if lines were only added; a long list ends with a line that counts the rest
    new: list[str]  # empty if lines were only removed; cut short like `old`


class OldTests(TypedDict):
    """How one check fares on the new code, with the tests as they were before the work."""

    status: Literal["pass", "fail", "untried"]
    reason: str
    output: str  # the end of it, unless they pass


class Piece(TypedDict):
    """A change, a new function or a new branch that can be taken out without any check failing."""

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
    key: str  # a digest of its inputs, so that it is not made twice for the same ones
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
    """A check's proof, or `untried` if it has none, as a failing check does."""
    if proof and command in proof["checks"]:
        return proof["checks"][command]
    return because("no_trial", "It was not run on the old code.")


def because(
    cause: str, detail: object = "", guard: bool = False, output: str = "", failure: str = ""
) -> CheckProof:
    verdict, reason = CAUSES[cause]
    return CheckProof(
        proof=verdict,
        cause=cause,
        reason=reason.format(detail),
        guard=guard,
        no_tests=cause == "no_tests",
        output=output,
        failure=failure,
    )


def is_unfinished(proof: Proof | None) -> bool:
    """Whether the second pass, with the repeats and the search, is still to come."""
    return proof is not None and proof["search"]["status"] == "running"


def is_void(check: CheckProof) -> bool:
    """Whether the check's pass tested nothing, so that it does not even show that old behaviour holds."""
    return check["cause"] in ("no_tests", "replayed")


def tells_apart(check: CheckProof) -> bool:
    """Whether the check tells the new code from the old."""
    return check["proof"] == "proven" or check["cause"] == "shared"


def is_doubtful(check: CheckProof) -> bool:
    """Whether the user and the reviewer must be told that this check's pass says little."""
    return is_void(check) or (check["proof"] != "proven" and not check["guard"])


def proves_nothing(proof: Proof) -> bool:
    """Whether no check tells the new code from the old, as is right for a refactoring."""
    return not any(map(tells_apart, proof["checks"].values()))
