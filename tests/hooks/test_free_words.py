"""At a gate, a typed verb does exactly what it says, and any other words go to the lead."""

import pytest

from agent_team.hooks.gates import answering, free_words
from table import decision, quick

WORDS = [
    "Looks good, merge it",
    "sieht gut aus",
    "LGTM",
    "ship it 🚀",
    "c'est parfait, merci",
    "这个改动安全吗",
    "pourquoi pas de test",
    "Why is it recursive? Make it a loop.",
    "approve, I think",
    "commit on sums",
    "change the commit message to something shorter",
    "Use {{ sum }} and $1",
]
ABOUT_THE_CODE = [
    "change the message to say which argument is wrong",
    "set the message to None when it is empty",
    "message should be lower case",
    "make the message: shorter",
    "use the branch `else` for errors",
    "rename the branch to fallback",
    "commit to one style",
    "commit on success",
    "branch = main is hard-coded",
    "the message called usage is wrong",
    "new message to users",
]


@pytest.fixture
def ship(table):
    table.start(quick())
    table.build()
    table.review()
    table.end_turn()
    return table


def pass_on(table, agent=None):
    file = str(free_words.revise_file(table.run))
    return table.hook("read", agent, tool_name="Read", tool_input={"file_path": file})


def test_no_words_decide_anything_by_themselves(ship):
    ways = [ship.ask, ship.type, lambda words: ship.hook("prompt", prompt=words)]
    for words, say in zip(WORDS, ways * 4):
        assert str(free_words.revise_file(ship.run)) in say(words)["hookSpecificOutput"]["additionalContext"]
        assert (ship.where, ship.run.state.round) == ("ask ship", 1)
    assert (ship.run.state.shipping.branch, ship.run.state.shipping.message) == (None, "")

    assert decision(pass_on(ship)) == "allow"
    assert (ship.where, ship.run.state.round) == ("spawn", 2)
    assert [words["said"] for words in ship.run.state.user.words] == WORDS
    assert {"kind": "wish", "text": WORDS[-1]} in ship.run.state.tasks["fix"].feedback


def test_the_lead_cannot_end_plan_mode_by_passing_words_on(ship):
    ship.hook("prompt", prompt="Let us think about this first", permission_mode="plan")
    assert (decision(pass_on(ship)), ship.where) == ("deny", "ask ship")
    assert not ship.run.state.lead.may_leave_plan_mode


def test_only_the_lead_passes_words_on_and_only_those_said_at_this_gate(table):
    table.type("fix it")
    table.hook("prompt", prompt="Said before there was a plan")
    table.write_plan(quick())
    table.end_turn()
    assert (decision(pass_on(table)), table.where) == ("deny", "ask plan")
    table.ask("kleiner, bitte")
    pass_on(table, "a-worker")
    assert table.where == "ask plan"
    pass_on(table)
    assert (table.where, table.run.state.plan.revising) == ("plan", "kleiner, bitte")
    table.write_plan(quick(goal="Less"))
    table.end_turn()
    assert (decision(pass_on(table)), table.where) == ("deny", "ask plan")


@pytest.mark.parametrize(
    ("how", "note"),
    [
        ("type", ABOUT_THE_CODE[0]),
        ("ask", "message: name the argument"),
        *(pytest.param("type", note, marks=pytest.mark.thorough) for note in ABOUT_THE_CODE[1:]),
    ],
)
def test_revise_starts_a_round_whatever_its_note_says(ship, how, note):
    getattr(ship, how)(f"revise: {note}")
    state = ship.run.state
    assert (ship.where, state.round, state.shipping.branch, state.shipping.message) == ("spawn", 2, None, "")
    assert note in ship.run.next_brief("fix").read_text()


@pytest.mark.parametrize(
    ("words", "details"),
    [
        ("branch: fix/add", ("fix/add", "")),
        ('Branch: "refs/heads/fix/add"', ("fix/add", "")),
        ("message: Fix add()\n\nbranch: it subtracted.", (None, "Fix add()\n\nbranch: it subtracted.")),
        ("branch: fix/a\nmessage: `add` adds `b`", ("fix/a", "`add` adds `b`")),
        ("branch: fix/a, message: Add", ("fix/a", "Add")),
        *((words, (None, "")) for words in ABOUT_THE_CODE),
    ],
)
def test_only_the_exact_forms_change_the_commit(words, details):
    assert answering.commit_details(words) == details
