"""Both gates and the board, in a terminal of 80 by 24. A test leaves its screens in its temporary folder."""

import pytest

from harness import report, says, writes
from scenarios import cast, gate
from views.samples import SAMPLES
from views.screens import Screens, squeezed


@pytest.fixture
def files(sample):
    return sample.before


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_every_sentence_can_be_read_and_the_last_screen_holds_what_matters(
    client, model, project, tmp_path, sample
):
    def read(name, question):
        last = screens.keep(name, question)
        everything = squeezed(screens.page_up(name, until=f"agent-team · Gate {name[-1].upper()}"))
        sentences = gate(project).splitlines()[:-1]
        assert [line for line in sentences if squeezed(line) not in everything] == []
        assert "…" not in everything.partition("agent-team·Gate")[2]
        return squeezed(last)

    def builder(me):
        model.wait(lambda: (tmp_path / "board.txt").exists())
        yield from writes(sample.after, report(**sample.built))(me)

    cast(model, sample.plan, builder=builder, reviewer=says(sample.verdict))
    terminal = client.terminal(size=(80, 24))
    screens = Screens(terminal, model, tmp_path)
    terminal.send("/agent-team fix it")
    last = read("gate-a", "Ask · Gate A|1. Approve")
    assert squeezed(sample.plan["goal"]) in last
    assert all(squeezed(item["check"]) in last for item in sample.plan["criteria"] if "check" in item)

    terminal.answer("Approve")
    screens.keep("board", r"^agent-team · stage: make .*\n  \w+  running")
    last = read("gate-b", "2. Approve and commit")
    assert squeezed(sample.plan["goal"]) in last
    assert all(tag in last for tag in ("✓proven", "~judged", "=holds"))
    assert ("Existingtestswerechanged" in last) == any("tests/" in name for name in sample.after)

    terminal.answer("Approve and commit")
    model.wait(lambda: "is approved" in model.agent("lead").request.text)
    heard = model.agent("lead").request.text
    assert "Commands that will run" not in heard and "✓ proven" not in heard
