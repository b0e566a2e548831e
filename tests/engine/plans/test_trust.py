import pytest

from agent_team.engine.plans.trust import untrusted

TRUSTED = ["python3 -m pytest", "npm  test", "A=1 make", "", "cd x && make"]


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "  npm 'test' -- --watch=false\n",
        "python3 -m pytest -q \\\n tests/*.py",
        "python3 -m pytest -k 'a or (b; c) | $(d) > `e`' \"x && y$\" a\\;b",
        "A=1 make check",
    ],
)
def test_trusted(command):
    assert untrusted([command, ""], TRUSTED) == []


@pytest.mark.parametrize(
    "command",
    [
        *("npm", "npm tests", "npm test:e2e", "./npm test", "B=2 npm test", "make", "cd x && make"),
        *(f"npm test{rest}" for rest in ("; a", " && a", " || a", " | a", "\na", " &", " # a\nb", " a#;b")),
        *(f"npm test {rest}" for rest in ("> f", "2>&1", "< f", "<<< a", "<<E\nE")),
        *(
            f"npm test {rest}"
            for rest in ("$(a)", '"$(a)"', "`a`", '"`a`"', "<(a)", "$A", "${A}", "$((1))", "$()")
        ),
        *(
            "npm test *(e:a:)",
            "npm test $'\\''",
            "npm test 'open",
            'npm test "$\\\n(a)"',
            "npm test $\\\nA",
            "(npm test)",
            "! npm test",
            "npm test() { a; }",
        ),
    ],
)
def test_untrusted(command):
    assert untrusted([command, "npm test", command], TRUSTED) == [command]
