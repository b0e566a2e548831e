import json

import pytest

from agent_team.engine.plans import glob_warnings, plan_file, plan_project
from harness import REPOSITORY
from scenarios import FIX, plan

TEAM = json.loads((REPOSITORY / "team.json").read_bytes())
FILES = ["README.md", "src/app.py", "src/lib/deep.py", "api/db/migrations/1.sql", "api/.env", "e2e/a/b.js"]


@pytest.mark.parametrize(
    ("owns", "expected"),
    [
        (["src/new.py", "app.py", "src", "src/*.py", "src/app.py, new.py", "app/[id].tsx", "."], ""),
        (["src/*", "src/lib"], ""),
        (["src/*"], "`src/*` in `owns` misses src/lib/deep.py. Write `src/**` for all below."),
        (["*.py"], "`*.py` in `owns` matches no file, and misses src/app.py, src/lib/deep.py."),
        (["readme.md"], "matches no file, and misses README.md."),
        (["lib/*.rs"], "`lib/*.rs` in `owns` matches no file yet."),
    ],
)
def test_owns(owns, expected):
    said = "".join(glob_warnings.of_owns(owns, FILES))
    assert expected in said and bool(said) == bool(expected)


@pytest.mark.parametrize(
    ("key", "pattern", "expected"),
    [
        ("protected", ".env", ""),
        ("protected", "e2e/*", ""),
        ("protected", "Migrations", "misses api/db/migrations/1.sql."),
        ("protected", "db/migrations", "misses api/db/migrations/1.sql."),
        ("protected", "vendor", "`vendor` in `protected` matches no file."),
        ("protected", "!README.md", "`!` is not supported"),
        ("tests", "e2e/*", "misses e2e/a/b.js. Write `e2e/**`"),
    ],
)
def test_settings(key, pattern, expected):
    said = glob_warnings.of_setting(key, pattern, [pattern], FILES)
    assert expected in said and bool(said) == bool(expected)


def test_gate_a_sees_ignored_files_and_leaves_the_defaults_alone(project):
    (project.path / ".gitignore").write_text(".env\ndata/\n")
    (project.path / "data").mkdir()
    for name in (".env", "data/key", "data/a.db"):
        (project.path / name).touch()
    team = {**TEAM, "protected": [".env", "data/key", "data/*.db", "Calc.py"]}
    whole, _ = plan_file.read(json.dumps(plan(tasks=[FIX])).encode(), team, project.path)
    assert plan_project.warnings(whole, team, project.path) == [
        "`Calc.py` in `protected` matches no file, and misses calc.py. Check its case and folders."
    ]
