"""How many tests ran, where the runner's summary says so. It only ever lowers a claim that exit codes made."""

from __future__ import annotations

import re
from typing import NamedTuple

SUMMARY = re.compile(
    r"""^(?: Ran\ \d+\ tests?\ in\ .*\s+(?:OK|FAILED|NO\ TESTS).*                           # unittest
        | =*\ ?(?:no\ tests\ ran|\d+\ (?:passed|failed|skipped|deselected|xfailed).*)\ in\ [\d.]+s.*  # pytest
        | test\ result:\ .*                                                                # cargo
        | \S\ (?:pass|fail|skipped|todo)\ \d+$                                             # node
        | \s*Tests:?\ +\d+\ (?:passed|failed|skipped|todo).* | No\ test(?:s|\ files)\ found.*  # Jest, Vitest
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


class Count(NamedTuple):
    ran: int
    skipped: int


def count(output: str) -> Count | None:
    """None if no runner that is known here has spoken, or if the start of the output is lost."""
    summaries = SUMMARY.findall(output)
    if not summaries or output.startswith("[the first "):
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


def _sum(pattern: re.Pattern[str], summary: str) -> int:
    return sum(int(one or other) for one, other in pattern.findall(summary))
