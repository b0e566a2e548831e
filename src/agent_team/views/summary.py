"""Where the work stands, in the words that gates, the closing summary and the views share."""

from __future__ import annotations

from agent_team.engine.core import authorship, text, verdicts
from agent_team.engine.core.plan import Criterion
from agent_team.engine.runtime.run import Run

Section = tuple[str, list[str]]


def render(sections: list[Section], width: int | None = None, most: int | None = None) -> list[str]:
    """Each item on a line of its own, so that none can pose as a heading. Empty sections are left out."""
    lines = []
    for heading, everything in sections:
        items = [text.line(item, width) for item in everything if item.strip()]
        shown = items[:most] + ([f"and {len(items) - most} more"] if most and len(items) > most else [])
        if len(shown) == 1:
            lines.append(f"{heading}: {shown[0]}")
        elif shown:
            lines += [f"{heading}:", *(f"  - {item}" for item in shown)]
    return lines


def criterion(run: Run, item: Criterion) -> tuple[str, str]:
    """Its mark (pass, FAIL, WAIVED or open) and its evidence."""
    state = run.state
    before = (state.evidence.baseline or {}).get(item["check"])
    now, said = verdicts.result(state, item), verdicts.judgement(state, run.graph, item)
    evidence = []
    if before and run.graph.writers:
        evidence.append(f"{'passed' if before['status'] == 'pass' else 'failed'} before")
    if now:
        evidence.append("passes now" if now["status"] == "pass" else f"check {verdicts.outcome(now)}")
    if item["check"] in state.evidence.flaky:
        evidence.append("flaky")
    if said and not (now and said["pass"]):
        evidence.append(f"{'judged' if said['pass'] else 'judged failed'}: {said['evidence']}")
    passes = ([now["status"] == "pass"] if now else []) + ([said["pass"]] if said else [])
    if not passes or (item["check"] and not now and all(passes)):
        mark = "WAIVED" if item["id"] in state.user.waived else "open"
        return mark, ", ".join(evidence) or "not checked or judged"
    return "pass" if all(passes) else "WAIVED" if item["id"] in state.user.waived else "FAIL", ", ".join(
        evidence
    )


def result(run: Run) -> list[Section]:
    """The worst news comes last, where a small terminal shows it."""
    state, graph = run.state, run.graph
    marks = [(item, *criterion(run, item)) for item in graph.plan["criteria"]]
    marks.sort(key=lambda marked: marked[1] == "pass")
    blocking, minor = (verdicts.findings(state, graph, severity) for severity in ("blocking", "minor"))
    granted = [f"{name}: {', '.join(task.granted)}" for name, task in state.tasks.items() if task.granted]
    return [
        *(_change(run) if graph.writers else _document(run)),
        ("Criteria", [f"[{mark}] {item['id']}: {evidence}" for item, mark, evidence in marks]),
        ("Minor findings", [verdicts.describe(item) for item in minor]),
        ("Raised as blocking, then set aside", verdicts.set_aside(state, graph) if graph.writers else []),
        ("Blocking findings", [verdicts.describe(item) for item in blocking]),
        ("Granted beyond the plan", granted),
        ("Flaky (failed, then passed on the same tree)", state.evidence.flaky),
        ("Still red", _still_red(run)),
        ("Waived", state.user.waivers),
        ("Irregular", irregularities(run)),
    ]


def _change(run: Run) -> list[Section]:
    evidence = run.state.evidence.latest
    if not evidence:
        return []
    changes = evidence["changes"]
    lines = f"+{sum(change['added'] for change in changes)} -{sum(change['removed'] for change in changes)}"
    size = f"{text.count(len(changes), 'file')}, {lines}, in {text.count(run.state.round, 'round')}"
    return [
        ("Diff", [(run.folder / evidence["diff"]).relative_to(run.project).as_posix()]),
        ("Changed", [f"{size}: {text.some(authorship.changed(run.state), 8)}" if changes else "nothing"]),
        ("Changed tests", [text.some(authorship.changed_tests(run.state), 20)]),
    ]


def _document(run: Run) -> list[Section]:
    if not run.state.evidence.document:
        return []
    authors = [run.state.reported(task.id) for task in verdicts.authors(run.graph)]
    return [
        (
            "Document",
            [
                f"{run.document_file.relative_to(run.project).as_posix()} (hash {run.state.evidence.document[:8]})"
            ],
        ),
        ("Summary", [worker.report["summary"] for worker in authors if worker and worker.report]),
    ]


def _still_red(run: Run) -> list[str]:
    """A waiver covers a whole check, so the tests that newly fail under it are pointed out."""
    lines = []
    for command, now in (run.state.evidence.latest["results"] if run.state.evidence.latest else {}).items():
        before = (run.state.evidence.baseline or {}).get(command, now)
        known = failing_lines(before["output"])
        failing = failing_lines(now["output"]) if now["status"] != "pass" else []
        lines += [line if line in known else f"[new] {line}" for line in failing]
    return sorted(lines, key=lambda line: not line.startswith("[new]"))


def failing_lines(output: str) -> list[str]:
    """The lines in which common test runners name a failed test, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    starts = ("FAIL:", "FAIL ", "FAILED ", "ERROR:", "ERROR ", "--- FAIL", "not ok ", "✕ ")
    named = [line for line in lines if line.startswith(starts) or line.endswith("... FAILED")]
    return named[:20] or lines[-1:]


def irregularities(run: Run) -> list[str]:
    state, graph = run.state, run.graph
    found = []
    whose = authorship.whose(state, graph)
    listed = {
        "Changed beyond the plan": whose.beyond_plan,
        "Changed from outside, so not the team's": whose.outside,
        "Not the team's, says its builder": whose.disowned,
        "Changed by an agent that only reads, so not the team's": list(whose.by_readers),
        "Edited since, and that edit is not in the diff": whose.edited_since,
        "Holds an edit from outside that cannot be told apart": whose.mixed,
        "Added, but ignored by git, so in no diff or commit": state.tree.hidden,
        "Left behind by checks, not the team's work": whose.check_outputs,
    }
    found += [f"{heading}: {text.some(paths, 20)}" for heading, paths in listed.items() if paths]
    found += [
        f"Put back: {text.some(paths)}; what that replaced is on {ref}"
        for ref, paths in state.tree.put_back.items()
    ]
    if graph.writers and state.evidence.latest and state.evidence.latest["changes"]:
        if not state.evidence.reviewed:
            found.append("Nobody reviewed the change.")
        elif (
            state.evidence.latest["unreviewed"]
            and state.evidence.reviewed["trees"] != state.evidence.latest["trees"]
        ):
            found.append(
                f"Changed after the review, so unreviewed: {text.some(state.evidence.latest['unreviewed'], 20)}"
            )
    if replaced := [worker.name for worker in state.workers() if worker.status == "lost"]:
        found.append(f"Workers that were lost: {text.some(replaced)}")
    if state.refusals:
        found.append(f"The guards refused {text.count(state.refusals, 'action')}; see history.log.")
    return found + state.irregularities


def closing(run: Run) -> str:
    """What the lead passes on when the run has ended."""
    state = run.state
    sections = result(run) if state.outcome == "approved" else []
    if state.outcome == "approved" and run.graph.writers:
        sections.append(
            ("Git", [state.commit or "Nothing is committed; the changes are in the working tree."])
        )
    elif any(state.team["roles"][worker.role]["writes"] for worker in state.workers()):
        sections.append(
            ("Files", ["They stay as the team left them; `agent-team undo` takes its changes back."])
        )
    agents = text.count(sum(1 for _ in state.workers()), "agent")
    sections.append(
        (
            "Used",
            [f"{agents}, {state.cost.tokens:,} tokens without cache reads; `/agent-team report` has more"],
        )
    )
    return "\n".join(render(sections, 240, 8))
