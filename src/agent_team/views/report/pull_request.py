"""A pull request's description, as a maintainer would write it: why, what, how it was checked, and what is open."""

from __future__ import annotations

from agent_team.engine.core import events, follow_up, shipping, text
from agent_team.engine.core.findings import Finding
from agent_team.engine.runtime.run import Run
from agent_team.views import layout, lookup, markdown
from agent_team.views.layout import ALARM, MAIN, Section
from agent_team.views.report import template
from agent_team.views.result import RunResult, findings
from agent_team.views.result.criteria import Standing

# Notes and minor findings give way beyond the first. GitHub takes 65,536 characters, a template's included.
USUAL_CHARACTERS, MOST_CHARACTERS = 3000, 50_000
LONGEST_COMMAND = 160  # nobody would copy a longer one from a description


def render(run: Run) -> str:
    result = RunResult(run)
    earlier = follow_up.runs(run.state.plan.follow_up)  # A follow-up describes the whole branch.
    risks = dict.fromkeys([risk for one in earlier for risk in one["risks"]] + result.risks)
    lists = [
        Section("what", [said for one in earlier for said in one["summary"]] + result.summary, ALARM),
        Section("what", result.notes),
        Section("risks", list(risks), MAIN),
        *_still_open(result),
    ]

    def size(sections: list[Section]) -> int:
        return len(template.fill("", _parts(result, sections)))

    essential = size([section for section in lists if section.weight == ALARM])
    most = min(MOST_CHARACTERS, max(USUAL_CHARACTERS, essential + USUAL_CHARACTERS // 3))
    kept = layout.fitted(lists, lambda sections: size(sections) <= most)
    return template.fill(template.find(run.project), _parts(result, kept))


def _parts(result: RunResult, lists: list[Section]) -> dict[str, str]:
    """By the keys of `template.HEADINGS`."""

    def listed(part: str) -> list[str]:
        return [said for section in lists if section.heading == part if (said := markdown.listed(section))]

    state, what = result.state, listed("what")
    earlier = follow_up.runs(state.plan.follow_up)
    if len(result.summary) == 1 and not earlier:
        what[0] = what[0].removeprefix("- ")
    reason = shipping.message(state).partition("\n")[2] if result.builds else ""
    goals = dict.fromkeys([*(one["goal"] for one in earlier), result.goal])
    why = [markdown.plain(paragraph, 2000) for paragraph in [*goals, *reason.split("\n\n")]]
    fixed = len(result.having("fixed"))
    review = f" The review found {text.count(fixed, 'fault')}, now fixed." if fixed else ""
    ending = events.OUTCOMES.get(state.outcome, "still open, and not approved")
    made = f"{result.credits or 'Made'}, with agent-team.{review}"
    made += "" if state.outcome == "approved" else f" The run is {ending}."
    proven = {words for one in earlier for words in one["proven"]}
    checked = layout.capped([_criterion(found, proven) for found in result.worst_first], 30, "- ")
    parts = {
        "why": [*(f"> {note}" for note in lookup.notes(result.run)), *why],
        "what": what,
        "risks": listed("risks"),
        "checked": ["\n".join(checked), markdown.plain(made)],
        "open": ["\n".join(listed("open"))],
    }
    return {name: "\n\n".join(filter(None, paragraphs)) for name, paragraphs in parts.items()}


def _criterion(found: Standing, proven_earlier: set[str]) -> str:
    item = found.criterion
    if found.label == "holds" and item["text"] in proven_earlier:
        found = found._replace(label="proven")
    how = {
        "proven": "fails without this change",
        "judged": "by review, with no check",
        "holds": "before and after",
    }
    said = markdown.plain(how.get(found.label) or found.reasons[0], 300)
    check = f": {markdown.code(item['check'])}" if 0 < len(item["check"]) <= LONGEST_COMMAND else ""
    box = "x" if found.is_met else " "
    return f"- [{box}] {markdown.plain(item['text'], 1000)}\n  **{found.label.capitalize()}** ({said}){check}"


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
