"""The page's sections. One that has nothing to show is empty."""

from __future__ import annotations

from collections.abc import Sequence

from agent_team.engine.core import authorship, candidate, text, verdicts
from agent_team.engine.core.state import Usage
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, evidence_gaps, history, lookup, summary, units
from agent_team.views.criteria import LABELS, Outcome, baseline, current, rank
from agent_team.views.layout import Section
from agent_team.views.report import diff
from agent_team.views.report.findings import Fate
from agent_team.views.report.markup import Content, Html, chip, fold, table, tag
from agent_team.views.report.story import Check, Objection, Story

MARK_TONES = {"pass": "good", "FAIL": "bad", "WAIVED": "warn", "open": ""}
FATES = {"cleared": "good", "open": "bad", "raised again": "bad", "waived": "warn", "void": "warn"}


def criteria(run: Run, story: Story) -> Content:
    rows = [_criterion(run, found, story) for found in sorted(current(run), key=lambda f: rank(f.label))]
    if not rows:
        return None
    headings = ["Criterion", "Before", *(f"Round {number}" for number in story.marks), "Evidence"]
    notes = _sentences(summary.nothing_changed(run), summary.no_proof(run))
    return tag("div.card", table("criteria", headings, rows), (tag("p.note", note) for note in notes))


def _sentences(*sections: Section) -> list[str]:
    return [f"{section.heading}: {item.words}" for section in sections for item in section.entries]


def _criterion(run: Run, now: Outcome, story: Story) -> list[Content]:
    item, before = now.criterion, baseline(run.state, now.criterion)
    rounds = {number: marks.get(item["id"]) for number, marks in story.marks.items()}
    said = [
        f"Round {number}, {then.evidence}" for number, then in rounds.items() if then and then.is_disputed
    ]
    reasons = [] if now.label in ("open", "failed") and said else now.reasons
    if now.label == "unproven" and before and before["status"] != "pass":
        reasons = [f"{reasons[0]} So its failure before the work proves nothing.", *reasons[1:]]
    check = tag("small", tag("code", item["check"])) if item["check"] else None
    unchecked = tag("span.none", "—", title="not checked")
    return [
        [tag("b", item["text"]), check, [tag("small", words) for words in said + reasons]],
        _mark("pass" if before["status"] == "pass" else "FAIL", verdicts.outcome(before))
        if before
        else unchecked,
        *(_mark(then.mark, then.evidence) if then else unchecked for then in rounds.values()),
        chip(now.label, LABELS[now.label].tone),
    ]


def _mark(mark: str, evidence: str) -> Html:
    return tag(f"span.chip.{MARK_TONES[mark]}", mark.lower(), title=text.line(evidence, 400))


def built(run: Run) -> Content:
    if not lookup.plan(run):
        return None
    said = [(item.tag, "", item.words) for item in summary.built(run).entries]
    said += [("note", "info", item.words) for item in summary.notes(run).entries]
    said += [("risk", "warn", risk) for risk in run.graph.plan["risks"]]
    items = [tag("li.said", kind and chip(kind, tone), tag("p", words)) for kind, tone, words in said]
    return tag("ul.card.items", items) if items else None


def gaps(run: Run) -> Content:
    """What a green check does not show."""
    proof = verdicts.proof(run.state)
    if not proof:
        return None
    items = [_gap("changed test", item.words, item.code) for item in evidence_gaps.changed_tests(run).entries]
    for piece in proof["untested"]:
        said = f"{evidence_gaps.place(piece)}: no check fails without this change"
        items.append(_gap("untested", said, piece["excerpt"].splitlines()))
    note = tag("li", tag("small", proof["search"]["reason"])) if proof["search"]["reason"] else None
    return tag("ul.card.items", items, note) if items or note else None


def _gap(kind: str, words: str, lines: Sequence[str]) -> Html:
    code = tag("pre.diff", map(diff.coloured, lines)) if lines else None
    return tag("li", tag("div.top", chip(kind, "warn"), tag("span", words)), code)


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
    gone = f"The diff's file is gone. It covered {text.some(authorship.changed(run.state), 20)}."
    is_behind = not candidate.is_checked(run.state) or (run.state.live() and run.graph.writers)
    notes = [
        "" if files else gone,
        "This is the diff at the last checks; the files may have changed since." if is_behind else "",
        f"Changed tests: {text.some(tests, 20)}" if tests else "",
    ]
    return tag("div.card", files, (tag("p.note", note) for note in notes if note))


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
        spent = cost.spent(used)
        share = tag("i.share", tag("i", style=f"width:{100 * spent / (cost.spent(total) or 1):.1f}%"))
        who = [tag("b", name), None if used is total else share]
        counts = [f"{count:,}" for count in (used["input"], used["output"], used["cache_write"])]
        rows.append([who, *counts, tag("b", f"{spent:,}"), tag("span.none", f"{used['cache_read']:,}")])
    return table("tokens", [heading, "Input", "Output", "Cache writes", "Total", "Cache reads"], rows)


def irregular(run: Run) -> list[tuple[str, str]]:
    """Each with its kind. Refusals are left out, since the page lists them one by one."""
    state = run.state
    found = state.irregularities
    if lookup.plan(run):
        found = _sentences(summary.hidden(run), summary.unreviewed(run), summary.changed_since_review(run))
        found += summary.irregularities(run)
    return [("waived", said) for said in state.user.waivers] + [("worth a look", said) for said in found]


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
