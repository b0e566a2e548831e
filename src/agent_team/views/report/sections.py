"""The page's sections. One that has nothing to show is empty."""

from __future__ import annotations

from agent_team.engine.core import authorship, text, verdicts
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import Usage
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, history, lookup, summary, units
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
    rows = [
        [
            _criterion(item, story),
            _before(run, item),
            *(_mark(marks.get(item["id"])) for marks in story.marks.values()),
        ]
        for item in plan["criteria"]
    ]
    headings = ["Criterion", "Before", *(f"Round {number}" for number in story.marks)]
    return tag("div.card", table("criteria", headings, rows))


def _criterion(item: Criterion, story: Story) -> Content:
    said = [
        tag("small", f"Round {number}, {marks[item['id']][1]}")
        for number, marks in story.marks.items()
        if item["id"] in marks and ("judged" in marks[item["id"]][1] or "flaky" in marks[item["id"]][1])
    ]
    return [tag("b", item["text"]), tag("small", tag("code", item["check"])) if item["check"] else None, said]


def _before(run: Run, item: Criterion) -> Html:
    ran = (run.state.evidence.baseline or {}).get(item["check"])
    return _mark(("pass" if ran["status"] == "pass" else "FAIL", verdicts.outcome(ran)) if ran else None)


def _mark(marked: tuple[str, str] | None) -> Html:
    if not marked:
        return tag("span.none", "—", title="not checked")
    label, tone = MARKS[marked[0]]
    return tag(f"span.chip.{tone}", label, title=text.line(marked[1], 400))


def findings(fates: list[Fate]) -> Content:
    return tag("ul.card.items", map(_finding, fates)) if fates else None


def _finding(fate: Fate) -> Html:
    finding = fate.finding
    place = ":".join(str(finding[key]) for key in ("file", "line") if finding.get(key))
    top = [
        chip(finding["severity"], "bad" if finding["severity"] == "blocking" else ""),
        tag("code", place) if place else None,
        tag("span.end", chip(fate.label, FATES.get(fate.label, ""))),
    ]
    source = f"From {fate.by.task}, round {fate.by.round}. {fate.detail}"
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
    tests = authorship.changed_tests(run.state)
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
        unreviewed = [section.short for section in [summary.unreviewed(run)] if section.entries]
        found = unreviewed + [item.words for item in summary.worth_a_look(run).entries]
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
