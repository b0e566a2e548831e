"""Looking at a large repository, and the next step of a large plan. Run: python benchmarks/engine.py"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from _shared import ROOT, command, compare, hook, scratch_table

from agent_team.engine.config.team import load
from agent_team.engine.core import events
from agent_team.engine.git import snapshots
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.runtime.tracking import ignored_data
from scenarios import SUM, plan, task


def large_repository(folder: Path) -> list[bool]:
    table = scratch_table(folder)
    project = table.project
    project.write({f"pkg{n // 2500}/mod{n // 25}/file{n}.py": f"VALUE = {n}\n" for n in range(50_000)})
    time.sleep(1.1)  # git rereads files that are as new as its index
    project.git("config", "gc.auto", "0")
    project.commit("Many files")
    project.write({"calc.py": "changed", "pkg3/mod300/file7500.py": "changed", "pkg4/new.py": "new"})
    space = Workspace(project.path, ["."], load(project.path)["caches"])
    status = command("git", "status", cwd=project.path)
    results = [compare("50,000 files: a snapshot / git status", space.snapshot, status, 2, 15)]

    table.start()
    table.spawn()
    call = {"session_id": table.session, "agent_id": table.agents["fix"], "cwd": str(project.path)}
    call |= {"tool_name": "Bash", "tool_use_id": "call", "hook_event_name": "PostToolUse"}
    make, cat = ({**call, "tool_input": {"command": line}} for line in ("make", "cat calc.py"))
    before, after = hook("guard", make), hook("after-change", make)

    def run_make() -> None:
        before()
        project.write({"calc.py": f"# {time.time()}\n"})

    results.append(compare("50,000 files: the hook before a command / git status", before, status, 2.5, 15))
    results.append(compare("50,000 files: the hook after it / git status", after, status, 2.5, 15, run_make))
    assert table.whose.team == ["calc.py"]
    reads, nothing = hook("after-change", cat), command("sh", "-c", ":")
    return [
        *results,
        compare("the hook after one that reads / sh -c :", reads, nothing, 2, 40, hook("guard", cat)),
        ignored_files(folder.with_name("ignored"), status),
    ]


def ignored_files(folder: Path, status: Callable[[], bytes]) -> bool:
    """What watching them adds to a look, beside `git status` in the large repository."""
    table = scratch_table(folder)
    table.project.write({f"data/set{n // 100}/row{n}.csv": f"{n}\n" for n in range(10_000)})
    table.project.write({".gitignore": "data/\n"})
    time.sleep(1.1)
    table.start()
    run = table.run
    assert (
        len(table.project.in_store("ls-tree", "-r", snapshots.ref(run.id, "ignored")).splitlines()) == 10_000
    )
    return compare(
        "watching 10,000 ignored files / git status", lambda: ignored_data.watch(run), status, 0.5, 15
    )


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
        results = [compare("next: 400 tasks / 4 tasks", large, small, 2, 15)]
        results += large_repository(Path(scratch, "many"))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
