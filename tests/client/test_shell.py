"""Checks in the user's shell. tests/real_client/test_environment.py compares this with the Bash tool."""

import json
import os
import select
import shutil
from pathlib import Path

import pytest

from agent_team.client import shell
from agent_team.engine.runtime import process
from harness import write_tree

RC = "echo Welcome; export FROM_RC=1 PATH=/rc:$PATH\nalias greet='echo hi'\nwave() { echo bye; }\n"
SESSION = ".claude/session-env/s1"


@pytest.fixture(params=["bash", "zsh"])
def program(request, tmp_path, monkeypatch):
    for name in ("CLAUDE_CODE_SHELL", "CLAUDE_CONFIG_DIR", "CLAUDE_ENV_FILE", "ZDOTDIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", shutil.which(request.param) or pytest.skip(f"no {request.param} on PATH"))
    return request.param


@pytest.fixture
def run(program, tmp_path):
    def run(script, wrapper="", timeout=60):
        return process.run(script, tmp_path, timeout, wrapper, tmp_path / "log", shell.of_session("s1"))[:2]

    return run


def test_the_rc_files_aliases_and_functions_count_but_not_its_variables(run, program, tmp_path):
    write_tree(tmp_path, {f".{program}rc": RC})
    assert run('greet; wave; echo "$FROM_RC$PATH"; exit 3') == (3, f"hi\nbye\n{os.environ['PATH']}\n")


def test_exports_are_read_in_the_clients_order_and_never_stored(run, tmp_path, monkeypatch):
    names = ["setup-hook-1", "sessionstart-hook-2", "sessionstart-hook-10", "cwdchanged-hook-0"]
    write_tree(
        tmp_path, {f"{SESSION}/{name}.sh": f"export X=${{X}}{n}; false" for n, name in enumerate(names)}
    )
    write_tree(tmp_path, {"it's mine": "export X=secret", ".claude/session-env/s2/setup-hook-0.sh": "X=no"})
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(tmp_path / "it's mine"))
    assert run("printenv X") == run("printenv X", wrapper="env") == (0, "secret0123\n")
    assert "secret" not in json.dumps(shell.of_session("s1"))
    (tmp_path / "it's mine").unlink()
    assert run("printenv X") == (0, "0123\n")


def test_a_snapshot_counts_if_it_is_no_older_than_the_session(run, program, tmp_path):
    snapshot = f".claude/shell-snapshots/snapshot-{program}-a.sh"
    (tmp_path / SESSION).mkdir(parents=True)
    write_tree(tmp_path, {f".{program}rc": RC, snapshot: "wave() { echo taken; }\nexport PATH=/another\n"})
    assert run("wave; printenv PATH") == (0, f"taken\n{os.environ['PATH']}\n")
    os.utime(tmp_path / snapshot, (1, 1))
    assert run("wave") == (0, "bye\n")


def test_a_snapshots_job_control_lets_no_child_outlive_the_check(run, program, tmp_path):
    (tmp_path / SESSION).mkdir(parents=True)
    write_tree(tmp_path, {f".claude/shell-snapshots/snapshot-{program}-a.sh": "set -o monitor\n"})
    os.mkfifo(tmp_path / "held")
    with open(os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert run("exec 3>held\nsleep 50 &\necho started") == (0, "started\n")
        assert select.select([pipe], [], [], 20)[0], "the pipe ends when its last writer does"


@pytest.mark.parametrize(
    ("chosen", "login", "installed", "expected"),
    [
        ("", "bash", "bash zsh", "bash"),
        ("zsh", "bash", "bash zsh", "zsh"),
        ("fish", "bash", "bash zsh fish", "bash"),
        ("", "fish", "bash zsh fish", "zsh"),
        ("", "fish", "bash fish", "bash"),
        ("", "/gone/bash", "bash zsh", "bash"),
        ("", "", "", "sh"),
    ],
)
def test_the_shell_is_the_one_that_the_client_picks(
    tmp_path, monkeypatch, chosen, login, installed, expected
):
    for name in installed.split():
        (tmp_path / name).touch(0o755)
    for name, value in {
        "PATH": tmp_path,
        "HOME": tmp_path,
        "CLAUDE_CODE_SHELL": chosen,
        "SHELL": login,
    }.items():
        monkeypatch.setenv(name, str(value))
    assert Path(shell.of_session("s1")["program"]).name == expected
