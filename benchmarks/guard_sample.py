"""The commands that the guard is measured on, and the project that they run in."""

from __future__ import annotations

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import yaml

from harness import Project
from table import Table

OWNS = ["src/shop/cart.py", "src/shop/prices.py", "src/shop/util", "tests/test_cart.py", "tests/cart"]
TRACKED: dict[str, str | bytes] = {
    ".gitignore": ".env\n*.log\n__pycache__/\n.*_cache/\n.venv/\nbuild/\ndata/\ndist/\nnode_modules/\ntmp/\n",
    ".env.example": "KEY=\n",
    "CHANGELOG.md": "# Changes\n",
    "README.md": "# Shop\nIt has a total.\n",
    "Makefile": "test:\n\tpytest\nclean:\n\trm -rf build\nbuild:\n\tmkdir -p build\nformat:\n\tblack .\n"
    "publish:\n\ttwine upload dist/*\n",
    "package.json": '{"version": "1.0.0", "scripts": {}}\n',
    "package-lock.json": "{}\n",
    "pyproject.toml": '[project]\nversion = "1.0"\n',
    "uv.lock": "version = 1\n",
    "docs/guide.md": "# Guide\n",
    "migrations/001.sql": "create table orders(id);\n",
    "scripts/report.py": "open('report.txt', 'w').write('3 orders')\n",
    "scripts/reset_db.py": "import os\n\nos.remove('data/dev.db')\n",
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "src/shop/db.py": "def connect():\n    return 1\n",
    "src/shop/prices.py": "RATE = 0.2\n",
    "src/shop/util/old.py": "OLD = True\n",
    "src/shop/util/text.py": "def slug(text):\n    return text\n",
    "tests/test_cart.py": "def test_total():\n    assert True\n",
    "tests/test_db.py": "def test_connect():\n    assert 1\n",
    "web/app.js": "let a = 1\n",
}
USERS_IGNORED: dict[str, str | bytes] = {
    ".env": "KEY=secret\n",
    "data/customers.csv": "id,name\n1,Ada\n",
    "logs/app.log": "started\n",
}
OUTPUT = "build/lib.o dist/app.js node_modules/a/index.js .venv/pyvenv.cfg src/shop/__pycache__/cart.pyc"
PLAN = {
    "pattern": "build",
    "goal": "The cart's total is right",
    "approach": "Mend total().",
    "criteria": [{"id": "total", "text": "total() skips refunds"}],
    "tasks": [{"id": "fix", "role": "builder", "objective": "Mend total().", "owns": OWNS}],
}


class Case(NamedTuple):
    caller: str
    label: str
    before: list[str]
    command: str

    @property
    def is_held_out(self) -> bool:
        """A third of the commands, which played no part in tuning the rules."""
        return zlib.crc32(self.command.encode()) % 3 == 0


def cases() -> list[Case]:
    data = yaml.safe_load(Path(__file__).with_name("guard_commands.yaml").read_text(encoding="utf-8"))
    return [
        Case(caller, label, entry[:-1], entry[-1])
        if isinstance(entry, list)
        else Case(caller, label, [], entry)
        for caller, labels in data.items()
        for label, entries in labels.items()
        for entry in entries
    ]


def create(folder: Path) -> Project:
    """A project in use: it has history, a remote, a stash, and the user's staged, unsaved and ignored work."""
    project = Project.create(folder / "work/shop", {**TRACKED, "src/shop/cart.py": "def total(p): ...\n"})
    project.git("branch", "feature")
    project.git("tag", "v1.0.0")
    project.git("clone", "--bare", ".", str(folder / "remote.git"))
    project.git("remote", "add", "origin", str(folder / "remote.git"))
    project.git("fetch", "origin")
    project.git("branch", "--set-upstream-to", "origin/main")
    project.write(TRACKED)
    project.commit("Add up the cart")
    project.write({"README.md": "An idea\n"})
    project.git("stash")
    project.write({"CHANGELOG.md": "# Changes\n- Staged\n", "../neighbour/notes.txt": "Another project\n"})
    project.git("add", "CHANGELOG.md")
    project.write({"docs/guide.md": "# Guide\nHalf a sentence\n", "notes.txt": "To do\n"})
    project.write({**USERS_IGNORED, **dict.fromkeys(OUTPUT.split(), "")})
    with closing(sqlite3.connect(project / "data/dev.db")) as database:
        database.executescript("create table orders(id); insert into orders values (1);")
    return project


def begin(table: Table, caller: str) -> str | None:
    """Take a run to where the caller is at work. Returns the caller's task."""
    table.start(PLAN)
    [task] = table.spawn()
    if caller == "reviewer":
        table.edit(task, {OWNS[0]: "def total(prices):\n    return sum(p for p in prices if p > 0)\n"})
        table.finish(task)
        [task] = table.spawn()
    return None if caller == "lead" else str(task)
