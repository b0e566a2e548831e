"""The machine that the client sees: a scratch home, a bare Python, and nothing inherited."""

from __future__ import annotations

import functools
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

API_KEY = "dummy-key-for-the-scripted-model"


def client_binary() -> Path:
    """AGENT_TEAM_TEST_CLIENT, or the copy that claude-agent-sdk carries; never the one on PATH."""
    if chosen := os.environ.get("AGENT_TEAM_TEST_CLIENT"):
        assert os.path.isfile(chosen), f"AGENT_TEAM_TEST_CLIENT names no file: {chosen}"
        return Path(chosen).absolute()
    sdk = importlib.util.find_spec("claude_agent_sdk")
    assert sdk and sdk.origin, "claude-agent-sdk is missing. Run the tests with scripts/test."
    binary = Path(sdk.origin).parent / "_bundled" / "claude"
    assert binary.is_file(), f"{binary} is missing. Install claude-agent-sdk from a wheel."
    return binary


@functools.cache
def client_version() -> tuple[int, ...]:
    with tempfile.TemporaryDirectory() as home:
        said = subprocess.check_output([client_binary(), "--version"], env={"HOME": home, "PATH": os.defpath})
    return tuple(map(int, said.split()[0].split(b".")))


def make_tools(folder: Path) -> Path:
    """Return a folder for PATH: `python3` with no packages, git and, if there is one, tmux."""
    python = os.environ.get("AGENT_TEAM_TEST_PYTHON") or sys.executable
    subprocess.run([python, "-m", "venv", "--without-pip", str(folder)], check=True)
    for tool in ("git", "tmux"):
        if found := shutil.which(tool):
            (folder / "bin" / tool).symlink_to(found)
    return folder / "bin"


def environment(scratch: Path, tools: Path, model_url: str) -> dict[str, str]:
    """Built from nothing, so that no test can reach a real account."""
    folders = {"HOME": scratch / "home", "TMPDIR": scratch / "tmp", "XDG_RUNTIME_DIR": scratch / "run"}
    for folder in folders.values():
        folder.mkdir(mode=0o700)
    return {
        **{name: str(folder) for name, folder in folders.items()},
        "PATH": f"{tools}:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "ANTHROPIC_API_KEY": API_KEY,
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_PLUGIN_DIR_WATCH": "0",  # or it writes its module types into the checkout
        "DISABLE_AUTOUPDATER": "1",
    }
