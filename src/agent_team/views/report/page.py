"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import events, text
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, history, lookup, overview, result_text
from agent_team.views.overview import Overview
from agent_team.views.report import sections, timeline
from agent_team.views.report.markup import Content, Html, chip, tag
from agent_team.views.report.story import replay
from agent_team.views.result import RunResult

HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    # Should some text ever get through as markup, this policy keeps it from running or fetching anything.
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def render(run: Run) -> str:
    now, result, story = overview.gather(run), RunResult(run), replay(run)
    parts: dict[tuple[str, str], Content] = {
        ("built", "What was built" if result.builds else "Summary"): sections.built(result),
        ("criteria", "Criteria"): sections.criteria(result, story),
        ("findings", "Findings"): sections.findings(result),
        ("gaps", "What the checks do not show"): sections.gaps(result),
        ("remarks", "Risks and notes"): sections.remarks(result),
        ("document", "Document"): sections.document(run),
        ("timeline", "Timeline"): timeline.render(run, story),
        ("diff", "Diff"): sections.changes(result),
        ("checks", "Checks"): sections.checks(story),
        ("refusals", "Worth a look"): sections.objections(result, story),
        ("tokens", "Tokens"): sections.tokens(run, now["tokens"]),
        ("record", "Record"): sections.record(run),
    }
    body = [tag("section", tag("h2", title), part, id=id) for (id, title), part in parts.items() if part]
    style = Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    head = tag("head", HEAD, tag("title", f"{text.line(now['goal'], 80)} · agent-team"), tag("style", style))
    main = tag("main", _header(result, now), body)
    return f"<!doctype html>\n{tag('html', head, tag('body', main), lang='en')}\n"


def _header(result: RunResult, now: Overview) -> Html:
    run, state = result.run, result.state
    took = text.duration(timeline.ended_at(run) - state.opened_at)
    facts = " · ".join(filter(None, [history.moment(state.opened_at), took, now["pattern"], result.credits]))
    outcome = chip(f"run {events.OUTCOMES.get(state.outcome, 'open')}")
    waiting = "" if state.outcome else f"Waiting for {now['waiting_for']}."
    figures = (tag("div", tag("b", n), tag("small", label)) for n, label in _figures(result, now))
    return tag(
        "header",
        tag("p.brand", tag("b", "agent-team"), tag("span", run.id)),
        tag("h1", text.line(now["goal"], 300)),
        tag("p.verdict", now["verdict"]),
        tag("p.facts", outcome, facts),
        (tag("p.banner", note) for note in [*lookup.notes(run), waiting, result.committed] if note),
        tag("div.card.figures", figures),
    )


def _figures(result: RunResult, now: Overview) -> list[tuple[str, str]]:
    labels, files = [found.label for found in result.criteria], text.count(len(result.changes), "file")
    figures = [
        (f"{labels.count('proven')} of {len(labels)}", "criteria proven") if result.builds else None,
        (str(len(result.having("fixed"))), "found and fixed") if result.builds else None,
        (str(len(result.having("open"))), "still open"),
        (result_text.line_counts(result.changes), f"in {files}") if result.changes else None,
        (str(result.state.round), "round" if result.state.round == 1 else "rounds"),
        (cost.rounded(now["tokens"]["total"]), f"tokens, {text.count(cost.agents(result.state), 'agent')}"),
    ]
    return [figure for figure in figures if figure]
