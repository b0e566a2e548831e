"""What proof costs: how often it runs a check, and how long its copy of a large repository takes."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from _shared import compare

from agent_team.engine import git
from agent_team.engine.core.proof import Outcome
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import copies
from agent_team.engine.proof.prover import Request, prove
from agent_team.engine.proof.trials import Check
from harness import Project
from harness.project import BROKEN, FIXED, TEST

FILES, PACKAGES, MOST_RUNS = 50_000, 1000, 3
CHECK = f"{sys.executable} -B -m unittest -q"
WEAK = TEST.replace("add(2, 3), 5", "add(2, 0), 2")
PINNED = TEST.replace("add(2, 3), 5", "add(2, 3), -1")
# The test before the work, and the work.
WORK = {
    "a fix for a red test": (TEST, {"calc.py": FIXED}),
    "a fix with a new test": (WEAK, {"calc.py": FIXED, "test_more.py": TEST}),
    "a fix that rewrites a test": (PINNED, {"calc.py": FIXED, "test_calc.py": TEST}),
    "a weakened test alone": (TEST, {"test_calc.py": WEAK}),
    "a weakened test, and code that is no fix": (TEST, {"calc.py": BROKEN + "x = 1\n", "test_calc.py": WEAK}),
}


def count_runs(folder: Path, label: str, test: str, work: dict[str, str]) -> bool:
    """The search for untested changes is off: it has a budget in seconds."""
    project = Project.create(folder / "project", {"calc.py": BROKEN, "test_calc.py": test})
    space, places = Workspace(project.path, ["."]), []

    def run(command: str, place: Path, *_: object) -> Outcome:
        places.append(place)
        done = subprocess.run(command, shell=True, cwd=place, capture_output=True, text=True)
        return Outcome(done.returncode, done.stderr, 0)

    old, before = space.snapshot(), run(CHECK, project.path)
    project.write(work)
    check = Check(CHECK, 60, run(CHECK, project.path), before)
    proof = prove(space, Request(old, space.snapshot(), [check], ["test_*"], budget=0), run, folder)
    runs, verdict = sum(place != project.path for place in places), proof["checks"][CHECK]["proof"]
    print(f"{label:58} {verdict:>10} {runs} runs {'<=' if runs <= MOST_RUNS else 'OVER'} {MOST_RUNS}")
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
    results = [count_runs(Path(scratch, str(n)), label, *WORK[label]) for n, label in enumerate(WORK)]
    results.append(time_copy(Path(scratch, "large")))
sys.exit(not all(results))
