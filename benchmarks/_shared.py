"""What the benchmarks share: a scratch project with the hooks at hand, and fair timing."""

from __future__ import annotations

import os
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


def compare(
    label: str, case: Callable[[], object], reference: Callable[[], object], limit: float, runs: int
) -> bool:
    """Time the two in turns, so that a busy moment weighs on both, and print the ratio of their medians."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(runs + 1):
        for action, taken in zip((case, reference), times):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    ours, theirs = (statistics.median(taken[1:]) for taken in times)
    within = ours / theirs <= limit
    print(f"{label:58} {ours * 1000:7.1f} ms {ours / theirs:5.2f}x {'<=' if within else 'OVER'} {limit}")
    return within
