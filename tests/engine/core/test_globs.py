import itertools

import pytest

from agent_team.engine import git
from agent_team.engine.core import globs
from harness import Project, write_tree


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src", "src/a/b.py", "src2/a.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.py", "src/a.py", "src/a.js"),
        ("**/test_*", "a/b/test_c.py", "../test_c.py"),
        (".", "a", "../a"),
        ("src\\app.py", "src/app.py", "srcapp.py"),
        (".\\src\\*.py", "src/app.py", "app.py"),
        ("src/*.{py,js}", "src/a.js", "src/a.ts"),
        ("{src,lib/{a, b}}/*.py", "lib/b/x.py", "lib/x.py"),
        ("src/ap?.py", "src/app.py", "src/ap/.py"),
        ("*.py[co]", "a.pyc", "a.py"),
        ("src/[ab].py", "src/b.py", "src/c.py"),
        ("db/[0-9][!0-9]*", "db/1_a", "db/12"),
        ("src/app.py, calc.py", "calc.py", "src/calc.py"),
        ("src/app.py,calc.py", "src/app.py", "src"),
        ("src/, ./docs", "docs/a.md", "a.md"),
        ("app/\\[id\\]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        # Names that only look like patterns.
        ("app/[id]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[id].tsx", "app/[id].tsx", "app/i.tsx"),
        ("app/[[...slug]]/*.{ts,tsx}", "app/[[...slug]]/page.tsx", "app/s/page.tsx"),
        ("app/x[z-a]", "app/x[z-a]", "app/xz"),
        ("data/a,b.csv", "data/a,b.csv", "b.csv"),
        ("docs/Hello, world.md", "docs/Hello, world.md", "docs/world.md"),
        ("{{name}}/{a,b}", "{{name}}/{a,b}", "name/a"),
        ("odd\\name", "odd\\name", "odd"),
    ],
)
def test_what_a_pattern_owns(pattern, inside, outside):
    assert (globs.matches(pattern, inside), globs.matches(pattern, outside)) == (True, False)


@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        ("db\\migrations", "db/migrations/1.sql", "x/db/migrations/1.sql"),
        ("**/*.{lock,sum}", "go.sum", "go.mod"),
        ("*.py[co]", "a/b.pyo", "a/b.py"),
        ("/home/ann/app/db", "db/1.sql", "src/db/1.py"),
        (".env", "api/.env", "api/.env.example"),
        ("*.lock", "web/yarn.lock", "web/lock"),
        ("migrations/", "api/migrations/1.sql", "migrations.md"),
        ("/build", "build/a", "src/build/a"),
        ("./build/", "build/a", "src/build/a"),
        ("secrets/*", "secrets/prod/key", "secrets.md"),
        ("*Test.java", "a/MainTest.java", "a/Latest.java"),
    ],
)
def test_protected_reads_like_gitignore(typed, inside, outside):
    stored = globs.setting([typed], "/home/ann/app")
    assert (globs.is_protected(inside, stored), globs.is_protected(outside, stored)) == (True, False)
    assert globs.setting(stored, "/home/ann/app") == stored


def test_git_passes_over_exactly_what_is_listed(tmp_path):
    patterns = ["dist/", "*.{log,tmp}", "!keep.log", "/top", "a/b/", "*.egg-info/", "*.py[co]", "gen\\out"]
    listed = [
        "dist/a",
        "x/dist/y/a",
        "x/a.log",
        "b.tmp",
        "top/a",
        "a/b/c",
        "p.egg-info/a",
        "m.pyc",
        "gen/out/a",
    ]
    others = ["y/dist", "x/keep.log", "x/top", "x/a/b/c", "q.egg-info", "m.py", "out/a"]
    top = Project.create(tmp_path / "project", {"README": ""}).path
    write_tree(top, dict.fromkeys(listed + others, ""))
    assert [path for path in listed + others if globs.is_listed(path, patterns)] == listed
    assert sorted(git.fields(top, "ls-files", "-z", "--others", *globs.git_excludes(patterns))) == sorted(
        others
    )
    assert globs.is_listed("y/dist/", patterns)
    assert globs.is_protected("x/keep.log", patterns)


def test_a_test_is_found_at_any_depth_but_not_by_the_folder_of_a_wildcard():
    paths = ["web/e2e/a.js", "a/b.cy.ts", "a/test_b.py", "test_runner/core.py"]
    assert [path for path in paths if globs.is_test(path, ["e2e", "*.cy.{js,ts}", "**/test_*"])] == paths[:3]


def test_an_absolute_path_in_the_project_is_made_relative():
    typed = ["/p/a.py, /p/b.py", "/p", "/p2/a", " ./a/../b/ "]
    assert [globs.meant(globs.relative(path, "/p")) for path in typed] == [
        ["a.py", "b.py"],
        ["."],
        ["/p2/a"],
        ["b"],
    ]


def test_braces_cannot_multiply_without_end():
    assert len(globs.readings("{a,b}" * 200)) <= globs.MAX_READINGS + 1


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src/a_*", "src/*_b", True),
        ("**/*.md", "docs", True),
        ("src/**", "src/a/*.py", True),
        ("src/*.py", "src/*.js", False),
        ("src/*.py", "src/lib", False),
        ("**/*.md", "calc.py", False),
        ("src\\a.py", "src", True),
        ("a.py, b.py", "b.py", True),
        ("app/[userId]/a.ts", "app/[postId]/a.ts", False),
        ("app/[id].tsx", "app/*.tsx", True),
    ],
)
def test_overlap(one, other, expected):
    assert globs.overlap(one, other) == globs.overlap(other, one) == expected


def test_overlap_agrees_with_matching():
    patterns = [
        "a.c",
        "?.c",
        "*.[ch]",
        "[a-b].h",
        "[b-c].?",
        "[!a].c",
        "{a,b}.h",
        "c.h, b.c",
        "*.{o,h}",
        "[!a-b].[!c]",
    ]
    paths = [f"{stem}.{end}" for stem in "abcz" for end in "choz"]
    for one, other in itertools.combinations(patterns, 2):
        shared = any(globs.matches(one, path) and globs.matches(other, path) for path in paths)
        # As a name, `[a-b].h` is matched by `*.[ch]` too.
        named = globs.matches(one, other) or globs.matches(other, one)
        assert globs.overlap(one, other) == (shared or named), (one, other)
