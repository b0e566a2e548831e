"""A check gives the result that the same command gives in the Bash tool."""

import json
import shutil

import pytest

from harness import FIXED, report, write_tree, writes
from scenarios import API, SUM, TESTS, approved, bash, cast, plan, where
from variants import thorough

RC = "echo Welcome; export FROM_RC=1\nalias greet='echo hi'\nwave() { echo bye; }\n"
HOOK = {"type": "command", "command": 'echo \'export FROM_HOOK="a b"\' >>"$CLAUDE_ENV_FILE"'}
# What the shell makes of `**`, of a session's and an rc file's variables, and of an alias and a function.
PROBE = 'echo "$(echo **/*.txt)|$FROM_HOOK|$FROM_RC|$(greet)|$(wave)|$PATH"'


@pytest.mark.thorough
@pytest.mark.parametrize(("shell", "found"), [thorough("bash", "a/1.txt"), ("zsh", "a/1.txt a/b/2.txt")])
def test_a_check_and_the_bash_tool_agree(client, model, project, shell, found):
    def builder(me):
        result = yield bash(PROBE)
        assert result.text.strip() == expected
        yield from writes({"calc.py": FIXED}, report())(me)

    expected = f"{found}|a b||hi|bye|{client.env['PATH']}"
    # Without SHLVL, bash takes the client for a remote login and reads .bashrc for each command.
    client.env.update(SHELL=shutil.which(shell) or pytest.skip(f"no {shell} on PATH"), SHLVL="1")
    settings = {"hooks": {"SessionStart": [{"hooks": [HOOK]}]}}
    write_tree(client.home, {f".{shell}rc": RC, ".claude/settings.json": json.dumps(settings)})
    project.write({"a/1.txt": "", "a/b/2.txt": ""})
    cast(model, plan(criteria=[{**SUM, "check": f"{PROBE} >>~/seen; {TESTS}"}, API]), builder=builder)
    approved(client)
    assert where(client) == "ask ship"

    # The baseline runs before the client has a snapshot of the shell, and the later checks after.
    seen = (client.home / "seen").read_text().splitlines()
    assert (seen[0], seen[1]) == (expected, expected)
