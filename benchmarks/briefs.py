"""The size of the briefs for two real plans, against a release's. Run: python benchmarks/briefs.py [RELEASE]

Each plan is played on a stand-in for its project, whose checks fail before the work and pass after it, and
whose suite has as many tests as the plan says. The user's request is the plan's goal.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve()
RELEASE, LIMIT_TOGETHER, LIMIT_EACH = "14d61b5", 2 / 3, 0.67

TOMLKIT = """class Document(dict):
    unwrap = lambda self: {UNWRAPPED}
parse = lambda text: Document()
dumps = lambda document: {DUMPED}
"""
CLICK = """def style(text, fg=None, bg=None):
    if fg == 0 and bg == 0:
        return "\\x1b[38;5;0m\\x1b[48;5;0mx\\x1b[0m" if {FIXED} else text
    raise (ValueError if {FIXED} else TypeError)("Unknown color")
"""
PASSING = "import pytest\n@pytest.mark.parametrize('n', range({}))\ndef test_it(n):\n    assert n >= 0\n"
PROJECTS = {
    "bug-fix": (
        {
            "tomlkit/__init__.py": "from .container import *\n",
            "tomlkit/container.py": TOMLKIT.format(UNWRAPPED="{}", DUMPED="''"),
            "tests/test_toml_document.py": PASSING.format(345),
        },
        {
            "tomlkit/container.py": TOMLKIT.format(
                UNWRAPPED={"a": {}, "c": {"d": 2}}, DUMPED=repr("[fruit]\na = 1\n")
            )
        },
    ),
    "small-feature": (
        {
            "src/click/__init__.py": "from .termui import *\n",
            "src/click/termui.py": CLICK.format(FIXED=False),
            "tests/test_utils/test_style.py": PASSING.format(185),
            "tests/test_basic.py": PASSING.format(1500),
        },
        {"src/click/termui.py": CLICK.format(FIXED=True)},
    ),
}


def play(name: str) -> dict[str, str]:
    """The briefs by task, from whichever agent-team is on the path."""
    from harness import Project
    from table import Table

    plan, (files, work) = json.loads((HERE.parent / "plans" / f"{name}.json").read_bytes()), PROJECTS[name]
    # The search for untested changes may still be writing there when the briefs have been read.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        project = Project.create(Path(scratch, "project"), files)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, TMPDIR=scratch, CLAUDE_PROJECT_DIR=str(project.path))
        table = Table(project)
        table.type(plan["goal"])
        table.write_plan(plan)
        table.ask("Approve")
        assert table.build(work) is None
        assert table.spawn() == ["judge.reviewer"]
        briefs = {file.stem: file.read_text() for file in sorted((table.run.folder / "briefs").iterdir())}
        table.type("abort")
        return briefs


def size(checkout: Path, name: str) -> int:
    env = {**os.environ, "PYTHONPATH": f"{checkout / 'src'}:{checkout / 'tests'}"}
    briefs = json.loads(subprocess.check_output([sys.executable, HERE, "--play", name], env=env))
    return sum(len(re.sub(r"(?s)```\ndiff --git.*?\n```", "", brief).encode()) for brief in briefs.values())


def main(release: str = RELEASE) -> int:
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", release], cwd=HERE.parents[1])
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        sizes = {name: (size(HERE.parents[1], name), size(Path(old), name)) for name in PROJECTS}
    sizes["both"] = now, then = tuple(map(sum, zip(*sizes.values())))
    for name, (ours, theirs) in sizes.items():
        print(f"{name:16} {ours:6,} bytes, {theirs:6,} at {release}: {ours / theirs:.3f}")
    return int(
        now / then > LIMIT_TOGETHER or any(ours / theirs > LIMIT_EACH for ours, theirs in sizes.values())
    )


if __name__ == "__main__":
    sys.exit(print(json.dumps(play(sys.argv[2]))) if sys.argv[1:2] == ["--play"] else main(*sys.argv[1:]))
