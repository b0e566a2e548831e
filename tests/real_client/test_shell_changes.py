"""What changes under a builder's commands reaches it in their own results, and only what it claims is committed."""

import re

import pytest

from harness import CALC, report
from scenarios import approved, bash, cast, newest

SCRIPTS = {"install.sh": "echo 2 > deps.lock\n", "test.sh": "echo draft >> notes.md; exit 1\n"}


@pytest.mark.parametrize("files", [{**CALC, **SCRIPTS, "deps.lock": "1\n", "notes.md": "one\n"}])
def test_a_lock_file_is_claimed_with_no_extra_turn_and_a_log_disturbs_nothing(client, model, project):
    def builder(me):
        yield bash("sed -i.bak 's/-/+/' calc.py && rm calc.py.bak")
        assert "`mine`" in (yield bash("sh install.sh")).context
        assert "notes.md" in (yield bash("sh test.sh")).context
        yield report(mine=["deps.lock"], not_mine=["notes.md"])

    neighbour = client.neighbour()
    for event in ("PreToolUse", "PostToolUse"):
        neighbour.hook(event, "", 'date >> "$CLAUDE_PROJECT_DIR/tools.log"')
    cast(model, builder=builder)
    approved(client)
    client.run("/agent-team approve and commit", "-c")
    assert project.git("show", "--name-only", "--format=").split() == ["calc.py", "deps.lock"]
    assert project.git("status", "--porcelain") == " M notes.md\n?? tools.log"
    assert re.findall(r"agent-team: (.*?) changed", model.agent("builder").heard) == ["deps.lock", "notes.md"]
    assert not newest(project).state.last("fix").asked_to_claim
