"""A pull request's description, as a maintainer would write it: why, what, how it was checked, and what is open."""

from __future__ import annotations

from agent_team.engine.core import events, follow_up, text
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.follow_up import EarlierRun
from agent_team.engine.runtime.run import Run
from agent_team.views import layout, lookup, markdown
from agent_team.views.layout import ALARM, MAIN, Section
from agent_team.views.report import template
from agent_team.views.result import RunResult, commit, findings

# Past the usual length, notes and minor findings are only counted. GitHub's limit is 65,536, with the template.
USUAL_CHARACTERS, MOST_CHARACTERS = 3000, 50_000
LONGEST_COMMAND = 160  # nobody would copy a longer one from a description
# A maintainer has not read the manual. The other labels come with a reason of their own.
MEANINGS = {"proven": "Its check fails without this change.", "judged": "By review, with no check."}


def render(run: Run) -> str:
    result = RunResult(run)
    earlier = follow_up.runs(run.state.plan.follow_up)  # a follow-up describes the whole branch
    summaries = [*(said for one in earlier for said in one["summary"]), *result.summary]
    risks = dict.fromkeys([*(risk for one in earlier for risk in one["risks"]), *result.risks])
    # Both use the keys of `template.HEADINGS`. The paragraphs are always kept, and the lists may be shortened.
    paragraphs = {
        "why": _why(result, earlier),
        "what": [markdown.plain(said, 4000) for said in summaries],
        "checked": _how_checked(result, earlier),
    }
    lists = [Section("what", result.notes), Section("risks", list(risks), MAIN), *_still_open(result)]

    def filled(form: str, kept: list[Section]) -> str:
        parts = {name: list(paragraphs.get(name, [])) for name in template.HEADINGS}
        for name, part in parts.items():
            part.append(
                "\n".join(filter(None, (markdown.listed(one) for one in kept if one.heading == name)))
            )
        return template.fill(form, {name: "\n\n".join(filter(None, part)) for name, part in parts.items()})

    essential = len(filled("", [section for section in lists if section.weight == ALARM]))
    most = min(MOST_CHARACTERS, max(USUAL_CHARACTERS, essential + USUAL_CHARACTERS // 3))
    return filled(
        template.find(run.project), layout.fitted(lists, lambda kept: len(filled("", kept)) <= most)
    )


def _why(result: RunResult, earlier: list[EarlierRun]) -> list[str]:
    goals = dict.fromkeys([*(one["goal"] for one in earlier), result.goal])
    body = commit.whole_message(result.state).partition("\n")[2] if result.builds else ""
    said = [markdown.plain(paragraph, 2000) for paragraph in [*goals, *body.split("\n\n")]]
    return [*(f"> {note}" for note in lookup.notes(result.run)), *said]


def _how_checked(result: RunResult, earlier: list[EarlierRun]) -> list[str]:
    proven_earlier = {words for one in earlier for words in one["proven"]}
    lines = []
    for found in result.worst_first:
        item = found.criterion
        label = "proven" if found.label == "holds" and item["text"] in proven_earlier else found.label
        how = markdown.plain(MEANINGS.get(label) or found.reasons[0], 300)
        check = markdown.code(item["check"]) if 0 < len(item["check"]) <= LONGEST_COMMAND else ""
        box = "x" if found.is_met else " "
        lines.append(
            f"- [{box}] {markdown.plain(item['text'], 1000)}\n  **{label.capitalize()}.** {how} {check}".rstrip()
        )
    fixed, outcome = len(result.having("fixed")), result.state.outcome
    sentences = [
        f"{result.credits or 'Made'}, with agent-team.",
        f"The review found {text.count(fixed, 'fault')}, now fixed." if fixed else "",
        ""
        if outcome == "approved"
        else f"The run is {events.OUTCOMES.get(outcome, 'still open, and not approved')}.",
    ]
    return ["\n".join(layout.capped(lines, 30, "- ")), markdown.plain(" ".join(sentences))]


def _still_open(result: RunResult) -> list[Section]:
    def said(one: Finding) -> str:
        """The first sentence says what is wrong, and the rest is for whoever mends it."""
        about = " ".join(filter(None, [findings.place(one), f"({findings.kind(one)})"]))
        return f"{about}: {layout.first_sentence(one.text)}"

    serious = [*map(said, result.serious), *(section.short for section in result.blockers + result.gaps)]
    lesser = [said(one) for one in result.lesser if result.is_current(one) and not one.preexisting]
    if others := len(result.lesser) - len(lesser):
        lesser.append(
            f"{text.count(others, 'lesser finding')} about the old code, or about an earlier draft."
        )
    return [Section("open", serious, ALARM), Section("open", lesser, MAIN)]
