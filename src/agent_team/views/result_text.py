"""The result as sections of plain text, for the gates, the closing summary and progress.md."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.trees import Change
from agent_team.views import layout
from agent_team.views.layout import ALARM, BACKGROUND, MAIN, NEWS, Item, Section
from agent_team.views.result import RunResult, findings
from agent_team.views.result.findings import Finding

STATUSES = {"A": "new, ", "D": "deleted, "}
# The two labels that a newcomer would not guess.
MEANINGS = {"proven": "fails on the old code", "judged": "a reviewer's word"}


def whole(result: RunResult) -> list[Section]:
    """Everything that is true now, each thing once."""
    judged = [Item(found.criterion["text"], found.tag, found.reasons) for found in result.worst_first]
    changed = f"Changed in {text.count(result.state.round, 'round')}"
    sections = [
        *result.blockers,
        summary(result),
        Section("", [result.credits and f"{result.credits}."]),
        Section(
            "Found in review, and fixed", [findings.describe(one, True) for one in result.having("fixed")]
        ),
        Section("Criteria", judged, MAIN),
        _findings("Blocking findings", result.having("open", "blocking"), ALARM),
        *result.gaps,
        _findings("Minor findings", result.having("open", "minor"), NEWS),
        _findings("Raised, then withdrawn", result.having("withdrawn"), NEWS),
        *result.oddities,
        Section("Risks", result.risks),
        Section("Notes", result.notes),
        Section(changed, [describe(change) for change in result.changes if result.builds], BACKGROUND),
        Section("Document", [result.document], ALARM),
    ]
    return layout.present(sections)


def summary(result: RunResult) -> Section:
    return Section("What was built" if result.builds else "Summary", result.summary, MAIN)


def _findings(heading: str, found: list[Finding], weight: int) -> Section:
    items = [Item(findings.describe(one), more=[one.reason] if one.reason else ()) for one in found]
    return Section(heading, items, weight)


def review(result: RunResult) -> Section:
    """Who took part, and what the review had fixed: that is what the user paid for."""
    fixed = result.having("fixed")
    named = " ".join(f"{one.id}: {layout.first_sentence(one.text)}" for one in fixed)
    found = f" {text.count(len(fixed), 'fault')} found and fixed. {named}" if fixed else ""
    return Section("", [Item(result.credits and f"{result.credits}.{found}", rows=2)], MAIN)


def criteria(result: RunResult) -> Section:
    labels = {found.label for found in result.criteria}
    legend = "; ".join(f"{label}: {meaning}" for label, meaning in MEANINGS.items() if label in labels)
    items = [Item(found.criterion["text"], found.tag) for found in result.worst_first]
    return Section(f"Criteria ({legend})" if legend else "Criteria", items, ALARM)


def still_open(result: RunResult, brief: bool = False) -> list[Item]:
    """A line for each thing, the worst first. The verdict has the first blocker."""
    cautions = [*result.blockers[1:], *result.oddities, *result.gaps]
    blocking, minor = result.having("open", "blocking"), result.having("open", "minor")
    withdrawn = result.having("withdrawn", "blocking")
    return [
        *(Item(findings.describe(one, brief), "!") for one in blocking),
        *(Item(section.short, "!") for section in cautions if section.weight == ALARM),
        *(Item(f"Withdrawn: {findings.describe(one, True)}") for one in withdrawn),
        *(Item(findings.describe(one, True)) for one in minor),
        *(Item(section.short) for section in cautions if section.weight != ALARM),
    ]


def line_counts(changes: list[Change]) -> str:
    return f"+{sum(c['added'] for c in changes):,} -{sum(c['removed'] for c in changes):,}"


def describe(change: Change) -> str:
    return f"{change['path']} ({STATUSES.get(change['status'], '')}{line_counts([change])})"
