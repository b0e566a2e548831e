"""Both gates and the board, in a terminal of 80 by 24. AGENT_TEAM_TEST_SCREENS names a folder to keep them in."""

import os
from pathlib import Path

import pytest

from harness import says, writes
from scenarios import cast, gate
from views.samples import FAULTS, SAMPLES
from views.screens import Screens, squeezed

SLOW = pytest.mark.thorough
NAMES = ["rework", *(pytest.param(name, marks=SLOW) for name in SAMPLES if name != "rework")]


@pytest.fixture
def files(name):
    return SAMPLES[name].before


def begins(words, screen):
    return squeezed(words)[:25] in screen


@pytest.mark.parametrize("name", NAMES)
def test_the_last_screen_of_each_gate_is_enough_to_decide(client, model, project, tmp_path, name):
    def last_screen(letter, option):
        """All of gate.md is above it."""
        last = screens.keep(f"{name}-gate-{letter.lower()}", option)
        everything = squeezed(screens.page_up(f"{name}-gate-{letter.lower()}", f"agent-team · Gate {letter}"))
        assert [line for line in gate(project).splitlines()[:-1] if squeezed(line) not in everything] == []
        last = squeezed(last)
        assert begins(gate(project), last), "the question's first line has scrolled away"
        assert all(begins(words, last) for words in [plan["goal"], *(c["text"] for c in plan["criteria"])])
        return last

    plan, _, rounds = SAMPLES[name]
    builds = (writes(files, built) for files, built, _ in rounds)
    reviews = (says(review) for _, _, review in rounds)
    lead = cast(model, plan, builder=lambda me: next(builds)(me), reviewer=lambda me: next(reviews)(me))
    model.workers["evaluator"] = says(rounds[0][2])
    lead.builds(model.workers["builder"])
    if name == "review":
        project.write({file: "pass\n" * 121 for file, _, _ in FAULTS})
    terminal = client.terminal(size=(80, 24))
    screens = Screens(terminal, model, Path(os.environ.get("AGENT_TEAM_TEST_SCREENS", tmp_path)))
    terminal.send("/agent-team fix it")
    last = last_screen("A", "3. Work alone")
    assert all(squeezed(risk) in last for risk in plan.get("risks", [])[:1])

    terminal.answer("Approve")
    last = last_screen("B", "2. Approve and")
    if name == "review":
        assert "notready" in last and all(begins(text, last) for _, _, text in FAULTS)
    else:
        assert all(tag in last for tag in ("✓proven", "~judged", "=holds"))
        assert ("Existingtestswerechanged" in last) == (name != "bug-fix")
    if name == "rework":
        assert all(words in last for words in ("Alreadyfixed", "F4(blocking", "F5(blocking"))

    terminal.answer("Approve")
    model.wait(lambda: "this summary" in model.agent("lead").request.text)
    heard = model.agent("lead").request.text
    assert "will run, " not in heard and "✓ proven" not in heard, "the gates' text costs the lead nothing"
