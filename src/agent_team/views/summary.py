"""Where the work stands, in the words that gates, the closing summary and the views share."""

from __future__ import annotations

from collections.abc import Callable, Collection

from agent_team.engine.core import authorship, proof, text, verdicts
from agent_team.engine.core.plan import LEAD
from agent_team.engine.core.state import Worker
from agent_team.engine.core.trees import Change
from agent_team.engine.runtime.run import Run
from agent_team.views import commit_text, criteria, evidence_gaps, lookup
from agent_team.views.layout import ALARM, BACKGROUND, NEWS, NOTHING, Item, Section, counted, files_alarm

STATUSES = {"A": "new, ", "D": "deleted, "}
PATHS_A_LINE = 20


def sections(run: Run, without: Collection[Callable[[Run], Section]] = ()) -> list[Section]:
    """The worst news first. It reads the ledger alone."""
    build = [unreviewed, changed_since_review, evidence_gaps.changed_tests, untested, tested, built]
    parts = [
        _commit,
        nothing_changed,
        _blocking,
        criteria_of,
        no_proof,
        evidence_gaps.still_red,
        waivers,
        hidden,
    ]
    parts += build if run.graph.writers else [gist, document]
    parts += [notes, _set_aside, _minor, _preexisting, risks, _changed_files, worth_a_look]
    found = (part(run) for part in parts if part not in without)
    return [section for section in found if section.entries]


def _commit(run: Run) -> Section:
    said = commit_text.warnings(run.state) if run.graph.writers else []
    return Section("The commit", said, ALARM, " ".join(said))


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
    is_empty = run.graph.writers and latest and not latest["changes"]
    return _alarm("Nothing changed", "the diff is empty.") if is_empty else NOTHING


def criteria_of(run: Run) -> Section:
    items = [Item(found.criterion["text"], found.tag, found.reasons) for found in criteria.worst_first(run)]
    return Section("Criteria", items, 3 * NEWS)


def no_proof(run: Run) -> Section:
    """Where no criterion says so itself: there are only guards, or no checks at all."""
    made, labels = verdicts.proof(run.state), {found.label for found in criteria.worst_first(run)}
    if not made or made["empty"] or not proof.proves_nothing(made) or labels - {"holds", "judged"}:
        return NOTHING
    if "holds" not in labels:
        return _alarm("Proof", "none, since the plan has no check.")
    return _alarm("The change is unproven", "no check tells the new code from the old, as in a refactoring.")


def waivers(run: Run) -> Section:
    given = run.state.user.waivers
    return Section("Waived", given, ALARM, f"You gave {text.count(len(given), 'waiver')}.")


def unreviewed(run: Run) -> Section:
    is_missing = changes(run) and not run.state.evidence.reviewed
    return _alarm("Unreviewed", "Nobody reviewed the change.") if is_missing else NOTHING


def changed_since_review(run: Run) -> Section:
    latest, reviewed = run.state.evidence.latest, run.state.evidence.reviewed
    if not (changes(run) and latest and reviewed) or reviewed["trees"] == latest["trees"]:
        return NOTHING
    return files_alarm("Changed after the review, so unreviewed", latest["unreviewed"])


def hidden(run: Run) -> Section:
    """The checks pass with these files, and a commit would lack them."""
    return files_alarm("Added, but ignored by git, so in no diff or commit", run.state.tree.hidden)


def untested(run: Run) -> Section:
    made = verdicts.proof(run.state)
    return evidence_gaps.untested(made["untested"], made["search"]) if made and made["checks"] else NOTHING


def tested(run: Run) -> Section:
    made = verdicts.proof(run.state)
    return evidence_gaps.tested(made["untested"], made["search"]) if made and made["checks"] else NOTHING


def built(run: Run) -> Section:
    """In the builders' own words. A later round's cover only that round."""
    state = run.state
    # One whose checks stayed red counts too, if the user went on with its work.
    kept = [w for w in state.workers() if state.writes(w) and (w.status == "done" or w is state.last(w.task))]
    done = [(w, w.report["summary"]) for w in kept if w.report and w.report["status"] == "done"]
    several, rounds = len({w.task for w, _ in done}) > 1, len({w.round for w, _ in done}) > 1
    items = [
        Item(f"{name(run, w.task)}: {said}" if several else said, f"round {w.round}" if rounds else "")
        for w, said in sorted(done, key=lambda pair: pair[0].round)
    ]
    return Section("What was built", items)


def notes(run: Run) -> Section:
    """Everybody's, the newest first: they also hold whatever had no other place in a report."""
    said: dict[str, str] = {}
    for worker in sorted(run.state.workers(), key=lambda worker: -worker.round):
        for note in (worker.report or {}).get("notes", []):
            said.setdefault(note, f"{note} ({_author(run, worker)})")
    return counted("Notes", list(said.values()), "note")


def _findings(run: Run, severity: str, weight: int) -> Section:
    found = [verdicts.describe(item) for item in verdicts.findings(run.state, run.graph, severity)]
    return counted(f"{severity.capitalize()} findings", found, f"{severity} finding", weight)


def _blocking(run: Run) -> Section:
    return _findings(run, "blocking", ALARM)


def _minor(run: Run) -> Section:
    return _findings(run, "minor", NEWS)


def _set_aside(run: Run) -> Section:
    found = verdicts.set_aside(run.state, run.graph) if run.graph.writers else []
    short = f"{text.count(len(found), 'objection')} set aside"
    return Section("Raised as blocking, then set aside", found, short=short)


def _preexisting(run: Run) -> Section:
    found = verdicts.preexisting(run.state, run.graph)
    found.sort(key=lambda item: item["severity"] != "blocking")
    return counted(
        "Faults that were there before", [verdicts.describe(item) for item in found], "older fault"
    )


def risks(run: Run) -> Section:
    return counted("Risks", run.graph.plan["risks"], "risk")


def changes(run: Run) -> list[Change]:
    """What the team changed, as of the last checks."""
    latest = run.state.evidence.latest
    return latest["changes"] if latest and run.graph.writers else []


def line_counts(changed: list[Change]) -> tuple[str, str]:
    return f"+{sum(c['added'] for c in changed):,}", f"-{sum(c['removed'] for c in changed):,}"


def describe(change: Change) -> str:
    return f"{change['path']} ({STATUSES.get(change['status'], '')}{' '.join(line_counts([change]))})"


def _changed_files(run: Run) -> Section:
    heading = f"Changed in {text.count(run.state.round, 'round')}"
    return counted(heading, [describe(change) for change in changes(run)], "changed file", BACKGROUND)


def gist(run: Run) -> Section:
    """Of the document, in its authors' words."""
    authors = verdicts.authors(run.graph) if run.state.evidence.document else []
    workers = (run.state.reported(task.id) for task in authors)
    return Section("Summary", [worker.report["summary"] for worker in workers if worker and worker.report])


def document(run: Run) -> Section:
    return Section(
        "Document", [lookup.relative(run, run.document_file)] if run.state.evidence.document else []
    )


def _by_the_line(paths: list[str]) -> list[str]:
    """All of them, in parts that can be left to gate.md one at a time."""
    return [", ".join(paths[start : start + PATHS_A_LINE]) for start in range(0, len(paths), PATHS_A_LINE)]


def irregularities(run: Run) -> list[str]:
    state = run.state
    whose = authorship.whose(state, run.graph)
    by_readers = (
        "Changed by the lead or an agent that only reads, so not the team's, though the checks ran with it"
    )
    listed = {
        "Changed beyond the plan": whose.beyond_plan,
        by_readers: list(whose.by_readers),
        "Not the team's, says its builder": whose.disowned,
        "Changed from outside, so not the team's": whose.outside,
        "Left behind by checks, not the team's work": whose.check_outputs,
        "Workers that were lost": [name(run, w.task) for w in state.workers() if w.status == "lost"],
    }
    found = list(state.irregularities)
    found += [f"Flaky, since it failed and then passed on the same files: {c}" for c in state.evidence.flaky]
    for heading, paths in listed.items():
        found += [f"{heading}: {names}" for names in _by_the_line(paths)]
    for ref, paths in state.tree.put_back.items():
        found += [f"Put back: {names}; what that replaced is on {ref}" for names in _by_the_line(paths)]
    for task, progress in state.tasks.items():
        if progress.granted:
            found.append(f"You let {name(run, task)} also write {', '.join(progress.granted)}")
    return found


def worth_a_look(run: Run) -> Section:
    found, refusals = irregularities(run), run.state.refusals
    if refusals:
        found.append(f"The guards refused {text.count(refusals, 'action')}; see /agent-team report.")
    return Section("Worth a look", found, 2 * NEWS, f"{text.count(len(found), 'thing')} worth a look")
