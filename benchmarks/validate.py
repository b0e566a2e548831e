"""How long `agent-team validate` takes on this plugin, and how that grows with the number of files.

Run it with the project's packages installed: python benchmarks/validate.py
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SIZES = (500, 1000, 2000)
REPEATS = 5

BODY = "Read the code, and report what you saw with its file and line.\n" * 40
AGENT = "---\nname: agent-{n}\ndescription: Reads part {n}\ntools: Read, Grep{slip}\nmodel: sonnet\n---\n"
SKILL = "---\ndescription: Explains part {n}\nallowed-tools: Read\n---\nSee [the notes](notes{slip}.md).\n"


def make_plugin(root: Path, files: int) -> Path:
    """Half agents, half skills and their notes. One agent and one skill in ten has a fault."""
    texts = {".claude-plugin/plugin.json": '{"name": "large"}'}
    for n in range(files // 2):
        texts[f"agents/{n}.md"] = AGENT.format(n=n, slip="" if n % 10 else f", Gerp{n}") + BODY
    for n in range(files // 4):
        texts[f"skills/{n}/SKILL.md"] = SKILL.format(n=n, slip="" if n % 10 else "s") + BODY
        texts[f"skills/{n}/notes.md"] = BODY
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def seconds(path: Path, exit_code: int) -> float:
    """The best of several runs of the whole command, start-up included."""
    command = [sys.executable, "-m", "agent_team", "validate", str(path)]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "src")}
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
        times.append(time.perf_counter() - start)
        if done.returncode != exit_code or done.stderr:
            sys.exit(done.stdout + done.stderr)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start_up = seconds(make_plugin(Path(scratch, "0"), 0), exit_code=0)
        times = {size: seconds(make_plugin(Path(scratch, str(size)), size), exit_code=1) for size in SIZES}
    own = seconds(ROOT, exit_code=0)
    print(f"an empty plugin  {start_up:5.2f} s")
    print(f"this plugin      {own:5.2f} s  {own / start_up:.1f}x an empty plugin (goal: under 1 s)")
    each = {size: (total - start_up) / size for size, total in times.items()}
    for size, total in times.items():
        ratio = each[size] / each[SIZES[0]]
        print(
            f"{size:5,} files      {total:5.2f} s  {ratio:.2f}x the cost a file at {SIZES[0]} (linear is 1)"
        )


if __name__ == "__main__":
    main()
