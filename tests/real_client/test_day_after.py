"""Rules that last, and a follow-up, in the real client."""

import pytest

from harness import FIXED, report, says, writes
from scenarios import cast, plan, verdict, where
from table import quick

RULE, OLD_RULE = "Every function has a docstring", "Tabs are never used"


def test_a_rule_reaches_the_lead_the_builder_and_the_reviewer_at_once(client, model, project):
    project.write({".claude/rules/style.md": f"- {OLD_RULE}\n"})
    cast(model, quick())
    session = client.session()
    session.send("hello")
    asked = len(model.requests)

    session.send(f"/agent-team remember: {RULE}")
    assert (len(model.requests), where(client)) == (asked, "none")
    project.write({".claude/rules/late.md": "- Written by hand, in mid-session\n"})
    session.send("/agent-team make add() add")
    session.answer("Approve")

    for name in ("lead", "builder", "reviewer"):
        heard = model.agent(name).request.text
        assert RULE in heard and OLD_RULE in heard
        # The client reads the folder only as a session starts, which is why the engine passes its own file on.
        assert "in mid-session" not in heard


@pytest.mark.thorough
def test_a_follow_up_in_a_new_session_adds_a_commit(client, model, project):
    def run(request):
        session = client.session()
        session.send(f"/agent-team {request}")
        session.answer("Approve")
        session.answer("Approve and commit")

    cast(model, quick(branch="fix-add"))
    run("make add() add")
    cast(
        model,
        plan(criteria=[{"id": "docs", "text": "add() is explained", "check": "grep -q 'The sum' calc.py"}]),
        builder=writes({"calc.py": f"# The sum.\n{FIXED}"}, report()),
        reviewer=says(verdict(ids=("docs", "sum", "api"))),
    )
    run("follow up: explain it")
    assert "> make add() add" in model.agent("reviewer").brief
    assert project.git("rev-list", "--count", "main..fix-add") == "2"
