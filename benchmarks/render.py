"""How long `agent-team render` takes, as a whole command. Run: python benchmarks/render.py"""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RENDER = [sys.executable, str(ROOT / "scripts/agent-team"), "render", "--check"]
IMPORTS = [sys.executable, "-c", "import jinja2, jsonschema, ruamel.yaml, yaml"]
RUNS = 9


def customized(project: Path, roles: int) -> Path:
    folder = project / ".claude/agent-team/roles"
    folder.mkdir(parents=True)
    for number in range(roles):
        (folder / f"role-{number}.yaml").write_text("description: Audits.\nfinds: true\n")
        (folder / f"role-{number}.md.j2").write_text("Look at angle {{ role.name }}.\n")
    subprocess.run(
        RENDER[:-1], cwd=project, env={"HOME": str(project.parent)}, check=True, capture_output=True
    )
    return project


def seconds(command: list[str], cwd: Path, home: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=cwd, env={"HOME": home}, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> int:
    with tempfile.TemporaryDirectory() as home:
        cases = {
            "importing the packages": (IMPORTS, ROOT),
            "the plugin": (RENDER, ROOT),
            "a project with 1 new role": (RENDER, customized(Path(home, "one"), 1)),
            "a project with 100 new roles": (RENDER, customized(Path(home, "many"), 100)),
        }
        # In turns, so that a busy moment weighs on every case alike.
        rounds = [[seconds(command, cwd, home) for command, cwd in cases.values()] for _ in range(RUNS)]
    medians = [statistics.median(column) for column in zip(*rounds)]
    for name, median in zip(cases, medians):
        print(f"{name:30} {median:6.2f} s {median / medians[0]:6.1f}x")
    print(f"The plugin renders in {'under' if medians[1] < 1 else 'OVER'} a second (median of {RUNS}).")
    return int(medians[1] >= 1)


if __name__ == "__main__":
    sys.exit(main())
