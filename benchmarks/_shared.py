"""What the benchmarks share: a scratch project with the hooks at hand, and fair timing.

With --cpu, processor time is measured in place of the time that passes.
"""

from __future__ import annotations

import json
import operator
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from harness import CALC, Project  # noqa: E402
from harness.machine import make_tools  # noqa: E402
from table import Table  # noqa: E402


def scratch_table(folder: Path) -> Table:
    """A project, with this process's environment pointed at it and at a bare `python3`."""
    project = Project.create(folder / "project", CALC)
    (folder / "tools").mkdir()
    os.environ.update(
        PATH=f"{make_tools(folder / 'tools')}:{os.environ['PATH']}",
        HOME=str(folder),
        CLAUDE_PROJECT_DIR=str(project.path),
        CLAUDE_PLUGIN_ROOT=str(ROOT),
    )
    return Table(project)


def command(*words: str, stdin: str = "", cwd: Path | None = None) -> Callable[[], bytes]:
    env = dict(os.environ)
    return lambda: (
        subprocess.run(words, input=stdin.encode(), cwd=cwd, env=env, check=True, capture_output=True).stdout
    )


def hook(script: str, payload: dict[str, object], cwd: Path | None = None) -> Callable[[], bytes]:
    """The command as the client runs it."""
    events = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"].values()
    lines = (handler["command"] for groups in events for group in groups for handler in group["hooks"])
    line = next(line for line in lines if f"/{script}.sh" in line)
    return command("sh", "-c", line, stdin=json.dumps(payload), cwd=cwd or Path(str(payload["cwd"])))


def cpu_seconds() -> float:
    """Of this process and its finished children. On a busy machine it is steadier than the clock."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def compare(
    label: str,
    case: Callable[[], object],
    reference: Callable[[], object],
    limit: float,
    runs: int,
    prepare: Callable[[], object] = lambda: None,
) -> bool:
    """Time the two in turns, so that a busy moment weighs on both, and print the median of the ratios."""
    clock = cpu_seconds if "--cpu" in sys.argv else time.perf_counter
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(runs + 1):
        prepare()
        for action, taken in zip((case, reference), times):
            start = clock()
            action()
            taken.append(clock() - start)
    ours, theirs = (taken[1:] for taken in times)
    seconds, ratio = statistics.median(ours), statistics.median(map(operator.truediv, ours, theirs))
    within = ratio <= limit
    print(f"{label:62} {seconds * 1000:7.1f} ms {ratio:5.2f}x {'<=' if within else 'OVER'} {limit}")
    return within
