"""The commands that run, and those that failed."""

from __future__ import annotations

import re
import time
from typing import TypedDict

from agent_team.engine.core.gates import Gate
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import Result
from agent_team.engine.core.step import already_red, timed_out
from agent_team.engine.runtime import process
from agent_team.engine.runtime.run import Run
from agent_team.views import layout, lookup
from agent_team.views.layout import ALARM, Section

MOST_FAILURES = 20
# How common test runners begin or end a line that names a failed test.
FAILED_TEST = re.compile(r"^(FAIL[: ]|FAILED [^(]|ERROR[: ]|--- FAIL|not ok |✕ )|\.\.\. FAILED$")


class Running(TypedDict):
    command: str
    seconds: float
    timeout: float
    last_line: str


def running(run: Run) -> list[Running]:
    rows = []
    for log, check in run.state.evidence.running.items():
        command, seconds, timeout = check["command"], time.time() - check["at"], check["timeout"]
        if seconds <= timeout:  # after that, its hook was killed and left the entry behind
            lines = process.COLOURS.sub("", lookup.own_file(run, log)).strip().splitlines() or [""]
            rows.append(Running(command=command, seconds=seconds, timeout=timeout, last_line=lines[-1]))
    return rows


def red_before_the_work(run: Run, gate: Gate) -> list[Criterion]:
    return (timed_out if gate.topic == "timeout" else already_red)(run.state, run.graph)


def behind(run: Run, gate: Gate) -> list[Result]:
    """The failed commands that made this escalation necessary."""
    evidence, hold = run.state.evidence, run.state.progress(gate.task).hold
    if gate.topic in ("baseline", "timeout"):
        commands = dict.fromkeys(item["check"] for item in red_before_the_work(run, gate))
        return [(evidence.baseline or {})[command] for command in commands]
    if hold:
        latest = {ran["command"]: ran for ran in evidence.failures.values()}
        return [ran for command, ran in latest.items() if command in hold["checks"]]
    return [evidence.setup_failure] if gate.topic == "setup" and evidence.setup_failure else []


def failing_lines(output: str) -> list[str]:
    """The lines that name a failed test, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return [line for line in lines if FAILED_TEST.search(line)] or lines[-1:]


def still_red(run: Run) -> Section:
    """A waiver covers a whole check, so the tests that newly fail under it are pointed out."""
    evidence, new, old = run.state.evidence, [], []
    for command, now in (evidence.latest["results"] if evidence.latest else {}).items():
        before = (evidence.baseline or {}).get(command, now)
        known = {_comparable(line) for line in failing_lines(before["output"])}
        failing = failing_lines(now["output"]) if now["status"] != "pass" else []
        new += [f"[new] {line}" for line in failing if _comparable(line) not in known]
        old += [line for line in failing if _comparable(line) in known]
    short = f"A check is still red: {'; '.join(new + old)}"
    return Section("Still red", layout.capped(new + old, MOST_FAILURES), ALARM, short)


def _comparable(line: str) -> str:
    """A runner's last line holds counts and times, which differ from run to run."""
    return line if FAILED_TEST.search(line) else re.sub(r"[\d.]+", "", line)
