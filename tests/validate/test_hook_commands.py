"""Which paths in a hook's command have to exist."""

import json

import pytest

from harness import write_tree


def missing(command, root, check, **more):
    handler = {"type": "command", "command": command.replace("@", "${CLAUDE_PLUGIN_ROOT}")}
    hooks = json.dumps({"hooks": {"Stop": [{"hooks": [handler]}]}, **more})
    write_tree(root, {"hooks/hooks.json": hooks, "hooks/here": "", "hooks/main.js": ""})
    return [f["cause"].split("`")[1] for f in check(root)[1] if f["severity"] == "error"]


@pytest.mark.parametrize(
    "command",
    [
        'bash "@/hooks/gone"',
        '/usr/bin/env python3 -u "@/hooks/gone" --fast',
        'cd /tmp && . "@/hooks/gone"',
        'DEBUG=1 timeout 5 "@/hooks/gone"',
        'uv run --quiet "@/hooks/gone"',
        'node "@/hooks/gone"',
        "sh -c 'bash \"@/hooks/gone\"'",
    ],
)
def test_a_script_that_is_run_must_exist(command, tmp_path, check):
    assert missing(command, tmp_path, check) == ["hooks/gone"]


@pytest.mark.parametrize(
    "command",
    [
        'bash "@/hooks/here" "@/state"',
        'bash "@/hooks/here" > "@/log"',
        'mkdir -p "@/cache"',
        'node "@/hooks/main"',
    ],
)
def test_any_other_path_may_be_one_that_the_hook_makes(command, tmp_path, check):
    assert missing(command, tmp_path, check) == []


def test_a_module_must_exist(tmp_path, check):
    assert missing("true", tmp_path, check, modules=["./main.js"]) == []
    assert missing("true", tmp_path, check, modules=["./gone.js"]) == ["./gone.js"]
