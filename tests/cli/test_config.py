import json
import re

import pytest

COMMENTED = """\
# Our team.
max_rounds: 2  # enough

roles:
    # The careful one.
    reviewer:
        model: 'sonnet'  # for now
        tools: [Read, Grep]
protected:
    - vendor  # not ours

# The end.
"""


def test_init_changes_nothing_until_it_is_edited(desk):
    before = desk.team()
    assert json.loads(desk.run("init", "--json")[1]) == {
        "file": str(desk.folder / "team.yaml"),
        "created": True,
    }
    assert (desk.notices(), desk.run("render", "--check")[0]) == ("", 0)
    assert desk.render() == before


def test_every_example_that_init_writes_works(desk):
    desk.run("init")
    settings = (desk.folder / "team.yaml").read_text().split("\n\n", 1)[1]
    team = desk.render({"team.yaml": re.sub(r"(?m)^# (?=[a-z ])", "", settings)})
    assert (team["roles"]["reviewer"]["model"], team["setup"], team["review"]) == (
        "opus",
        ["npm ci"],
        "split",
    )


def test_init_keeps_what_is_there(desk):
    desk.write({"team.yml": "max_rounds: 2"})
    assert "there already" in desk.run("init")[1]
    assert desk.tree() == {".claude/agent-team/team.yml": b"max_rounds: 2"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_set_changes_one_value_and_renders(desk, newline):
    text = COMMENTED.replace("\n", newline)
    desk.write({"team.yaml": text})
    assert desk.run("config", "set", "roles.reviewer.model", "Haiku")[0] == 0
    assert (desk.folder / "team.yaml").read_bytes().decode() == text.replace("'sonnet' ", "'haiku'  ")
    assert desk.run("config", "get", "roles.reviewer.model") == (0, "haiku\n")
    assert desk.notices() == ""


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("max_rounds", "5", 5),
        ("limits.parallel", "3", 3),
        ("protected", "*.lock, docs", ["*.lock", "docs"]),
        ("roles.reviewer.tools", "[Read, Bash]", ["Read", "Bash"]),
        ("roles.scout.tools", "Read,Grep", ["Read", "Grep"]),
        ("setup", "echo 'a: b', $1 # c", ["echo 'a: b', $1 # c"]),
        ("setup", "[ -d env ] || make env", ["[ -d env ] || make env"]),
        ("setup", "[ -d env ]", ["[ -d env ]"]),
        ("setup", '[[ "$CI" = true ]]', ['[[ "$CI" = true ]]']),
        ("setup", "{ cd web; npm ci; }", ["{ cd web; npm ci; }"]),
        ("setup", '[ "npm ci" ]', ["npm ci"]),
        ("check_wrapper", "123", "123"),
        ("checks", "[{id: a, text: b, check: c}]", [{"id": "a", "text": "b", "check": "c"}]),
    ],
)
def test_set_keeps_every_comment(desk, key, typed, value):
    desk.write({"team.yaml": COMMENTED})
    assert desk.run("config", "set", key, typed)[0] == 0
    assert json.loads(desk.run("config", "get", key, "--json")[1]) == value
    assert set(re.findall("#.*", COMMENTED)) <= set(
        re.findall("#.*", (desk.folder / "team.yaml").read_text())
    )


def test_set_after_init_keeps_a_file_of_comments(desk):
    desk.run("init", "--user")
    path = desk.home / ".claude/agent-team/team.yaml"
    comments = path.read_text()
    for rounds in "45":
        assert desk.run("config", "set", "--user", "max_rounds", rounds)[0] == 0
    assert path.read_text() == comments + "\nmax_rounds: 5\n"
    assert (desk.team()["max_rounds"], desk.tree()) == (5, {})


@pytest.mark.parametrize("changed", ["critic", "reviewer"])
def test_set_does_not_reach_through_an_alias(desk, changed):
    desk.write({"team.yaml": "roles:\n  critic: &both {model: opus}\n  reviewer: *both\n"})
    assert desk.run("config", "set", f"roles.{changed}.model", "haiku")[0] == 0
    models = {name: desk.team()["roles"][name]["model"] for name in ("critic", "reviewer")}
    assert models == {"critic": "opus", "reviewer": "opus", changed: "haiku"}


@pytest.mark.parametrize(
    ("text", "key", "value", "said"),
    [
        (COMMENTED, "max_round", "2", "Did you mean `max_rounds`?"),
        (COMMENTED, "max_rounds", "many", "whole number"),
        (COMMENTED, "roles.reviwer.model", "opus", "Did you mean `reviewer`?"),
        (COMMENTED, "protected.0", "x", "as a whole"),
        (COMMENTED, "protected", "[*.lock]", "quote"),
        (COMMENTED, "setup", "[a,\r\r'b]", "not valid YAML"),
        ("roles:\n\tscout: {}\n", "max_rounds", "2", "tab"),
        ("roles: [scout]\n", "roles.scout.model", "opus", "keys with values"),
        ("- max_rounds\n", "max_rounds", "2", "key"),
    ],
)
def test_set_refuses_and_leaves_the_file_alone(desk, text, key, value, said):
    desk.write({"team.yaml": text})
    code, printed = desk.run("config", "set", key, value)
    assert (code, said in printed) == (1, True), printed
    assert desk.tree() == {".claude/agent-team/team.yaml": text.encode()}


def test_set_writes_through_a_link(desk):
    real = desk.home / "dotfiles.yaml"
    real.write_text("max_rounds: 2\n")
    desk.folder.mkdir(parents=True)
    (desk.folder / "team.yaml").symlink_to(real)
    assert desk.run("config", "set", "max_rounds", "4")[0] == 0
    assert real.read_text() == "max_rounds: 4\n"
