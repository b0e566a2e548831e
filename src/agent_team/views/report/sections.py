"""The page's sections. One that has nothing to show is empty."""

from __future__ import annotations

from collections.abc import Sequence

from agent_team.engine.core import authorship, text, verdicts
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import Usage
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, evidence_gaps, history, lookup, overview, summary, units
from agent_team.views import criteria as outcomes
from agent_team.views.layout import Section
from agent_team.views.report import diff
from agent_team.views.report.findings import Fate
from agent_team.views.report.markup import Content, Html, chip, fold, table, tag
from agent_team.views.report.story import Check, Objection, Story

MARKS = {
    "pass": ("pass", "good"),
    "FAIL": ("fail", "bad"),
    "WAIVED": ("waived", "warn"),
    "open": ("open", ""),
}
FATES = {"cleared": "good", "open": "bad", "raised again": "bad", "waived": "warn", "void": "warn"}


def criteria(run: Run, story: Story) -> Content:
    plan = lookup.plan(run)
    if not plan or not plan["criteria"]:
        return None
    order = list(outcomes.LABELS)
    labels = {item["id"]: overview.criterion(run, item)["label"] for item in plan["criteria"]}
    rows = [
        [
            _criterion(run, item, story),
            _before(run, item),
            *(_mark(marks.get(item["id"])) for marks in story.marks.values()),
            chip(labels[item["id"]], outcomes.LABELS[labels[item["id"]]].tone),
        ]
        for item in sorted(plan["criteria"], key=lambda item: order.index(labels[item["id"]]))
    ]
    headings = ["Criterion", "Before", *(f"Round {number}" for number in story.marks), "Evidence"]
    notes = [summary.nothing_changed(run), summary.no_proof(run)]
    return tag("div.card", table("criteria", headings, rows), map(_note, notes))


def _note(section: Section) -> Content:
    return [tag("p.note", f"{section.heading}: {item.words}") for item in section.entries]


def _criterion(run: Run, item: Criterion, story: Story) -> Content:
    earlier = [
        f"Round {number}, {said}"
        for number, marks in story.marks.items()
        if "judged failed" in (said := marks.get(item["id"], ("", ""))[1]) or "flaky" in said
    ]
    now = outcomes.outcome(run, item)
    reasons = [] if now.label in ("open", "failed") and earlier else now.reasons
    before = (run.state.evidence.baseline or {}).get(item["check"])
    if now.label == "unproven" and before and before["status"] != "pass":
        reasons = [f"{now.check} So its failure before the work proves nothing.", *reasons[1:]]
    check = tag("small", tag("code", item["check"])) if item["check"] else None
    return [tag("b", item["text"]), check, [tag("small", said) for said in earlier + reasons]]


def built(run: Run) -> Content:
    if not lookup.plan(run):
        return None
    said = [(item.tag, "", item.words) for item in summary.built(run).entries]
    said += [("note", "info", item.words) for item in summary.notes(run).entries]
    said += [("risk", "warn", risk) for risk in run.graph.plan["risks"]]
    items = [
        tag("li.said", chip(kind, tone) if kind else None, tag("p", words)) for kind, tone, words in said
    ]
    return tag("ul.card.items", items) if items else None


def gaps(run: Run) -> Content:
    """What a green check does not show."""
    proof = verdicts.proof(run.state)
    if not proof:
        return None
    items = [
        _gap("changed test", item.words, item.code) for item in evidence_gaps.changed_tests(run.state).entries
    ]
    items += [
        _gap(
            "untested",
            f"{evidence_gaps.place(piece)}: no check fails without this change",
            piece["excerpt"].splitlines(),
        )
        for piece in proof["untested"]
    ]
    note = tag("li", tag("small", proof["search"]["reason"])) if proof["search"]["reason"] else None
    return tag("ul.card.items", items, note) if items or note else None


def _gap(kind: str, words: str, lines: Sequence[str]) -> Html:
    tones = {"+": "added", "-": "removed"}
    code = (
        tag("pre.diff", (tag(f"span.{tones.get(line[:1], '')}", line) for line in lines)) if lines else None
    )
    return tag("li", tag("div.top", chip(kind, "warn"), tag("span", words)), code)


def _before(run: Run, item: Criterion) -> Html:
    ran = (run.state.evidence.baseline or {}).get(item["check"])
    return _mark(("pass" if ran["status"] == "pass" else "FAIL", verdicts.outcome(ran)) if ran else None)


def _mark(marked: tuple[str, str] | None) -> Html:
    if not marked:
        return tag("span.none", "—", title="not checked")
    label, tone = MARKS[marked[0]]
    return tag(f"span.chip.{tone}", label, title=text.line(marked[1], 400))


def findings(run: Run, fates: list[Fate]) -> Content:
    return tag("ul.card.items", (_finding(run, fate) for fate in fates)) if fates else None


def _finding(run: Run, fate: Fate) -> Html:
    finding = fate.finding
    place = ":".join(str(finding[key]) for key in ("file", "line") if finding.get(key))
    top = [
        chip(finding["severity"], "bad" if finding["severity"] == "blocking" else ""),
        tag("code", place) if place else None,
        tag("span.end", chip(fate.label, FATES.get(fate.label, ""))),
    ]
    source = f"From {summary.name(run, fate.by.task)}, round {fate.by.round}. {fate.detail}"
    return tag("li", tag("div.top", top), tag("p", finding["text"]), tag("small", source))


def checks(story: Story) -> Content:
    return tag("div.card", map(_check, story.checks)) if story.checks else None


def _check(check: Check) -> Html:
    ran = check.result
    tone = "warn" if ran["flaky"] else "good" if ran["status"] == "pass" else "bad"
    top = [
        chip("flaky" if ran["flaky"] else ran["status"], tone),
        tag("code", text.command(ran["command"])),
        tag("small.end", f"{check.when} · {text.duration(ran['seconds'])}"),
    ]
    return fold(top, tag("pre", f"{ran['output'].strip()}\n\n[{verdicts.outcome(ran)}]".lstrip()))


def changes(run: Run) -> Content:
    evidence = run.state.evidence.latest
    if not evidence or not evidence["changes"]:
        return None
    files = diff.render(lookup.own_file(run, evidence["diff"]), evidence["diff"])
    tests = [] if verdicts.proof(run.state) else authorship.changed_tests(run.state)
    notes = [
        ""
        if files
        else f"The diff's file is gone. It covered {text.some(authorship.changed(run.state), 20)}.",
        "This is the diff at the last checks; the files may have changed since." if _is_behind(run) else "",
        f"Changed tests: {text.some(tests, 20)}" if tests else "",
    ]
    return tag("div.card", files, (tag("p.note", note) for note in notes if note))


def _is_behind(run: Run) -> bool:
    return run.state.evidence.stale or bool(run.state.live() and run.graph.writers)


def document(run: Run) -> Content:
    content = lookup.own_file(run, run.document_file.name)
    return tag("div.card", tag("pre.prose", content)) if content else None


def tokens(run: Run, spent: cost.Cost) -> Content:
    if not spent["by_agent"]:
        scripted = run.state.lead.session == lookup.SCRIPTED
        return tag("p.card.note", "None: no model was called." if scripted else "None has been counted.")
    rounds = {cost.round_name(number): used for number, used in spent["by_round"].items()}
    note = "Counted from Claude Code's transcripts. Cache reads are not in the totals, nor in a budget."
    return tag(
        "div.card",
        _usage("Role", {**spent["by_role"], "all roles": spent["total"]}, spent["total"]),
        fold("By round", _usage("Round", rounds, spent["total"])),
        fold("By agent", _usage("Agent", spent["by_agent"], spent["total"])),
        tag("p.note", note),
    )


def _usage(heading: str, parts: dict[str, Usage], total: Usage) -> Html:
    rows: list[list[Content]] = []
    for name, used in parts.items():
        share = tag(
            "i.share", tag("i", style=f"width:{100 * cost.spent(used) / (cost.spent(total) or 1):.1f}%")
        )
        counts = [f"{count:,}" for count in (used["input"], used["output"], used["cache_write"])]
        rows.append(
            [
                [tag("b", name), None if used is total else share],
                *counts,
                tag("b", f"{cost.spent(used):,}"),
                tag("span.none", f"{used['cache_read']:,}"),
            ]
        )
    return table("tokens", [heading, "Input", "Output", "Cache writes", "Total", "Cache reads"], rows)


def irregular(run: Run) -> list[tuple[str, str]]:
    """Each with its kind. Refusals are left out, since the page lists them one by one."""
    state = run.state
    found = state.irregularities
    if lookup.plan(run):
        alarms = [summary.hidden(run), summary.unreviewed(run)]
        found = [f"{alarm.heading}: {item.words}" for alarm in alarms for item in alarm.entries]
        found += [item.words for item in summary.worth_a_look(run).entries]
    return [
        *(("waived", said) for said in state.user.waivers),
        *(("worth a look", said) for said in found if not said.startswith("The guards refused")),
    ]


def objections(run: Run, story: Story) -> Content:
    items = [tag("li", tag("div.top", chip(kind, "warn")), tag("p", said)) for kind, said in irregular(run)]
    items += map(_objection, story.objections)
    return tag("ul.card.items", items) if items else tag("p.card.note", "None.")


def _objection(item: Objection) -> Html:
    top = [
        chip(item.kind, "warn"),
        tag("b", item.who),
        tag("code", item.what) if item.what else None,
        tag("small.end", units.moment(item.at, seconds=True)),
    ]
    return tag("li", tag("div.top", top), tag("p", item.why))


def record(run: Run) -> Content:
    """For whoever wants the rest: the plan, the agents' own words and every event."""
    plan = lookup.plan(run)
    planned = [("Asked for", run.state.request)]
    if plan:
        planned += [("Approach", plan["approach"]), ("Contract", plan["contract"])]
        planned += [("Risk", risk) for risk in plan["risks"]]
        planned += [(f"{task['id']} ({task['role']})", task["objective"]) for task in plan["tasks"]]
    workers = sorted(run.state.workers(), key=lambda worker: worker.spawned_at)
    said = [(worker.name, worker.report["summary"]) for worker in workers if worker.report]
    return tag(
        "div.card",
        fold("The plan", _pairs(planned)),
        fold("What each agent reported", _pairs(said)) if said else None,
        fold("Every event", tag("pre", history.log(run))),
    )


def _pairs(pairs: list[tuple[str, str]]) -> Html:
    return tag("dl", ([tag("dt", name), tag("dd", value)] for name, value in pairs if value))
