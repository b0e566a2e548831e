"""The report as a pull request's description. Check output is left out, since it can hold secrets."""

from __future__ import annotations

from agent_team.engine.core import authorship, events, text, verdicts
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, lookup, markdown, overview
from agent_team.views.overview import Overview
from agent_team.views.report import findings, sections, story

# GitHub takes 65,536 characters.
MOST_ITEMS = 30
WIDTH = 300


def render(run: Run) -> str:
    now, plan = overview.gather(run), lookup.plan(run)
    checks = {item["id"]: item["check"] for item in plan["criteria"]} if plan else {}
    criteria = [
        f"- [{'x' if row['mark'] == 'pass' else ' '}] {markdown.plain(row['text'], WIDTH)} "
        f"({'' if row['mark'] == 'pass' else row['mark'].lower() + ': '}{markdown.plain(row['evidence'], WIDTH)})"
        + (f" {markdown.code(text.line(checks[row['id']], WIDTH))}" if checks[row["id"]] else "")
        for row in now["criteria"]
    ]
    found = [
        f"- **{markdown.plain(fate.finding['severity'])}, {fate.label}:** "
        + markdown.plain(verdicts.describe(fate.finding), WIDTH)
        for fate in findings.fates(run, story.tell(run))
    ]
    flagged = [f"- **{kind}:** {markdown.plain(said, WIDTH)}" for kind, said in sections.irregular(run)]
    if run.state.refusals:
        flagged.append(f"- The guards refused {text.count(run.state.refusals, 'action')}.")
    return markdown.document(
        f"# {markdown.plain(now['goal'], WIDTH)}",
        *(f"> {note}" for note in lookup.notes(run)),
        markdown.plain(plan["approach"], 2000) if plan else "",
        markdown.section("Changes", _listed(_changes(run))),
        markdown.section("Criteria", _listed(criteria)),
        markdown.section("Review", _listed(found)),
        markdown.section("Worth knowing", _listed(flagged)),
        markdown.plain(_footer(run, now)),
    )


def _listed(lines: list[str]) -> str:
    more = [f"- and {len(lines) - MOST_ITEMS} more"] if len(lines) > MOST_ITEMS else []
    return "\n".join(lines[:MOST_ITEMS] + more)


def _changes(run: Run) -> list[str]:
    evidence, tests = run.state.evidence.latest, set(authorship.changed_tests(run.state))
    verbs = {"A": "new, ", "D": "deleted, "}
    return [
        f"- {markdown.code(c['path'])} ({verbs.get(c['status'], '')}{'a test, ' if c['path'] in tests else ''}"
        f"+{c['added']:,} -{c['removed']:,})"
        for c in (evidence["changes"] if evidence else [])
    ]


def _footer(run: Run, now: Overview) -> str:
    state = run.state
    used = [text.count(sum(1 for _ in state.workers()), "agent"), text.count(state.round, "round")]
    if tokens := cost.spent(now["tokens"]["total"]):
        used.append(f"{text.count(tokens, 'token')} without cache reads")
    ending = events.OUTCOMES[state.outcome] if state.outcome else "still open, and not approved"
    return f"Made with agent-team: {', '.join(used)}. The run is {ending}."
