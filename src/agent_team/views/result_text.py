"""The result as sections of plain text, for the gates, the closing summary and progress.md."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.trees import Change
from agent_team.views import layout
from agent_team.views.layout import ALARM, BACKGROUND, MAIN, NEWS, Item, Section
from agent_team.views.result import RunResult, findings

STATUSES = {"A": "new, ", "D": "deleted, "}
# The labels that a newcomer would not guess. All three together just fit on one line.
MEANINGS = {"proven": "red, now green", "judged": "by review", "holds": "still passes"}


def whole(result: RunResult) -> list[Section]:
    """Everything that is true now, each thing once."""
    judged = [Item(found.criterion["text"], found.tag, found.reasons) for found in result.worst_first]
    changed = (
        "Changed in this step"
        if result.state.steps
        else f"Changed in {text.count(result.state.round, 'round')}"
    )
    sections = [
        *result.blockers,
        *result.obstacles,
        summary(result),
        Section("", [result.credits and f"{result.credits}."]),
        result.rivals,
        _findings(result, "Found in review, and fixed", result.having("fixed")),
        Section("Criteria", judged, MAIN),
        _findings(result, "Blocking findings", result.serious, ALARM),
        *result.gaps,
        _findings(result, "Lesser findings", result.lesser),
        _findings(result, "Raised, then withdrawn", result.having("withdrawn")),
        *result.oddities,
        Section("Risks", result.risks),
        Section("Notes", result.notes),
        Section(changed, [describe(change) for change in result.changes if result.builds], BACKGROUND),
        Section("Document", [result.document], ALARM),
    ]
    return layout.present(sections)


def summary(result: RunResult) -> Section:
    return Section("What was built" if result.builds else "Summary", result.summary, MAIN)


def _findings(result: RunResult, heading: str, found: list[Finding], weight: int = NEWS) -> Section:
    items = []
    for one in found:
        if one.status == "fixed":
            items.append(Item(f"{findings.describe(one, brief=True)} {findings.evidence(one)}"))
            continue
        is_old = one.status == "open" and not result.is_current(one)
        age = f"It is from round {one.round}, and nobody has looked at it since." if is_old else ""
        more = [*(f"Also: {words}" for words in one.also), f"{findings.evidence(one)} {age}"]
        items.append(Item(findings.describe(one), more=more, code=one.repro.splitlines()))
    return Section(heading, items, weight)


def review(result: RunResult) -> list[Section]:
    """Who took part, and which faults the review found and got fixed."""
    fixed = sorted(result.having("fixed"), key=lambda one: one.severity != "blocking")
    named = " ".join(f"{one.id} {layout.first_sentence(one.text)}" for one in fixed)
    heading = f"Already fixed ({len(fixed)})" if len(fixed) > 1 else "Already fixed"
    return [Section("", [result.credits and f"{result.credits}."], MAIN), Section(heading, [named], MAIN)]


def criteria(result: RunResult) -> Section:
    labels = {found.label for found in result.criteria}
    legend = "; ".join(f"{label}: {meaning}" for label, meaning in MEANINGS.items() if label in labels)
    items = [Item(found.criterion["text"], found.tag) for found in result.worst_first]
    return Section(f"Criteria ({legend})" if legend else "Criteria", items, ALARM)


def still_open(result: RunResult, brief: bool = False) -> list[Item]:
    """A line for each thing, the worst first. The verdict has the first blocker."""
    first = [*result.blockers[1:], *result.obstacles]
    cautions = [*result.gaps, *result.oddities]
    withdrawn = [one for one in result.having("withdrawn") if one.severity == "blocking"]
    return [
        *(Item(section.short, "!") for section in first),
        *(Item(findings.describe(one, brief), "!") for one in result.serious),
        *(Item(section.short, "!") for section in cautions if section.weight == ALARM),
        *(
            Item(f"Withdrawn: {one.id} {layout.first_sentence(one.text)} {findings.evidence(one)}")
            for one in withdrawn
        ),
        *(Item(findings.describe(one, brief=True)) for one in result.lesser),
        *(Item(section.short) for section in cautions if section.weight != ALARM),
    ]


def line_counts(changes: list[Change]) -> str:
    return f"+{sum(c['added'] for c in changes):,} -{sum(c['removed'] for c in changes):,}"


def describe(change: Change) -> str:
    return f"{change['path']} ({STATUSES.get(change['status'], '')}{line_counts([change])})"
