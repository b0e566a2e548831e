"""Reading a test runner's output. It is used only to doubt a proof that exit codes gave, never to grant one."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

SUMMARY = re.compile(
    r"""^(?: Ran\ \d+\ tests?\ in\ .*\s+(?:OK|FAILED|NO\ TESTS).*                           # unittest
        | =*\ ?(?:no\ tests\ ran|\d+\ (?:passed|failed|skipped|deselected|xfailed).*)\ in\ [\d.]+s.*  # pytest
        | test\ result:\ .*                                                                # cargo
        | \S\ (?:pass|fail|skipped|todo)\ \d+$                                             # node
        | \ *Tests:?\ +\d+\ (?:passed|failed|skipped|todo).* | No\ test(?:s|\ files)\ found.*  # Jest, Vitest
        | \ +\d+\ (?:passing|failing|pending)\b.*                                          # Mocha
        | \d+\ examples?,\ .*                                                              # RSpec
        | (?:ok\ *|\?\ *)\t.*                                                              # Go
    )""",
    re.M | re.X,
)
RAN = re.compile(r"(\d+) (?:passed|failed|xpassed|passing|failing)|^\S (?:pass|fail) (\d+)")
TOTAL = re.compile(r"^Ran (\d+)|^(\d+) example")
SKIPPED = re.compile(
    r"(\d+) (?:skipped|xfailed|ignored|pending|todo)|(?:skipped[= ]|todo |expected failures=)(\d+)"
)
# Node's messages end in a colon, and have the values in the lines before the stack.
VALUES = r"(?:(?<=:)(?:\n(?!\s*(?:at\ |code:|\u276f)).*){1,6})?"
# The line in which each runner says what went wrong.
FAILURE = re.compile(
    rf"""^(?:[\w@/.-]+:[\w:-]+:)?[ \t#]*(?![ \t#])(?:  # after a task runner's prefix, or an indent
          E\ +(assert\ .* | [\w.]+:\ .*)                                           # pytest
        | ([\w.]*(?:Error|Exception)(?:\ \[\w+\])?:\ (?!Failed\ to\ import).*{VALUES})  # most languages
        | (assert\ .*\n(?:[\ ^~]+\n)?AssertionError)$                              # Python, with no message
        | error:\ (?:\|-\n(.*{VALUES})|['"](?!test\ failed')(.*)['"]$)             # node, as TAP
        | (expect\(.*\n\s*\n.*\n.*)                                                # Jest
        | thread\ .*\ panicked\ at\ .*\n(.*(?:\n\ +left:.*\n\ +right:.*)?)         # cargo
        | (error\[E\d+\]:\ .* | \S+\.go:\d+:.* | panic:\ .*)                       # rustc, Go
        | (.*(?::\ (?:command\ )?not\ found|No\ such\ file).*)                     # the shell
    )""",
    re.M | re.X,
)
# The heading above the output of one failed test.
FAILED_TEST = re.compile(
    r"""^\ *(?: (?:FAIL|ERROR):\ (\S+)\ \([\w.]+\)  # unittest
        | _+\ (?:ERROR\ (?:collecting|at\ \w+\ of)\ )?([^_\s].*)\ _+$  # pytest
        | ---\ FAIL:\ (\S+)                      # Go
        | ----\ (\S+)\ stdout                    # cargo
        | not\ ok\ \d+\ -\ (.+)                  # node, as TAP
        | \u2716\ (.+?)\ \([\d.]+ms\)            # node
        | \u25cf\ (?!Console$)(.+)               # Jest
        | FAIL\ +\S+\ >\ (.+)                    # Vitest
    )""",
    re.M | re.X,
)
MISSING_NAME = re.compile(
    r"ImportError|ModuleNotFound|has no attribute|does not have the attribute|unexpected keyword|undefined method"
    r"|is not a (function|constructor)|not provide an export|Failed to (load|resolve)|[Cc]annot find"
    r"|not found|No such file|^error\[E|\.go:\d+:\d+:"  # the last two: any error of rustc or of Go's compiler
)
REPLAYED = re.compile(
    r"""cache\ hit,\ (?:replaying|suppressing)\ logs | Nx\ read\ the\ output\ from\ the\ cache
        | ^ok\ *\t.*\t\(cached\) | \(cached\)\ PASSED | ^>\ Task\ \S*:test\ FROM-CACHE  # Go, Bazel, Gradle""",
    re.M | re.X,
)


class Count(NamedTuple):
    ran: int
    skipped: int


class FailedTest(NamedTuple):
    name: str
    heading: str
    output: str


def count(output: str) -> Count | None:
    """None if the output has no summary of a runner that is known here."""
    summaries = SUMMARY.findall(output)
    if not summaries:
        return None
    ran = skipped = 0
    for summary in summaries:
        left_out = _sum(SKIPPED, summary)
        is_go_package = summary.startswith("ok") and "[no tests" not in summary
        ran += _sum(RAN, summary) + max(0, _sum(TOTAL, summary) - left_out) + is_go_package
        skipped += left_out
    return Count(ran, skipped)


def none_ran(output: str) -> bool:
    counted = count(output)
    return counted is not None and not counted.ran


def failures(output: str) -> list[str]:
    """The failed assertions and errors, each as one line."""
    return [
        " ".join(re.sub(r"\n[ ^~]+\n", " ", "".join(groups)).split()) for groups in FAILURE.findall(output)
    ]


def failed_tests(output: str) -> list[FailedTest]:
    """The failed tests, each with the output up to the next heading. If a heading repeats, the last one counts."""
    output = re.sub(r"(?m)^(FAILED|ERROR) \S+( - .*)?$", "", output)  # pytest's summary of all the tests
    found = list(FAILED_TEST.finditer(output))
    ends = [*(one.start() for one in found[1:]), len(output)]
    tests = (
        FailedTest("".join(one.groups("")), one[0].strip(), output[one.start() : end])
        for one, end in zip(found, ends)
    )
    return list({test.heading: test for test in tests}.values())


def as_pattern(heading: str) -> str:
    """For `grep -E`: the heading in any later run, where the test may have another number or take another time."""
    escaped = re.sub(r"[.*+?^$()[{|\\]", r"\\\g<0>", re.sub(r" \([\d.]+ms\)$", "", heading))
    return re.sub(r"^not ok \d+", "not ok [0-9]+", escaped)


def main_failure(output: str) -> str:
    """The first failure that is about behaviour, or else the first of any kind."""
    return min(failures(output), key=lambda line: bool(MISSING_NAME.search(line)), default="")


def shorten(output: str, size: int) -> str:
    """The last `size` characters, after those earlier lines that the other functions here need."""
    cut = len(output) - size
    headings = list(islice(FAILED_TEST.finditer(output), 50))
    wanted = [
        *headings,
        *filter(None, (FAILURE.search(output, one.end(), one.end() + size) for one in headings)),
        *islice(FAILURE.finditer(output), 3),
        *islice(REPLAYED.finditer(output), 1),
        *SUMMARY.finditer(output),
    ]
    earlier = {found.start(): found[0][:500] for found in wanted if found.start() < cut}
    return "".join(f"{earlier[start]}\n" for start in sorted(earlier)) + output[-size:]


def _sum(pattern: re.Pattern[str], summary: str) -> int:
    return sum(int(one or other) for one, other in pattern.findall(summary))
