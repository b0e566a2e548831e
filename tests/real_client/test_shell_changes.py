"""What a builder's commands change reaches it in their own results, and only its work is committed."""

import re

import pytest

from harness import CALC, report
from scenarios import approved, bash, cast

SCRIPTS = {"install.sh": "echo 2 > deps.lock\n", "format.sh": "echo >> notes.md; exit 1\n"}


@pytest.mark.parametrize("files", [{**CALC, **SCRIPTS, "deps.lock": "1\n", "notes.md": "one\n"}])
def test_a_lock_file_is_kept_and_a_failed_formatters_change_is_put_back(client, model, project):
    def builder(me):
        yield bash("sed -i.bak 's/-/+/' calc.py && rm calc.py.bak")
        project.write({"notes.md": "one\nmine\n"})
        assert "deps.lock, which you do not own" in (yield bash("sh install.sh")).context
        failed = yield bash("sh format.sh")
        assert not (yield bash(re.search("```\n(.*)\n```", failed.context)[1])).is_error
        yield report()

    neighbour = client.neighbour()
    for event in ("PreToolUse", "PostToolUse"):
        neighbour.hook(event, "", 'date >> "$CLAUDE_PROJECT_DIR/tools.log"')
    cast(model, builder=builder)
    approved(client)
    client.run("/agent-team approve and commit", "-c")
    assert project.git("show", "--name-only", "--format=").split() == ["calc.py", "deps.lock"]
    assert project.read("notes.md") == "one\nmine\n"
    assert project.git("status", "--porcelain") == " M notes.md\n?? tools.log"
    assert re.findall("that changed (.*?), which", model.agent("builder").heard) == ["deps.lock", "notes.md"]
