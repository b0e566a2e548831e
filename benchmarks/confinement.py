"""What each confinement that works here adds to a trial, and what its probe takes."""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import _shared  # noqa: F401 (it puts the source on the path)

from agent_team.engine.proof import confinement
from agent_team.engine.proof.confinement import probe
from agent_team.engine.runtime import process

LIMIT_MS, RUNS = 50, 41


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def added(mechanism: str, folder: Path) -> float:
    """The median difference of a confined and a plain trial, timed in turns."""

    def trial(is_confined: bool) -> None:
        prefix = confinement.prefix(mechanism, folder, folder) if is_confined else []
        assert process.run("true", folder, 60, "", folder / "log", prefix=prefix).passed

    return statistics.median(
        milliseconds(lambda: trial(True)) - milliseconds(lambda: trial(False)) for _ in range(RUNS)
    )


def main(folder: Path) -> bool:
    within = []
    for name, mechanism in list(confinement.MECHANISMS.items()):
        confinement.MECHANISMS = {name: mechanism}
        if faults := probe.find(process.execute).faults:
            print(f"Not measured. {faults}")
            continue
        cost, probing = added(name, folder), milliseconds(lambda: probe.find(process.execute))
        within.append(cost <= LIMIT_MS)
        verdict = "<=" if within[-1] else "OVER"
        print(f"{name:12} adds {cost:5.1f} ms {verdict} {LIMIT_MS}; its probe takes {probing:.0f} ms")
    return bool(within) and all(within)


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(not main(Path(scratch).resolve()))
