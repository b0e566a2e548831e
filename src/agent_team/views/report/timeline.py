"""Who worked when."""

from __future__ import annotations

import bisect
import time
from typing import NamedTuple

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.state import LIVE, Worker
from agent_team.engine.runtime.run import Run
from agent_team.views.report.markup import Html, tag
from agent_team.views.report.story import CheckRun, Story

# A night at a gate would squeeze all the work into a sliver, so a pause gets at most this share of the work's width.
LONGEST_PAUSE = 0.12


class Bar(NamedTuple):
    start: float
    end: float
    tone: str
    title: str


class Lane(NamedTuple):
    name: str
    note: str
    bars: list[Bar]


class Scale:
    """From a time to a place, in percent."""

    def __init__(self, start: float, end: float, work: list[Bar]) -> None:
        busy: list[list[float]] = []
        for bar in sorted(work):
            if busy and bar.start <= busy[-1][1]:
                busy[-1][1] = max(busy[-1][1], bar.end)
            else:
                busy.append([bar.start, bar.end])
        longest = LONGEST_PAUSE * sum(last - first for first, last in busy) or end - start
        self.times = sorted([start, *(edge for span in busy for edge in span), end])
        self.places, self.is_shortened = [0.0], False
        for index, (first, last) in enumerate(zip(self.times, self.times[1:])):
            is_cut = index % 2 == 0 and last - first > longest
            self.is_shortened |= is_cut
            self.places.append(self.places[-1] + (longest if is_cut else last - first))

    def place(self, at: float) -> float:
        index = min(max(1, bisect.bisect(self.times, at)), len(self.times) - 1)
        first, last = self.times[index - 1 : index + 1]
        left, right = self.places[index - 1 : index + 1]
        share = min(1, max(0, (at - first) / (last - first))) if last > first else 0
        return 100 * (left + share * (right - left)) / (self.places[-1] or 1)


def ended_at(run: Run) -> float:
    return run.state.ended_at or (time.time() if run.state.live() else run.state.last_event_at)


def render(run: Run, story: Story) -> Html | None:
    state, end = run.state, ended_at(run)
    agents = [_lane(run, worker, end) for worker in sorted(state.workers(), key=lambda w: w.spawned_at)]
    if not agents:
        return None
    checks = [_check(check) for check in story.checks]
    waits = [Bar(wait.start, wait.end, "gate", wait.said) for wait in story.waits]
    lanes = [Lane("User", text.count(len(waits), "gate"), waits), *agents]
    lanes.append(Lane("Checks", text.count(len(checks), "run"), checks))
    scale = Scale(state.opened_at, end, checks + [lane.bars[0] for lane in agents])
    lines = [tag("i.line", style=f"left:{scale.place(at):.2f}%") for at in state.rounds_at]
    rows = [_row(lane, scale, lines) for lane in lanes if lane.bars]
    note = tag("p.note", "Times when no agent or check was at work are drawn shorter.")
    return tag("div.card.timeline", _rounds(run, scale, end), rows, note if scale.is_shortened else None)


def _title(name: str, said: str) -> str:
    return text.line(f"{text.line(name, 120)}: {said}", 400)


def _check(check: CheckRun) -> Bar:
    ran, at, when = check
    title = _title(ran["command"], f"{verdicts.outcome(ran)}, {when}")
    return Bar(at - ran["seconds"], at, "good" if ran["status"] == "pass" else "bad", title)


def _lane(run: Run, worker: Worker, now: float) -> Lane:
    role, end = run.state.role(worker), worker.ended_at or now
    tone = "write" if role["writes"] else "review" if role["finds"] or role["judges"] else "read"
    status = "" if worker.status == "done" else "at work" if worker.status in LIVE else worker.status
    note = " · ".join(filter(None, [worker.role, text.duration(end - worker.spawned_at), status]))
    said = worker.note or (worker.report or {}).get("summary") or status
    bar = Bar(worker.spawned_at, end, tone + (".unfinished" if status else ""), _title(worker.name, said))
    return Lane(worker.name, note, [bar])


def _span(scale: Scale, start: float, end: float) -> str:
    left = min(99.2, scale.place(start))
    return f"left:{left:.2f}%;width:{max(0, scale.place(end) - left):.2f}%"


def _rounds(run: Run, scale: Scale, end: float) -> Html:
    starts = run.state.rounds_at
    labels = [
        tag("span", f"Round {number}", style=_span(scale, start, stop))
        for number, (start, stop) in enumerate(zip(starts, [*starts[1:], end]), 1)
    ]
    return tag("div.lane.rounds", tag("div.who"), tag("div.track", labels))


def _row(lane: Lane, scale: Scale, lines: list[Html]) -> Html:
    bars = [tag(f"i.bar.{b.tone}", style=_span(scale, b.start, b.end), title=b.title) for b in lane.bars]
    who = tag("div.who", tag("b", lane.name), " ", tag("small", lane.note))
    return tag("div.lane", who, tag("div.track", lines, bars))
