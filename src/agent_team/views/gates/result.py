"""Gate B, and the gate after a step: the work so far."""

from __future__ import annotations

from agent_team.engine.core import shipping, text
from agent_team.engine.core.gates import Gate
from agent_team.engine.git import commits
from agent_team.engine.runtime.run import Run
from agent_team.views import criteria, summary
from agent_team.views.gates.page import Page, above, line
from agent_team.views.layout import ALARM, NEWS, Item, Section


def ship(run: Run) -> Page:
    sections, goal = summary.sections(run), run.graph.plan["goal"]
    if not run.graph.writers:
        document = [s._replace(short=f"Document: {s.items[0]}") for s in sections if s.heading == "Document"]
        return Page("Approve the document?", goal, sections, recap(run, sections, *document))
    latest, since = run.state.evidence.latest, _since(run)
    if not latest or not latest["changes"]:
        return Page("Approve the result?", goal, [*sections[:1], since, *sections[1:]], recap(run, sections))
    diff = (run.folder / latest["diff"]).relative_to(run.project).as_posix()
    commit = _commit(run)
    sections = [since, *sections, Section("Diff", [f"/agent-team diff, or {diff}"]), commit]
    return Page(
        "Approve the result?",
        goal,
        sections,
        recap(run, sections[1:-1], line(commit.short), line(since.short)),
    )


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
    # The steps to come have yet to meet the criteria and to review the work, so neither is an alarm.
    sections = [s for s in summary.sections(run) if s.heading != "Unreviewed"]
    told = [Section("Result", reports, 3 * NEWS), *sections]
    said = Section("Result", [item.words for item in reports], short="Its result is above.")
    who = text.some([summary.name(run, name) for name in names]) or "This step"
    return Page(f"{who} has finished. Go on?", "", told, [above(sections), said])


def recap(run: Run, sections: list[Section], *facts: Section) -> list[Section]:
    """Counts, then facts, then the alarms, of which the worst is last."""
    outcomes = criteria.worst_first(run)
    tally = criteria.tally(found.label for found in outcomes)
    alarms = [section for section in sections if section.weight == ALARM]
    doubts = []
    for label in ("failed", *criteria.DOUBTFUL):
        texts = [found.criterion["text"] for found in outcomes if found.label == label]
        heading = f"{criteria.LABELS[label].sign} {label.capitalize()}"
        short = f"{heading}: {len(texts)} of {len(outcomes)} criteria; read above."
        doubts += [Section(heading, texts, short=short)] if texts else []
    # An empty diff and blocking findings, which stand before the criteria.
    first = next((n for n, section in enumerate(sections) if section.heading == "Criteria"), 0)
    worst = [_marked(section) for section in alarms if section in sections[:first]]
    others = [_marked(section) for section in alarms if section not in sections[:first]]
    return [
        above(section for section in sections if section.weight != ALARM),
        *facts,
        line(tally and f"Criteria: {tally}."),
        *reversed([*worst, *doubts, *others]),
    ]


def _marked(alarm: Section) -> Section:
    is_plain = all(item == Item(item.words) for item in alarm.entries)
    return Section(f"! {alarm.heading}", alarm.items if is_plain else [], short=f"! {alarm.short}")


def _commit(run: Run) -> Section:
    space = run.workspace()
    here, chosen = commits.branch(space.home(space.labels[0])), shipping.branch(run.state)
    branch = f"{chosen} (new)" if chosen not in ("", here) else f"{here or 'a detached HEAD'} (where you are)"
    subject, _, body = shipping.message(run.state).partition("\n")
    items = [
        Item(branch, "branch"),
        Item(subject, "message", body.split("\n\n")),
        Item(
            "/agent-team branch: <name> or /agent-team message: <text>; the same words work as an answer below",
            "to change",
        ),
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
