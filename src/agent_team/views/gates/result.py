"""Gate B, and the gate after a step: the work so far."""

from __future__ import annotations

from agent_team.engine.core import shipping, text, verdicts
from agent_team.engine.core.gates import Gate
from agent_team.engine.git import commits
from agent_team.engine.runtime.run import Run
from agent_team.views import criteria, lookup, summary
from agent_team.views.gates.page import Page, Recap, above, line, repeated
from agent_team.views.layout import ALARM, BACKGROUND, NEWS, Item, Section

AS_AN_ANSWER = "As your answer below, leave out the /agent-team."


def ship(run: Run) -> Page:
    sections, goal = summary.sections(run), run.graph.plan["goal"]
    if not run.graph.writers:
        facts = [Recap(Item(""), section) for section in summary.document(run)[:1]]
        facts.append(line(f"Document: {run.document_file.relative_to(run.project).as_posix()}"))
        return Page("Approve the document?", goal, [*_document(run), *sections], recap(run, sections, *facts))
    latest, since = run.state.evidence.latest, _since(run)
    if not latest or not latest["changes"]:
        return Page("Approve the result?", goal, [*sections[:1], since, *sections[1:]], recap(run, sections))
    diff = (run.folder / latest["diff"]).relative_to(run.project).as_posix()
    commit = _commit(run)
    news = (
        line(since.short) if since.entries else Recap(Item(""), summary.built(run)._replace(heading="Built"))
    )
    whole = [since, *sections, Section("Diff", [f"/agent-team diff, or {diff}"]), commit]
    return Page("Approve the result?", goal, whole, recap(run, sections, news, line(commit.short)))


def stage(run: Run, gate: Gate) -> Page:
    names = gate.tasks(run.graph)
    reports = [
        Item(
            f"{summary.name(run, name)}: {worker.report['summary']}",
            more=[f"Its report: {run.report_file(worker.name).relative_to(run.project).as_posix()}"],
        )
        for name in names
        if (worker := run.state.reported(name)) and worker.report
    ]
    # What the steps to come have yet to do is no alarm.
    is_built = all(map(run.state.is_finished, run.graph.writers))
    early = ("Unreviewed", *(() if is_built else ("Nothing changed", "Criteria", "Still red")))
    sections = [section for section in summary.sections(run) if section.heading not in early]
    outcomes = criteria.worst_first(run)
    if outcomes and not is_built:
        met = [
            Item(found.criterion["text"], "met" if found.mark == "pass" else "not yet") for found in outcomes
        ]
        sections.append(Section("Criteria", met))
    told = [Section("Result", reports, 3 * NEWS), *sections]
    said = Section("Result", [item.words for item in reports], ALARM, "Its result is above.")
    who = text.some([summary.name(run, name) for name in names]) or "This step"
    return Page(
        f"{who} has finished. Go on?",
        "",
        told,
        [above(s for s in sections if s.weight != ALARM), *_alarms(sections), *repeated(said)],
    )


def recap(run: Run, sections: list[Section], *facts: Recap) -> list[Recap]:
    """Counts, facts, the criteria and the alarms: the worse, the later."""
    outcomes, marked = criteria.worst_first(run), []
    for label in reversed(criteria.LABELS):
        if items := [Item(found.criterion["text"], found.tag) for found in outcomes if found.label == label]:
            short = Item(f"{len(items)} of {criteria.count(len(outcomes))}", items[0].tag)
            marked.append(Recap(short, Section("", items, NEWS if label in criteria.SETTLED else ALARM)))
    untested = [
        Recap(Item(s.short and f"? {s.short}"), s._replace(heading="? Untested", weight=ALARM))
        for s in sections
        if s.heading == "Untested"
    ]
    return [
        above(section for section in sections if section.weight != ALARM and section.heading != "Untested"),
        *facts,
        *marked,
        *untested,
        *_alarms(sections),
    ]


def _alarms(sections: list[Section]) -> list[Recap]:
    marked = []
    for alarm in (section for section in reversed(sections) if section.weight == ALARM):
        is_plain = all(item == Item(item.words) for item in alarm.entries)
        whole = Section(f"! {alarm.heading}", alarm.items if is_plain else [], ALARM)
        marked.append(Recap(Item(f"! {alarm.short}"), whole))
    return marked


def _document(run: Run) -> list[Section]:
    """Its own text, unless that is a list of the findings that the gate has anyway."""
    if any(verdicts.findings(run.state, run.graph, severity) for severity in ("blocking", "minor")):
        return []
    lines = lookup.own_file(run, run.document_file.name).splitlines()
    return [Section("It reads", [Item(words, ">") for words in lines], BACKGROUND)]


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
    heading = "Since you last looked"
    if not (state.user.revised and latest):
        return Section(heading, [])
    number, then, note = state.user.revised
    ours = {change["path"] for change in [*latest["changes"], *(then["changes"] if then else [])]}
    changes = (
        [c for c in run.workspace().changes(then["trees"], latest["trees"]) if c["path"] in ours]
        if then
        else []
    )
    later = (w for w in state.workers() if state.writes(w) and w.round > number and w.status == "done")
    items = [
        Item(note, "you asked"),
        *(Item(worker.report["summary"], "done") for worker in later if worker.report),
        Item(", ".join(summary.files(changes)) or "no file", "changed"),
    ]
    return Section(
        heading, items, 3 * NEWS, f"{heading}: {summary.size(changes) if changes else 'no file changed'}."
    )
