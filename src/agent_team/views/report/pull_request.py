"""The result and its proof, as a pull request's description. Check output is left out: it can hold secrets."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate

from agent_team.engine.core import authorship, events, text, verdicts
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, criteria, evidence_gaps, layout, lookup, markdown, overview, summary
from agent_team.views.layout import Item, Section
from agent_team.views.overview import Overview
from agent_team.views.report import findings, sections, story

# GitHub takes 65,536 characters, and there are nine lists.
LIST_CHARACTERS, MOST_ITEMS, WIDTH = 6500, 30, 1000


def render(run: Run) -> str:
    now = overview.gather(run)
    return markdown.document(
        f"# {markdown.plain(now['goal'], 300)}",
        *(f"> {note}" for note in lookup.notes(run)),
        *(_result(run) if lookup.plan(run) else []),
        markdown.section("Worth knowing", _listed(_flagged(run))),
        markdown.plain(_footer(run, now)),
    )


def _result(run: Run) -> list[str]:
    outcomes = sorted(criteria.current(run), key=lambda found: criteria.rank(found.label))
    found = [
        f"- **{markdown.plain(fate.finding['severity'])}, {fate.label}:** "
        + markdown.plain(verdicts.describe(fate.finding), WIDTH)
        for fate in findings.fates(run, story.tell(run))
    ]
    built = [_item(item) for item in summary.built(run).entries + summary.gist(run).entries]
    return [
        _sentence(summary.nothing_changed(run)),
        built[0].removeprefix("- ") if len(built) == 1 else _listed(built),
        markdown.section("Criteria", _listed(map(_criterion, outcomes))),
        _sentence(summary.no_proof(run)),
        _sentence(summary.untested(run)),
        _sentence(summary.tested(run)),
        _section(evidence_gaps.changed_tests(run, with_output=False)),
        _section(summary.notes(run)),
        _section(summary.risks(run)),
        markdown.section("Changes", _listed(_changes(run))),
        markdown.section("Review", _listed(found)),
    ]


def _criterion(found: criteria.Outcome) -> str:
    item, label = found.criterion, "judged, with no check" if found.label == "judged" else found.label
    check = f"\n  {markdown.code(text.line(item['check'], WIDTH))}" if item["check"] else ""
    return (
        f"- [{'x' if found.mark == 'pass' else ' '}] {markdown.plain(item['text'], WIDTH)}\n"
        f"  **{label.capitalize()}.** {markdown.plain(' '.join(found.reasons), WIDTH)}{check}"
    )


def _sentence(section: Section) -> str:
    return "".join(f"**{section.heading}:** {markdown.plain(item.words, WIDTH)}" for item in section.entries)


def _section(section: Section) -> str:
    return markdown.section(section.heading, _listed(map(_item, section.entries)))


def _item(item: Item) -> str:
    code = text.fenced("\n".join(text.printable(line[:WIDTH]) for line in item.code)).split("\n")
    block = [f"{code[0]}diff", *code[1:]] if item.code else []
    return "\n  ".join([f"- {markdown.plain(layout.flat(item), 2 * WIDTH)}", *block])


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    fit = min(MOST_ITEMS, sum(total <= LIST_CHARACTERS for total in accumulate(map(len, every))))
    return "\n".join(layout.capped(every, fit, "- "))


def _changes(run: Run) -> list[str]:
    evidence, tests = run.state.evidence.latest, set(authorship.changed_tests(run.state))
    return [
        f"- {markdown.code(c['path'])} ({summary.STATUSES.get(c['status'], '')}{'a test, ' * (c['path'] in tests)}"
        f"+{c['added']:,} -{c['removed']:,})"
        for c in (evidence["changes"] if evidence else [])
    ]


def _flagged(run: Run) -> list[str]:
    flagged = [
        f"- {'**Waived:** ' * (kind == 'waived')}{markdown.plain(said, 300)}"
        for kind, said in sections.irregular(run)
    ]
    refusals = run.state.refusals
    return flagged + ([f"- The guards refused {text.count(refusals, 'action')}."] if refusals else [])


def _footer(run: Run, now: Overview) -> str:
    state = run.state
    used = [text.count(summary.agents(run), "agent"), text.count(state.round, "round")]
    if tokens := cost.spent(now["tokens"]["total"]):
        used.append(f"{text.count(tokens, 'token')} without cache reads")
    ending = events.OUTCOMES[state.outcome] if state.outcome else "still open, and not approved"
    return f"Made with agent-team: {', '.join(used)}. The run is {ending}."
