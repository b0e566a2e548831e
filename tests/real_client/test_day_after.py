"""Rules that last, and a follow-up, in the real client."""

from harness import FIXED, Lead, report, says, writes
from scenarios import PLAN, newest, plan, verdict, where

RULE, OLD_RULE = "Every function has a docstring", "Tabs are never used"


def test_a_rule_reaches_everybody_at_once_and_a_follow_up_goes_on(client, model, project):
    project.write({".claude/rules/style.md": f"- {OLD_RULE}\n"})
    docs = {"id": "docs", "text": "add() is documented", "check": "grep -q 'The sum' calc.py"}
    model.lead = Lead({**PLAN, "branch": "fix-add"}, plan(criteria=[docs]))
    model.workers = {"builder": writes({"calc.py": FIXED}, report()), "reviewer": says(verdict())}
    session = client.session()
    session.send("hello")
    asked = len(model.requests)

    session.send(f"/agent-team remember: {RULE}")
    assert (len(model.requests), where(client)) == (asked, "none")
    project.write({".claude/rules/late.md": "- Written by hand, in mid-session\n"})
    session.send("/agent-team make add() add")
    session.answer("Approve")
    session.answer("Approve and commit")

    for name in ("lead", "builder", "reviewer"):
        heard = model.agent(name).request.text
        assert RULE in heard and OLD_RULE in heard
        # The client reads the folder only as a session starts, which is why the engine passes its own file on.
        assert "in mid-session" not in heard

    documented = FIXED.replace(":\n", ':\n    """The sum."""\n')
    model.workers = {
        "builder": writes({"calc.py": documented}, report()),
        "reviewer": says(verdict(ids=("docs", "sum", "api"))),
    }
    session.send("/agent-team follow up: document it")
    session.answer("Approve")
    session.answer("Approve and commit")
    assert "> make add() add" in model.agent("reviewer").brief
    assert newest(project).state.outcome == "approved"
    assert project.git("rev-list", "--count", "main..fix-add") == "2"
