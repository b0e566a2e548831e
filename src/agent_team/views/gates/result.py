"""Gate B, and the gate after a step: the work so far."""

from __future__ import annotations

from agent_team.engine.core import shipping, text, verdicts
from agent_team.engine.core.gates import Gate
from agent_team.engine.git import commits
from agent_team.engine.runtime.run import Run
from agent_team.views import criteria, evidence_gaps, lookup, summary
from agent_team.views.gates.page import Page, Recap, above, line, repeated
from agent_team.views.layout import ALARM, BACKGROUND, NEWS, NOTHING, Item, Section

AS_AN_ANSWER = "As your answer below, leave out the /agent-team."


def ship(run: Run) -> Page:
    sections, goal = summary.sections(run), run.graph.plan["goal"]
    if not run.graph.writers:
        facts = [
            Recap(Item(""), summary.gist(run)),
            line(f"Document: {lookup.relative(run, run.document_file)}"),
        ]
        return Page("Approve the document?", goal, [_document(run), *sections], recap(run, sections, *facts))
    latest, since = run.state.evidence.latest, _since(run)
    if not latest or not latest["changes"]:
        return Page("Approve the result?", goal, [*sections[:1], since, *sections[1:]], recap(run, sections))
    diff = Section("Diff", [f"/agent-team diff, or {lookup.relative(run, run.folder / latest['diff'])}"])
    commit, built = _commit(run), summary.built(run)._replace(heading="Built")
    news = line(since.short) if since.entries else Recap(Item(""), built)
    whole = [since, *sections, diff, commit]
    return Page("Approve the result?", goal, whole, recap(run, sections, news, line(commit.short)))


def stage(run: Run, gate: Gate) -> Page:
    names = gate.tasks(run.graph)
    reports = [
        Item(
            f"{summary.name(run, name)}: {worker.report['summary']}",
            more=[f"Its report: {lookup.relative(run, run.report_file(worker.name))}"],
        )
        for name in names
        if (worker := run.state.reported(name)) and worker.report
    ]
    if all(map(run.state.is_finished, run.graph.writers)):
        sections = summary.sections(run, without=[summary.unreviewed])
    else:  # what the steps to come have yet to do is no alarm
        early = (summary.unreviewed, summary.nothing_changed, summary.criteria_of, evidence_gaps.still_red)
        met = [
            Item(found.criterion["text"], "met" if found.mark == "pass" else "not yet")
            for found in criteria.worst_first(run)
        ]
        sections = [*summary.sections(run, without=early), Section("Criteria", met)]
    said = Section("Result", [item.words for item in reports], ALARM, "Its result is above.")
    who = text.some([summary.name(run, name) for name in names]) or "This step"
    asked = [above(s for s in sections if s.weight != ALARM), *_alarms(sections), *repeated(said)]
    return Page(f"{who} has finished. Go on?", "", [Section("Result", reports, 3 * NEWS), *sections], asked)


def recap(run: Run, sections: list[Section], *facts: Recap) -> list[Recap]:
    """Counts, facts, the criteria and the alarms: the worse, the later."""
    outcomes, marked = criteria.worst_first(run), []
    for label in reversed(criteria.LABELS):
        if items := [Item(found.criterion["text"], found.tag) for found in outcomes if found.label == label]:
            short = Item(f"{len(items)} of {criteria.count(len(outcomes))}", items[0].tag)
            marked.append(
                Recap(short, Section("", items, NEWS if label in criteria.PASSED_BY_A_CHECK else ALARM))
            )
    untested = summary.untested(run)
    if untested in sections:
        marked.append(Recap(Item(f"? {untested.short}"), Section("? Untested", untested.items, ALARM)))
    counts = above(section for section in sections if section.weight != ALARM and section != untested)
    return [counts, *facts, *marked, *_alarms(sections)]


def _alarms(sections: list[Section]) -> list[Recap]:
    marked = []
    for alarm in (section for section in reversed(sections) if section.weight == ALARM):
        is_plain = all(item == Item(item.words) for item in alarm.entries)
        whole = Section(f"! {alarm.heading}", alarm.items if is_plain else [], ALARM)
        marked.append(Recap(Item(f"! {alarm.short}"), whole))
    return marked


def _document(run: Run) -> Section:
    """Its own text, unless that is a list of the findings that the gate has anyway."""
    if any(verdicts.findings(run.state, run.graph, severity) for severity in ("blocking", "minor")):
        return NOTHING
    lines = lookup.own_file(run, run.document_file.name).splitlines()
    return Section("It reads", [Item(words, ">") for words in lines], BACKGROUND)


def _commit(run: Run) -> Section:
    space = run.workspace()
    here, chosen = commits.branch(space.home(space.labels[0])), shipping.branch(run.state)
    branch = f"{chosen} (new)" if chosen not in ("", here) else f"{here or 'a detached HEAD'} (where you are)"
    subject, _, body = shipping.message(run.state).partition("\n")
    items = [
        Item(branch, "branch"),
        Item(subject, "message", body.split("\n\n")),
        Item("/agent-team branch: <name> · /agent-team message: <text>", "to change", [AS_AN_ANSWER]),
    ]
    short = f"Commit: on {chosen or here or 'a detached HEAD'}, “{subject}”"
    return Section("If you commit", items, 3 * NEWS, short)


def _since(run: Run) -> Section:
    """After Revise, so that the user need not read it all again."""
    state, latest = run.state, run.state.evidence.latest
    if not (state.user.revised and latest):
        return NOTHING
    number, then, note = state.user.revised
    changes = []
    if then:
        ours = {change["path"] for change in latest["changes"] + then["changes"]}
        changes = [c for c in run.workspace().changes(then["trees"], latest["trees"]) if c["path"] in ours]
    later = (w for w in state.workers() if state.writes(w) and w.round > number and w.status == "done")
    items = [
        Item(note, "you asked"),
        *(Item(worker.report["summary"], "done") for worker in later if worker.report),
        Item(", ".join(map(summary.describe, changes)) or "no file", "changed"),
    ]
    size = f"{text.count(len(changes), 'file')}, {' '.join(summary.line_counts(changes))}"
    heading = "Since you last looked"
    return Section(heading, items, 3 * NEWS, f"{heading}: {size if changes else 'no file changed'}.")
