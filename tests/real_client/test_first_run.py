"""A new user's first run, as the README and docs/first-run.md tell it."""

import pytest

from harness import FIXED, report, writes
from scenarios import FIX, cast, command, gate, plan, step, where

DOCUMENTED = FIXED.replace(":\n", ':\n    """The sum."""\n', 1)


@pytest.mark.thorough
def test_a_question_a_small_revision_and_a_commit_on_a_new_branch(client, model, project):
    def builds(me):
        content = DOCUMENTED if "docstring" in me.request.news else FIXED
        yield from writes({"calc.py": content}, report(summary="add() now adds."))(me)

    client.install()
    light = plan(tasks=[{**FIX, "agent": "lead"}], branch="fix-add", commit_message="Make add() add")
    cast(model, light).builds(builds)
    session = client.session()
    session.send("/agent-team fix the failing test")
    session.answer("Approve")

    session.answer("Why did it subtract?")
    assert (where(client), step(client)["round"]) == ("ask ship", 1)
    session.send("/agent-team revise: give add() a docstring")
    assert (where(client), step(client)["round"]) == ("ask ship", 2)
    assert "fix-add" in gate(project)

    session.answer("Approve and commit")
    assert project.git("log", "-1", "--format=%D %s") == "HEAD -> fix-add Make add() add"
    assert (project.read("calc.py"), project.git("status", "--porcelain")) == (DOCUMENTED, "")
    assert "git push -u origin fix-add" in model.lead.steps[-1]
    text = command(client, "report", "--markdown").stdout
    assert "add() now adds." in text and "**Proven" in text
