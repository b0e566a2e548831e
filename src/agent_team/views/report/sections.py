"""The page's sections. One that has nothing to show is empty."""

from __future__ import annotations

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.state import Usage
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, history, lookup
from agent_team.views.layout import ALARM, Section
from agent_team.views.report import diff
from agent_team.views.report.markup import Content, Html, chip, fold, table, tag
from agent_team.views.report.story import CheckRun, Objection, Story
from agent_team.views.result import RunResult
from agent_team.views.result.criteria import Standing
from agent_team.views.result.findings import evidence, is_serious, kind, place

TONES = {"failed": "bad", "judged": "info", "proven": "good", "fixed": "good"}
TONES |= dict.fromkeys(("waived", "unproven", "untried"), "warn")


def criteria(result: RunResult, story: Story) -> Content:
    headings = ["Criterion", *(f"Round {number}" for number, _ in enumerate(story.rounds, 1)), "Now"]
    rows = [_criterion(found, story) for found in result.worst_first]
    return tag("div.card", table("criteria", headings, rows)) if rows else None


def _criterion(now: Standing, story: Story) -> list[Content]:
    item = now.criterion
    earlier = [
        next((one for one in then if one.criterion["id"] == item["id"]), None) for then in story.rounds
    ]
    check = tag("small", tag("code", item["check"])) if item["check"] else None
    about = [tag("b", item["text"]), check, [tag("small", reason) for reason in now.reasons]]
    return [about, *(_label(found) if found else "—" for found in [*earlier, now])]


def _label(found: Standing) -> Html:
    return tag(
        f"span.chip.{TONES.get(found.label, '')}", found.label, title=text.line(" ".join(found.reasons), 400)
    )


def built(result: RunResult) -> Content:
    items = [tag("li.said", tag("p", words)) for words in result.summary]
    items += [_caution(result.rivals)] if result.winner else []
    return tag("ul.card.items", items) if items else None


def remarks(result: RunResult) -> Content:
    items = [tag("li.said", chip("risk", "warn"), tag("p", risk)) for risk in result.risks]
    items += [tag("li.said", chip("note", "info"), tag("p", note)) for note in result.notes]
    return tag("ul.card.items", items) if items else None


def gaps(result: RunResult) -> Content:
    items = [_caution(section) for section in result.blockers + result.obstacles + result.gaps]
    for piece in result.proof["untested"] if result.proof and result.gaps else []:
        items.append(
            tag("li", tag("code", f"{piece['file']}:{piece['start']}"), _code(piece["excerpt"].splitlines()))
        )
    return tag("ul.card.items", items) if items else None


def _caution(section: Section) -> Html:
    top = tag(
        "div.top", chip("warning", "warn") if section.weight == ALARM else None, tag("b", section.heading)
    )
    return tag("li", top, ([tag("p", item.words), _code(list(item.code))] for item in section.entries))


def _code(lines: list[str]) -> Content:
    return tag("pre.diff", map(diff.coloured, lines)) if lines else None


def findings(result: RunResult) -> Content:
    found = [*result.serious, *result.lesser, *result.having("fixed"), *result.having("withdrawn")]
    return tag("ul.card.items", map(_finding, found)) if found else None


def _finding(finding: Finding) -> Html:
    is_grave = finding.status == "open" and is_serious(finding)
    top = [
        tag("b", finding.id),
        chip(finding.status, "bad" if is_grave else TONES.get(finding.status, "")),
        tag("code", place(finding)),
        tag("small.end", f"{kind(finding)} · round {finding.round}"),
    ]
    repro = tag("pre", f"$ {finding.repro}") if finding.repro else None
    return tag(
        "li",
        tag("div.top", top),
        (tag("p", words) for words in [finding.text, *finding.also]),
        repro,
        tag("small", evidence(finding)),
    )


def checks(story: Story) -> Content:
    return tag("div.card", map(_check, story.checks)) if story.checks else None


def _check(check: CheckRun) -> Html:
    ran = check.result
    tone = "warn" if ran["flaky"] else "good" if ran["status"] == "pass" else "bad"
    top = [
        chip("flaky" if ran["flaky"] else ran["status"], tone),
        tag("code", text.command(ran["command"])),
        tag("small.end", f"{check.when} · {text.duration(ran['seconds'])}"),
    ]
    return fold(top, tag("pre", f"{ran['output'].strip()}\n\n[{verdicts.outcome(ran)}]".lstrip()))


def changes(result: RunResult) -> Content:
    files = diff.render(lookup.own_file(result.run, result.diff_file), result.diff_file)
    gone = (
        f"The diff's file is gone. It covered {text.some([change['path'] for change in result.changes], 20)}."
    )
    outdated = "This is the diff at the last checks; the files may have changed since."
    note = gone if not files else outdated if result.is_outdated else ""
    return tag("div.card", files, note and tag("p.note", note)) if result.changes else None


def document(run: Run) -> Content:
    content = lookup.own_file(run, run.document_file.name)
    return tag("div.card", tag("pre.prose", content)) if content else None


def tokens(run: Run, spent: cost.Tokens) -> Content:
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


def objections(result: RunResult, story: Story) -> Content:
    items = [*map(_caution, result.oddities), *map(_objection, story.objections)]
    return tag("ul.card.items", items) if items else None


def _objection(item: Objection) -> Html:
    top = [
        chip(item.kind, "warn"),
        tag("b", item.who),
        tag("code", item.what) if item.what else None,
        tag("small.end", history.moment(item.at, seconds=True)),
    ]
    return tag("li", tag("div.top", top), tag("p", item.why))


def record(run: Run) -> Content:
    """The appendix: the plan, each agent's summary and every event."""
    plan = lookup.plan(run)
    planned = [("Asked for", run.state.request)]
    if plan:
        planned += [("Approach", plan["approach"]), ("Contract", plan["contract"])]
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
