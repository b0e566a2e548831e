"""Where the work stands, in the words that gates, the closing summary and the views share."""

from __future__ import annotations

from collections.abc import Iterable

from agent_team.engine.core import authorship, proof, text, verdicts
from agent_team.engine.core.plan import LEAD
from agent_team.engine.core.state import Worker
from agent_team.engine.core.trees import Change
from agent_team.engine.runtime.run import Run
from agent_team.views import criteria, evidence_gaps, layout
from agent_team.views.layout import ALARM, BACKGROUND, Item, Section

STATUSES = {"A": "new, ", "D": "deleted, "}
PATHS_A_LINE = 20


def sections(run: Run) -> list[Section]:
    """The worst news first. It reads the ledger alone."""
    state, builds = run.state, bool(run.graph.writers)
    found = [
        nothing_changed(run),
        _findings(run, "blocking"),
        criteria_of(run),
        no_proof(run),
        evidence_gaps.still_red(state),
        Section(
            "Waived", state.user.waivers, ALARM, f"You gave {text.count(len(state.user.waivers), 'waiver')}."
        ),
        hidden(run),
        unreviewed(run),
        *([evidence_gaps.changed_tests(state), untested(run)] if builds else []),
        *([built(run)] if builds else document(run)),
        notes(run),
        set_aside(run),
        _findings(run, "minor"),
        preexisting(run),
        counted("Risks", run.graph.plan["risks"], "risk"),
        *(_change(run) if builds else []),
        worth_a_look(run),
    ]
    return [section for section in found if section.entries]


def result(run: Run) -> list[tuple[str, list[str]]]:
    """The same with no layout: each heading, and a line for each item."""
    return [(section.heading, [*map(layout.flat, section.entries)]) for section in sections(run)]


def counted(heading: str, items: Iterable[Item | str], noun: str) -> Section:
    every = list(items)
    return Section(heading, every, short=text.count(len(every), noun))


def _alarm(heading: str, words: str) -> Section:
    return Section(heading, [words], ALARM, f"{heading}: {words}")


def name(run: Run, task: str) -> str:
    """A task as the user knows it. The ids that the engine makes up mean nothing to them."""
    known = run.tasks.get(task)
    return known.role_name if known and not known.origin else task


def agents(run: Run) -> int:
    """How many have started. The lead is none, even where it builds."""
    return sum(worker.tier != LEAD for worker in run.state.workers())


def _author(run: Run, worker: Worker) -> str:
    alone = len({other.task for other in run.state.workers() if other.role == worker.role}) == 1
    who = worker.role if alone else name(run, worker.task)
    return f"{who}, round {worker.round}" if run.state.round > 1 and worker.round else who


def nothing_changed(run: Run) -> Section:
    latest = run.state.evidence.latest
    is_empty = bool(run.graph.writers and latest and not latest["changes"])
    return _alarm("Nothing changed", "the diff is empty." * is_empty)


def criteria_of(run: Run) -> Section:
    outcomes = criteria.worst_first(run)
    items = [Item(found.criterion["text"], found.tag, found.reasons) for found in outcomes]
    return Section("Criteria", items, 3 * layout.NEWS)


def no_proof(run: Run) -> Section:
    """Where no criterion says so itself: there are only guards, or no checks at all."""
    made, labels = verdicts.proof(run.state), {found.label for found in criteria.worst_first(run)}
    if not made or made["empty"] or not proof.proves_nothing(made) or labels - {"holds", "judged"}:
        return Section("Proof", [])
    if "holds" not in labels:
        return _alarm("Proof", "none, since the plan has no check.")
    return _alarm("The change is unproven", "no check tells the new code from the old, as in a refactoring.")


def unreviewed(run: Run) -> Section:
    latest, reviewed = run.state.evidence.latest, run.state.evidence.reviewed
    if not (run.graph.writers and latest and latest["changes"]):
        return Section("Unreviewed", [])
    if not reviewed:
        return _alarm("Unreviewed", "Nobody reviewed the change.")
    names = latest["unreviewed"] if reviewed["trees"] != latest["trees"] else []
    heading = "Changed after the review, so unreviewed"
    return Section(heading, [", ".join(names)], ALARM, f"{heading}: {text.some(names, 3)}")


def hidden(run: Run) -> Section:
    """The checks pass with these files, and a commit would lack them."""
    heading, names = "Added, but ignored by git, so in no diff or commit", run.state.tree.hidden
    return Section(heading, [", ".join(names)], ALARM, f"{heading}: {text.some(names, 3)}")


def untested(run: Run) -> Section:
    made = verdicts.proof(run.state)
    return (
        evidence_gaps.untested(made["untested"], made["search"])
        if made and made["checks"]
        else evidence_gaps.untested([], None)
    )


def built(run: Run) -> Section:
    """In the builders' own words. A later round's cover only that round."""
    state = run.state
    # One whose checks stayed red counts too, if the user went on with its work.
    counts = (
        w for w in state.workers() if state.writes(w) and (w.status == "done" or w is state.last(w.task))
    )
    done = [w for w in counts if w.report and w.report["status"] == "done"]
    done.sort(key=lambda worker: worker.round)
    several, rounds = len({w.task for w in done}) > 1, len({w.round for w in done}) > 1
    said = [
        Item(f"{name(run, w.task)}: " * several + w.report["summary"], f"round {w.round}" * rounds)
        for w in done
        if w.report
    ]
    return Section("What was built", said)


def notes(run: Run) -> Section:
    """Everybody's, the newest first: they also hold whatever had no other place in a report."""
    said: dict[str, str] = {}
    for worker in sorted(run.state.workers(), key=lambda worker: -worker.round):
        for note in (worker.report or {}).get("notes", []):
            said.setdefault(note, f"{note} ({_author(run, worker)})")
    return counted("Notes", said.values(), "note")


def _findings(run: Run, severity: str) -> Section:
    found = [verdicts.describe(item) for item in verdicts.findings(run.state, run.graph, severity)]
    section = counted(f"{severity.capitalize()} findings", found, f"{severity} finding")
    return section._replace(weight=ALARM) if severity == "blocking" else section


def set_aside(run: Run) -> Section:
    found = verdicts.set_aside(run.state, run.graph) if run.graph.writers else []
    return Section(
        "Raised as blocking, then set aside", found, short=f"{text.count(len(found), 'objection')} set aside"
    )


def preexisting(run: Run) -> Section:
    found = sorted(
        verdicts.preexisting(run.state, run.graph), key=lambda item: item["severity"] != "blocking"
    )
    return counted("Faults that were there before", map(verdicts.describe, found), "older fault")


def size(changes: list[Change]) -> str:
    added, removed = sum(change["added"] for change in changes), sum(change["removed"] for change in changes)
    return f"{text.count(len(changes), 'file')}, +{added:,} -{removed:,}"


def files(changes: list[Change]) -> list[str]:
    return [
        f"{c['path']} ({STATUSES.get(c['status'], '')}+{c['added']:,} -{c['removed']:,})" for c in changes
    ]


def _change(run: Run) -> list[Section]:
    changes = run.state.evidence.latest["changes"] if run.state.evidence.latest else []
    heading = f"Changed in {text.count(run.state.round, 'round')}"
    return [Section(heading, files(changes), BACKGROUND, text.count(len(changes), "changed file"))]


def document(run: Run) -> list[Section]:
    if not run.state.evidence.document:
        return []
    authors = [run.state.reported(task.id) for task in verdicts.authors(run.graph)]
    return [
        Section("Summary", [worker.report["summary"] for worker in authors if worker and worker.report]),
        Section("Document", [run.document_file.relative_to(run.project).as_posix()]),
    ]


def _by_the_line(paths: list[str]) -> list[str]:
    """All of them, in parts that can be left to gate.md one at a time."""
    return [", ".join(paths[start : start + PATHS_A_LINE]) for start in range(0, len(paths), PATHS_A_LINE)]


def worth_a_look(run: Run) -> Section:
    state = run.state
    whose = authorship.whose(state, run.graph)
    listed = {
        "Holds an edit from outside that cannot be told apart": whose.mixed,
        "Changed beyond the plan": whose.beyond_plan,
        "Edited since, and that edit is not in the diff": whose.edited_since,
        "Changed by the lead or an agent that only reads, so not the team's, though the checks ran with it": list(
            whose.by_readers
        ),
        "Not the team's, says its builder": whose.disowned,
        "Changed from outside, so not the team's": whose.outside,
        "Left behind by checks, not the team's work": whose.check_outputs,
        "Workers that were lost": [name(run, w.task) for w in state.workers() if w.status == "lost"],
    }
    found = [
        *state.irregularities,
        *(f"Flaky, since it failed and then passed on the same files: {c}" for c in state.evidence.flaky),
        *(f"{heading}: {names}" for heading, paths in listed.items() for names in _by_the_line(paths)),
        *(
            f"Put back: {names}; what that replaced is on {ref}"
            for ref, paths in state.tree.put_back.items()
            for names in _by_the_line(paths)
        ),
        *(
            f"You let {name(run, id)} also write {', '.join(t.granted)}"
            for id, t in state.tasks.items()
            if t.granted
        ),
    ]
    if state.refusals:
        found.append(f"The guards refused {text.count(state.refusals, 'action')}; see /agent-team report.")
    return Section("Worth a look", found, 2 * layout.NEWS, f"{text.count(len(found), 'thing')} worth a look")
