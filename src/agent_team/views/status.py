"""Where a run stands, as plain text."""

from __future__ import annotations

import time
from collections import Counter

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, headline, layout, result_text
from agent_team.views.layout import Item, Section
from agent_team.views.overview import IDLE_STATES, Overview, TaskRow
from agent_team.views.result import RunResult, checks

LINE_WIDTH = 80


def full(run: Run, now: Overview, most: int | None = None) -> str:
    """`most` caps each list. What the run waits for comes last, where a small terminal shows it."""
    result = RunResult(run)
    judged = [
        Item(text.line(found.criterion["text"], 120), found.tag, [text.line(" ".join(found.reasons), 160)])
        for found in result.worst_first
    ]
    still_open = [Item(text.line(item.words, 160), item.tag) for item in result_text.still_open(result)]
    lines = [
        f"Run {text.line(now['run'], 80)}: {text.line(now['goal'], 200)}",
        f"Stage: {text.line(stage(now), 200)}",
        *_listed("Tasks", _tasks(now["tasks"], most)),
        *([text.line(now["verdict"], 300)] if now["verdict"] else []),
        *_section("Criteria", judged, most),
        *_section("Still open", still_open, most),
        *_listed("Checks running", [_check(row) for row in now["checks"]], most and 4),
        f"Tokens: {cost.sentence(now['tokens']['total'], now['budget_tokens'])}",
        *_shares(now["tokens"]),
        f"Waiting for {text.line(now['waiting_for'], 300)}.",
        *(text.line(advice) for advice in now["advice"]),
    ]
    return text.printable("\n".join(lines))


def _section(heading: str, items: list[Item], most: int | None) -> list[str]:
    return layout.lines(Section(heading, items[:most], left_out=len(items) - len(items[:most])))


def stage(now: Overview) -> str:
    pattern = f" ({now['pattern']})" if now["pattern"] else ""
    return f"{now['stage']}{pattern}, round {now['round']} of {now['max_rounds']}"


def _listed(heading: str, lines: list[str], most: int | None = None) -> list[str]:
    return [f"{heading}:", *layout.capped(lines, most, "  ")] if lines else []


def _tasks(rows: list[TaskRow], most: int | None) -> list[str]:
    if not most or len(rows) <= most:
        return layout.columns([_task(row) for row in rows])
    rows = sorted(rows, key=lambda row: (not row["silent"], row["state"] in IDLE_STATES))
    rest = ", ".join(f"{n} {state}" for state, n in Counter(row["state"] for row in rows[most:]).items())
    return [*layout.columns([_task(row) for row in rows[:most]]), f"  and {text.line(rest)}"]


def _task(row: TaskRow) -> list[str]:
    quiet = text.duration(time.time() - row["active_at"]) if row["active_at"] else ""
    return [
        text.line(row["id"], 40),
        text.line(row["role"], 24),
        text.line(row["state"], 24) + (f" (attempt {row['attempts']})" if row["attempts"] > 1 else ""),
        f"{cost.rounded(row['tokens'])} tokens" if row["attempts"] else "",
        f"SILENT for {quiet}" if row["silent"] else quiet and f"{quiet} ago",
        text.line(row["activity"], 60),
    ]


def _check(row: checks.Running) -> str:
    took = f"{text.duration(row['seconds'])} of at most {text.duration(row['timeout'])}"
    said = f"\n    {text.line(row['last_line'], 120)}" if row["last_line"] else ""
    return f"  $ {text.line(row['command'], 120)} ({took}){said}"


def _shares(tokens: cost.Tokens) -> list[str]:
    roles = [f"{text.line(role, 24)} {cost.spent(used):,}" for role, used in tokens["by_role"].items()]
    rounds = [f"{cost.round_name(n)} {cost.spent(used):,}" for n, used in tokens["by_round"].items()]
    return [f"  {' · '.join(shares)}" for shares in (roles, rounds) if len(shares) > 1]


def line(run: Run, now: Overview) -> str:
    """For a status line. If it is too long, the headline is shortened, and the figures after it are kept."""
    marks = [f"{cost.rounded(now['tokens']['total'])} tokens"]
    if now["checks"]:
        marks.insert(0, f"check {text.duration(max(row['seconds'] for row in now['checks']))}")
    if silent := sum(row["silent"] for row in now["tasks"]):
        marks.insert(0, f"{silent} silent")
    end = "".join(f" · {mark}" for mark in marks)
    return text.line(f"agent-team: {headline.line(run, run.step())}", LINE_WIDTH - len(end)) + end
