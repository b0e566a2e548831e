"""A snapshot of a large repository, and the next step of a large plan. Run: python benchmarks/engine.py"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from _shared import ROOT, command, compare, scratch_table

from agent_team.engine.config.team import load
from agent_team.engine.core import events
from agent_team.engine.git.snapshots import Workspace
from scenarios import SUM, plan, task


def snapshot(folder: Path) -> bool:
    project = scratch_table(folder).project
    project.write({f"pkg{n // 2500}/mod{n // 25}/file{n}.py": f"VALUE = {n}\n" for n in range(50_000)})
    time.sleep(1.1)  # git rereads files that are as new as its index
    project.git("config", "gc.auto", "0")
    project.commit("Many files")
    project.write({"calc.py": "changed", "pkg3/mod300/file7500.py": "changed", "pkg4/new.py": "new"})
    space = Workspace(project.path, ["."], load(project.path)["caches"])
    status = command("git", "status", cwd=project.path)
    return compare("snapshot of 50,000 files / git status", space.snapshot, status, 2, 15)


def next_step(folder: Path, size: int) -> Callable[[], bytes]:
    """Halfway through a plan of this many tasks."""
    table = scratch_table(folder)
    tasks = [task(f"t{n}", owns=[f"src/{n}"], after=[f"t{n // 2}"] * (n > 1)) for n in range(size)]
    table.start(plan(pattern="slices", criteria=[{**SUM, "check": "true"}], tasks=tasks))
    run = table.run
    with run.locked():
        for name in (f"t{n}" for n in range(size // 2)):
            run.record(events.Spawned(task=name, role="builder", model="sonnet", call=name, tier="subagents"))
            run.record(events.Launched(task=name, address=name))
            run.record(events.Claimed(task=name, key=name, transcript=""))
            run.record(events.Reported(task=name, report={"status": "done", "summary": "Done."}, result={}))
    assert table.where == "spawn"
    return command(str(ROOT / "scripts/agent-team"), "next", "--json", cwd=run.project)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        large, small = next_step(Path(scratch, "large"), 400), next_step(Path(scratch, "small"), 4)
        results = [compare("next: 400 tasks / 4 tasks", large, small, 2, 30), snapshot(Path(scratch, "many"))]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
