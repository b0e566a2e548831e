"""What the user should know beside the criteria and the findings. Each is a section with a `short` sentence.

Add a new one to one of the three lists here, and every view shows it.
"""

from __future__ import annotations

import posixpath
import textwrap

from agent_team.engine.core import authorship, proof, text, verdicts
from agent_team.engine.core.feedback import Waiver
from agent_team.engine.core.proof import ChangedTest, Piece, Proof, Search
from agent_team.engine.core.state import Evidence
from agent_team.engine.runtime.run import Run
from agent_team.views import layout, lookup
from agent_team.views.layout import ALARM, NEWS, NOTHING, Item, Section
from agent_team.views.result import checks

# How the old tests fare on the new code, the worst first.
OLD_TESTS = {"fail": " (the old ones now fail)", "untried": "", "pass": " (the old ones still pass)"}
PATHS_A_LINE, MOST_DIFF_LINES = 20, 40


def blockers(run: Run) -> list[Section]:
    """Why the checks' passes cannot be trusted. These come first at gate B, and `status --exit-code` gives 1."""
    from agent_team.engine.proof import outputs  # its patterns take long to compile

    latest = run.state.evidence.latest
    needs, results = (latest["needs"], latest["results"].values()) if latest else ([], ())
    empty = [ran["command"] for ran in results if ran["status"] == "pass" and outputs.none_ran(ran["output"])]
    return [
        _files("The checks pass only with files that the commit leaves out", needs),
        _files("No test ran", empty),
    ]


def gaps(run: Run) -> list[Section]:
    """What the checks and the review do not show of the change. A pull request has these too."""
    state = run.state
    latest, reviewed, made = state.evidence.latest, state.evidence.reviewed, verdicts.proof(state)
    if not latest or not latest["changes"]:
        return [_sentence("Nothing changed", "the diff is empty.", bool(latest)), checks.still_red(run)]
    # Work whose checks fail never goes to a reviewer, so it needs no warning for that.
    is_unreviewed = not reviewed and not verdicts.red(state, run.graph)
    found = [
        checks.still_red(run),
        _files("Added, but ignored by git, so in no diff or commit", state.tree.hidden),
        _files("Tried only beside your other uncommitted files", latest["not_tried_alone"]),
        _overruled(run),
        _sentence("Unreviewed", "Nobody reviewed the change.", is_unreviewed),
        _after_review(run, latest) if reviewed and reviewed["trees"] != latest["trees"] else NOTHING,
    ]
    for step in state.steps:  # The user may have let a pipeline's earlier steps run through unseen.
        found += [
            part._replace(
                heading=f"{part.heading} in step {step.task}", short=f"Step {step.task}: {part.short}"
            )
            for part in (_of_the_tests(step.proof) if step.proof else [])
        ]
    if not made:  # Without a proof, it is not known whether tests were only added to.
        existed = {change["path"] for change in latest["changes"] if change["status"] != "A"}
        return [*found, _files("Changed tests", [p for p in authorship.changed_tests(state) if p in existed])]
    has_only_guards = not any(map(proof.is_doubtful, made["checks"].values())) and proof.proves_nothing(made)
    return [
        *found,
        _sentence("The change is unproven", "no check tells the new code from the old.", has_only_guards),
        *_of_the_tests(made),
    ]


def oddities(run: Run) -> list[Section]:
    """What did not go as planned during the run. The user sees these, and a pull request does not."""
    state = run.state
    whose = authorship.whose(state)
    lost = [lookup.task_name(run, worker.task) for worker in state.workers() if worker.status == "lost"]
    named = {
        "Changed beyond the plan": whose.beyond_plan,
        "Changed by the lead or an agent that only reads, so not the team's": list(whose.by_readers),
        "Not the team's, says its builder": whose.disowned,
        "Changed from outside, so not the team's": whose.outside,
        "Left behind by checks, not the team's work": whose.check_outputs,
        "Flaky, since it failed and then passed on the same files": state.evidence.flaky,
        "Workers that were lost": lost,
        **{
            f"Put back, replacing what the store has on {ref}": put
            for ref, put in state.tree.put_back.items()
        },
        **{f"You let {lookup.task_name(run, name)} also write": t.granted for name, t in state.tasks.items()},
    }
    waivers = [_waiver(waiver) for waiver in state.user.waivers]
    refused = f"The guards refused {text.count(state.refusals, 'action')}; see /agent-team report."
    said = [*state.irregularities, *([refused] if state.refusals else [])]
    return [
        _files("A command changed ignored files, which `undo` restores", list(state.tree.overwritten)),
        Section("Something was waived", waivers, ALARM, f"You waived {'; '.join(waivers)}"),
        *(_files(heading, names, NEWS) for heading, names in named.items()),
        Section("Worth a look", said, NEWS, " ".join(said)),
    ]


def _waiver(waiver: Waiver) -> str:
    """What the user went on without."""
    what = ", ".join([*(f'"{text.line(said, 200)}"' for said in waiver.criteria), *waiver.findings])
    said = {
        "setup": "the set-up, which failed",
        "spawns": "the cap on agents",
        "budget": "the cap on tokens",
        "baseline": f"{what}, which already failed before the work",
        "timeout": f"{what}, which ran out of time before the work",
    }.get(waiver.topic, f"{what}, still open after round {waiver.round}")
    if waiver.task:
        said = f"{waiver.task}, which did not finish: {text.line(waiver.why, 300)}"
    return f"{said} (your note: {text.line(waiver.note, 200)})" if waiver.note else said


def _sentence(heading: str, words: str, is_so: bool) -> Section:
    return Section(heading, [words] if is_so else [], ALARM, f"{heading}: {words}")


def _files(heading: str, names: list[str], weight: int = ALARM) -> Section:
    """A long list is several items, so that a notice can leave a part of it to gate.md."""
    items = [", ".join(names[start : start + PATHS_A_LINE]) for start in range(0, len(names), PATHS_A_LINE)]
    return Section(heading, items, weight, f"{heading}: {text.some(names, 3)}")


def _after_review(run: Run, latest: Evidence) -> Section:
    """The lines that changed after the review, as by a formatter or the user's own fix."""
    heading, names = "Changed after the review, so unreviewed", latest["unreviewed"]
    lines = [
        line for line in lookup.own_file(run, latest["delta"]).splitlines() if line.startswith(("+", "-"))
    ]
    item = Item(", ".join(names), code=layout.capped(lines, MOST_DIFF_LINES))
    return Section(heading, [item], ALARM, f"{heading}: {text.some(names, 3)}")


def _overruled(run: Run) -> Section:
    """Failed criteria of a review that no longer counts: another role weighed it, or the user waived the next."""
    state, in_force, said = run.state, verdicts.reviews_in_force(run.state, run.graph), []
    for task in run.graph.tasks.values():
        if task.id in in_force or not state.is_finished(task):
            continue
        reports = [w.report for w in state.progress(task.id).attempts if w.status == "done" and w.report]
        failed = [item for last in reports[-1:] for item in last.get("criteria", []) if not item["pass"]]
        said += [f"{item['id']}: {item['evidence']} ({task.role_name})" for item in failed]
    heading = "Judged failed, then set aside"
    return Section(heading, said, ALARM, f"{heading}: {' '.join(said)}")


def _of_the_tests(made: Proof) -> list[Section]:
    return [_changed_tests(made), _untested(made["untested"], made["search"]) if made["checks"] else NOTHING]


def _changed_tests(made: Proof) -> Section:
    tried = made["old_tests"].values()
    worst = min((ran["status"] for ran in tried), key=list(OLD_TESTS).index, default="untried")
    outputs = {ran["reason"]: ran["output"] for ran in tried if ran["status"] == worst}
    items = [
        Item(reason, code=checks.failing_lines(output)[: checks.MOST_FAILURES] if worst == "fail" else [])
        for reason, output in outputs.items()
    ]
    alike: dict[tuple[str, str], list[ChangedTest]] = {}
    for change in made["changed_tests"]:
        alike.setdefault((change["file"], change["how"]), []).append(change)
    for first, *others in alike.values():
        elsewhere = f" ({1 + len(others)} places)" if others else ""
        code = [line for change in (first, *others) for line in _edit(change)]
        items.append(Item(proof.in_words(first) + elsewhere, code=code))
    files = text.some(list(dict.fromkeys(posixpath.basename(file) for file, _ in alike)), 3)
    short = f"Existing tests were changed{OLD_TESTS[worst]}: {files}"
    return Section("Existing tests were changed", items, ALARM, short)


def _edit(change: ChangedTest) -> list[str]:
    signs = "-" * len(change["old"]) + "+" * len(change["new"])
    lines = textwrap.dedent("\n".join(change["old"] + change["new"])).split("\n")
    return [f"{sign} {line}" for sign, line in zip(signs, lines)]


def _untested(pieces: list[Piece], search: Search) -> Section:
    """The changes that no check notices. If none was found but the search was cut short, that is said."""
    places = [f"{p['file']}:{p['start']}" + (f"-{p['end']}" if p["end"] > p["start"] else "") for p in pieces]
    has_run_out = search["status"] == "ran_out"
    ending = (
        f"The search ran out of time after {search['tried']} of {search['pieces']} changes."
        if has_run_out
        else search["reason"]
    )
    if pieces:
        said = f"no check fails without {text.some(places, 6)}."
        return Section("Untested", [f"{said} {ending}"], NEWS, f"Untested: {said}")
    is_partial = has_run_out or (search["status"] == "untried" and search["pieces"])
    heading = "Changes may be untested"
    return Section(heading, [ending] if is_partial else [], NEWS, f"{heading}. {ending}")
