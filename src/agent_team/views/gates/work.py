"""Gate B, and the gate after a step: the work so far."""

from __future__ import annotations

from agent_team.engine.core import shipping, text
from agent_team.engine.core.gates import Gate
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup, result_text
from agent_team.views.gates import Page
from agent_team.views.layout import ALARM, BACKGROUND, MAIN, NOTHING, Item, Section
from agent_team.views.result import RunResult, commit, rivals

# The question lists every serious open point, and fills up to this many with lesser ones.
USUAL_OPEN = 3


def page(result: RunResult, question: str, *news: Section, can_mend: bool = False) -> Page:
    """`news` comes first, after the goal. `can_mend` is true where Revise takes a finding's id."""
    listed = result_text.still_open(result, brief=True)
    shown = listed[: max(USUAL_OPEN, sum(item.tag == "!" for item in listed))]
    ids = [one.id for one in result.serious + result.lesser] if can_mend else []
    heading = f"Still open (to have one mended, answer `revise: {ids[0]}`)" if ids else "Still open"
    # A tag keeps a single item from sharing its line with the heading.
    shown = [item._replace(tag=item.tag or "-") for item in shown]
    # Spare rows go to what is open, then to the goal, and then to the criteria.
    goal = Section("Goal", [result.goal], ALARM + 1)
    screen = [
        goal,
        *news,
        *result_text.review(result),
        result.rivals.in_brief(rows=2),
        result_text.criteria(result),
        Section(heading if result.builds else "Findings", shown, ALARM + 2),
    ]
    more = {
        "lesser point": len(listed) - len(shown),
        "risk": len(result.risks),
        "note": len(result.notes),
        "changed file": len(result.changes) if result.builds else 0,
    }
    counts = [text.count(number, noun) for noun, number in more.items() if number]
    return Page(f"{question} {result.verdict}", [goal, *result_text.whole(result)], screen, counts)


def ship(run: Run, gate: Gate) -> Page:
    result = RunResult(run)
    if not result.builds:
        return _document(result)
    since, earlier, question = _since_revise(result), commit.steps(run.state), "Approve the result?"
    news = [Section("", [f"To add a file, answer `include: {path}`." for path in result.needs[:1]], ALARM)]
    if gate.task:
        steps = [task.id for task in run.graph_of(run.state.plan.approved or run.graph.plan).writers]
        question = f"Approve step {steps.index(gate.task) + 1} of {len(steps)}?"
        news.append(Section("This step", result.summary_of([gate.task]), MAIN))
    if run.state.shipping.branch is not None or run.state.shipping.message:  # the user has changed these
        news.append(Section("Commit", [commit.in_a_line(run)], MAIN))
    found = page(result, question, *news, since.in_brief(), earlier.in_brief(), can_mend=True)
    ending = [_diff(result), *([_commit(run)] if gate.can_commit else [])] if result.changes else []
    return found._replace(whole=[since, earlier, *found.whole, rivals.way_back(run), *ending])


def _document(result: RunResult) -> Page:
    """Gate B for a document. A review's is not quoted, since the gate lists its findings anyway."""
    where = Section("Document", [Item(result.document, rows=2)], MAIN)
    if result.is_review:
        gist = [] if result.serious else [result_text.summary(result)]
        return page(result, "Accept this review?", *gist)
    found = page(result, "Accept this document?", result_text.summary(result), where)
    lines = lookup.own_file(result.run, result.run.document_file.name).splitlines()
    return found._replace(
        whole=[Section("It reads", [Item(s, ">") for s in lines], BACKGROUND), *found.whole]
    )


def stage(run: Run, gate: Gate) -> Page:
    result, tasks = RunResult(run), gate.tasks(run.graph)
    who = text.some([lookup.task_name(run, name) for name in tasks]) or "This step"
    said = Section("Result", result.summary_of(tasks), ALARM)
    files = [lookup.relative(run, run.report_file(w.name)) for w in map(run.state.reported, tasks) if w]
    found = page(result, f"{who} has finished. Go on?", said)
    is_new = said.items != result.summary
    return found._replace(whole=[*([said] if is_new else []), *found.whole, Section("Its report", files)])


def _diff(result: RunResult) -> Section:
    file = lookup.relative(result.run, result.run.folder / result.diff_file)
    return Section("Diff", [f"/agent-team diff, or {file}"])


def _commit(run: Run) -> Section:
    subject, _, body = shipping.message(run.state).partition("\n")
    items = [
        Item(commit.destination(run), "branch"),
        Item(subject, "message", body.split("\n\n")),
        Item(
            "answer `branch: <name>`, `message: <text>`, `include: <path>` or `exclude: <path>`", "to change"
        ),
    ]
    return Section("If you commit", items, MAIN)


def _since_revise(result: RunResult) -> Section:
    """What changed since the user's last Revise, so that they need not read it all again."""
    if not (since := result.since_revise()):
        return NOTHING
    note, changes = since
    named = ", ".join(map(result_text.describe, changes)) or "no file"
    items = [Item(note, "you asked"), Item(named, "changed")]
    return Section("Since you last looked", items, MAIN, f"{named} changed")
