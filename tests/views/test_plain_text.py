import pytest

from agent_team.views import layout
from agent_team.views.layout import ALARM, BACKGROUND, Item, Section


def test_a_line_breaks_between_words_and_hangs_under_its_text():
    item = Item("one two three src/a-long-path/of-a-file.py", "✓ proven", ["four five six seven"])
    assert layout.lines(Section("Criteria", [item]), 26) == [
        "Criteria:",
        "  ✓ proven  one two three",
        "            src/a-long-path/of-a-file.py",
        "            four five six",
        "            seven",
    ]


def test_a_command_is_never_broken_or_respaced():
    command = "echo 'a   b' " + "word " * 40 + "end"
    assert layout.lines(Section("Run", [Item(command, "$", is_code=True)]), 30)[1:] == [f"  $ {command}"]


@pytest.mark.parametrize("width", [None, 20])
def test_other_peoples_text_starts_no_line_and_moves_no_cursor(width):
    forged = "x\nCriteria:\r\x1b[2J and some more words"
    said = layout.render([Section("Notes", [Item(forged, more=[forged], code=[forged])])], width)
    assert [line for line in said.splitlines() if not line.startswith(" ")] == ["Notes:"]
    assert "\x1b" not in said


@pytest.mark.parametrize("most", [400, 900, 2500])
def test_what_does_not_fit_is_left_out_whole_counted_and_taken_from_the_least_important(most):
    tasks, commands = [f"Task {n} does 😀 things." for n in range(200)], [f"run {n}" for n in range(20)]
    sections = [
        Section("Context", ["word " * 900], BACKGROUND),
        Section("Tasks", tasks),
        Section("Run", commands, ALARM),
    ]
    said = layout.within(most, sections, 74, "in gate.md")
    shown = [line[4:] for line in said.splitlines() if line.startswith("  - Task")]
    assert most / 2 < layout.size(said) <= most
    assert shown == tasks[: len(shown)]
    assert f"… and {200 - len(shown)} more in gate.md" in said
    assert said.startswith("Context: 1 in gate.md\n")
    assert all(f"  - {command}" in said.splitlines() for command in commands)


@pytest.mark.parametrize("words", ["word " * 60, "a/long/path" * 30, "字" * 200])
def test_shortened_text_takes_its_rows_and_no_more(words):
    lines = layout.wrap(words, 74, rows=2)
    assert len(lines) == 2 and lines[-1].endswith("…")
    assert all(len(line) > 25 and len(line) + line.count("字") <= 74 for line in lines)
