"""What proof costs: the runs of a check before the reviewer starts, and the time to copy a large repository."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

from _shared import compare

from agent_team.engine import git
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import copies
from harness import Project
from harness.project import BROKEN, FIXED, TEST
from scenarios import API, SUM, plan, task
from table import Table

FILES, PACKAGES, MOST_RUNS, CHECK_SECONDS = 50_000, 1000, 4, 5
CHECK = f"sleep {CHECK_SECONDS} && python3 -B -m unittest -q"
WEAK = TEST.replace("add(2, 3), 5", "add(2, 0), 2")
PINNED = TEST.replace("add(2, 3), 5", "add(2, 3), -1")
MODULE = "".join(f"def f{n}(a):\n    if a:\n        return {n}\n    return 0\n\n\n" for n in range(6))
ROWS = "".join(f'"{n}": 0,\n"{n}b": 1,\n' for n in range(8000))
# The test before the work, and the work.
WORK = {
    "a fix for a red test": (TEST, {"calc.py": FIXED}),
    "a fix that rewrites a test": (PINNED, {"calc.py": FIXED, "test_calc.py": TEST}),
    "a new module, and a rewritten test": (
        WEAK,
        {"new.py": FIXED, "test_calc.py": TEST.replace("calc", "new")},
    ),
    "a weakened test, and code that is no fix": (TEST, {"calc.py": BROKEN + "x = 1\n", "test_calc.py": WEAK}),
    "a fix with 144 more pieces": (TEST, {"calc.py": FIXED, **{f"m{n}.py": MODULE for n in range(12)}}),
    "a fix with 8,000 one-line changes": (TEST, {"calc.py": FIXED, "rows.json": ROWS.replace(": 0", ": 2")}),
}


def count_runs(folder: Path, label: str, test: str, work: dict[str, str]) -> bool:
    """Through the hooks, from the builder's report to the reviewer's start. The time includes the engine's own."""
    project = Project.create(folder / "project", {"calc.py": BROKEN, "test_calc.py": test, "rows.json": ROWS})
    os.environ.update(HOME=str(folder), CLAUDE_PROJECT_DIR=str(project.path))
    table = Table(project)
    table.start(plan(criteria=[{**SUM, "check": CHECK}, API], tasks=[task("fix", owns=["."])]))
    table.spawn()
    table.edit("fix", work)
    reported, began = time.time(), time.monotonic()
    table.finish("fix")
    assert table.spawn() == ["judge.reviewer"]
    ratio = (time.monotonic() - began) / CHECK_SECONDS
    events = list(table.run.ledger.events())
    proved = next(at for _, at, kind, _ in events if kind == "proved")  # Later runs are beside the reviewer.
    runs = sum(kind == "check_started" and reported <= at <= proved for _, at, kind, _ in events)
    table.type("abort")
    print(
        f"{label:44} {runs} runs {'<=' if runs <= MOST_RUNS else 'OVER'} {MOST_RUNS}, in {ratio:.1f} times one run"
    )
    return runs <= MOST_RUNS


def time_copy(folder: Path) -> bool:
    """Nothing is removed until the end, since a disk is slow for a while after that."""
    project = Project.create(folder / "project", {".gitignore": "node_modules/\n"})
    stream = "commit refs/heads/main\ncommitter a <a@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n"
    for n in range(FILES):
        content = f"export const n = {n};\n" * 20
        stream += f"M 100644 inline pkg{n // 1000}/mod{n // 50}/{n}.js\ndata {len(content)}\n{content}\n"
    git.run(project.path, "fast-import", "--quiet", stdin=stream.encode())
    project.git("reset", "--hard")
    project.write({f"node_modules/dep{n}/index.js": "" for n in range(PACKAGES)})
    space, trees = Workspace(project.path, ["."]), {".": git.tree_of(project.path, "HEAD")}

    def copy() -> None:
        with copies.scratch(space, trees, folder, "benchmark") as made:
            assert (made.folder / "node_modules/dep0/index.js").exists()
            made.keep()

    def worktree() -> None:
        project.git("worktree", "add", "--detach", tempfile.mkdtemp())

    return compare(f"a copy of {FILES:,} files, against git worktree add", copy, worktree, 1.5, runs=3)


with tempfile.TemporaryDirectory() as scratch:
    tempfile.tempdir = scratch
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "GIT_", "XDG_"))]:
        del os.environ[name]
    results = [count_runs(Path(scratch, str(n)), label, *WORK[label]) for n, label in enumerate(WORK)]
    results.append(time_copy(Path(scratch, "large")))
sys.exit(not all(results))
