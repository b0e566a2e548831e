"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.views import commit_text, cost, criteria, lookup, overview, summary, units
from agent_team.views.overview import Overview
from agent_team.views.report import findings, sections, timeline
from agent_team.views.report.markup import Content, Html, chip, tag
from agent_team.views.report.story import Story, tell

HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    # Should some text ever get through as markup, it could still run and fetch nothing.
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)
OUTCOMES = {
    "approved": ("Approved", "good"),
    "aborted": ("Aborted", "bad"),
    "alone": ("Closed for work alone", ""),
}


def render(run: Run) -> str:
    now, story = overview.gather(run), tell(run)
    parts: dict[tuple[str, str], Content] = {
        ("criteria", "Criteria"): sections.criteria(run, story),
        ("gaps", "What the checks do not show"): sections.gaps(run),
        ("built", "What was built"): sections.built(run),
        ("findings", "Findings"): sections.findings(run, findings.fates(run, story)),
        ("document", "Document"): sections.document(run),
        ("timeline", "Timeline"): timeline.render(run, story),
        ("diff", "Diff"): sections.changes(run),
        ("checks", "Checks"): sections.checks(story),
        ("refusals", "Worth a look"): sections.objections(run, story),
        ("tokens", "Tokens"): sections.tokens(run, now["tokens"]),
        ("record", "Record"): sections.record(run),
    }
    body = [tag("section", tag("h2", title), part, id=id) for (id, title), part in parts.items() if part]
    style = Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    head = tag("head", HEAD, tag("title", f"{text.line(now['goal'], 80)} · agent-team"), tag("style", style))
    main = tag("main", _header(run, now, story), body)
    return f"<!doctype html>\n{tag('html', head, tag('body', main), lang='en')}\n"


def _header(run: Run, now: Overview, story: Story) -> Html:
    state = run.state
    took = text.duration(timeline.ended_at(run) - state.opened_at)
    facts = [now["pattern"] and f"{now['pattern']} pattern", units.moment(state.opened_at), took]
    waiting = "" if state.outcome else f"Waiting for {now['waiting_for']}."
    figures = (tag("div", tag("b", n), tag("small", label)) for n, label in _figures(run, now, story))
    return tag(
        "header",
        tag("p.brand", tag("b", "agent-team"), tag("span", run.id)),
        tag("h1", text.line(now["goal"], 300)),
        tag("p.facts", chip(*OUTCOMES.get(state.outcome, ("Open", "info"))), " · ".join(filter(None, facts))),
        (tag("p.banner", note) for note in [*lookup.notes(run), waiting, commit_text.result(state)] if note),
        tag("div.card.figures", figures),
    )


def _figures(run: Run, now: Overview, story: Story) -> list[tuple[Content, str]]:
    state = run.state
    figures: list[tuple[Content, str]] = []
    if now["criteria"]:
        passed = sum(row["mark"] == "pass" for row in now["criteria"])
        figures.append((f"{passed} of {len(now['criteria'])}", "criteria pass"))
        labels = [row["label"] for row in now["criteria"]]
        shown = ("proven", *criteria.DOUBTFUL)
        figures += [(str(labels.count(name)), name) for name in shown if name in labels]
    if state.plan.approved and run.graph.writers:
        figures.append((f"{state.round} of {state.max_rounds}", "rounds used"))
    if changes := state.evidence.latest and state.evidence.latest["changes"]:
        added, removed = summary.line_counts(changes)
        size = [tag("span.good", added), " ", tag("span.bad", removed)]
        figures.append((size, f"in {text.count(len(changes), 'file')}"))
    agents = summary.agents(run)
    figures.append((str(agents), "agent" if agents == 1 else "agents"))
    if used := cost.spent(now["tokens"]["total"]):
        figures.append((units.rounded(used), "tokens"))
    flagged = len(story.objections) + len(sections.irregular(run))
    return [*figures, (str(flagged), "worth a look")]
