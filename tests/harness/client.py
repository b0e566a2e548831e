"""The real Claude Code, with a plugin loaded, talking to the scripted model."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.machine import client_binary, environment
from harness.model import TIMEOUT, Model
from harness.neighbour import Neighbour
from harness.project import write_tree
from harness.stream import Session, Stream
from harness.terminal import Terminal

REPOSITORY = Path(__file__).resolve().parents[2]


class Client:
    """Change the attributes as needed, then start it with `run`, `session` or `terminal`."""

    def __init__(self, cwd: Path, scratch: Path, tools: Path, model: Model) -> None:
        self.cwd = cwd
        self.env = environment(scratch, tools, model.url)
        # As behind a gateway: auto mode puts its safety checks to the scripted model, as requests of their own.
        self.env["CLAUDE_CODE_AUTO_MODE_SERVER"] = "0"
        self.home = Path(self.env["HOME"])
        self.plugin: Path | None = REPOSITORY
        self.permission_mode = "acceptEdits"
        self.allowed_tools = ["Bash", "Workflow"]
        self._binary = str(client_binary())
        self._scratch = scratch
        self._model = model
        self._has_daemon = False
        self._neighbours: list[Path] = []
        self._started: list[Stream | Terminal] = []

    def run(self, prompt: str, *options: str) -> Stream:
        """Run `claude -p` to its end, in a new session. The option `-c` continues the last one."""
        stream = Stream(self._command("-p", prompt, *options), self.cwd, self.env, self._model)
        self._started.append(stream)
        stream.finish()
        return stream

    def session(self, *options: str) -> Session:
        session = Session(self._command("-p", *options), self.cwd, self.env, self._model)
        self._started.append(session)
        return session

    def terminal(
        self, *options: str, teammates: str | None = None, size: tuple[int, int] = (200, 60)
    ) -> Terminal:
        """Open the interactive client. `teammates` is `in-process`, or `tmux` for panes."""
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed, and the interactive client needs a terminal")
        env = dict(self.env)
        if teammates:
            env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
            options += ("--teammate-mode", teammates)
        terminal = Terminal(self._command(*options), self.cwd, env, self._model, size)
        self._started.append(terminal)
        return terminal

    def cli(self, *args: str) -> str:
        """Run a subcommand that has to succeed, such as `plugin validate`."""
        done = subprocess.run(
            [self._binary, *args],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self) -> Path:
        """Install the plugin as a user does, from a copy of the repository. Return the copy."""
        copy = self._scratch / "a clone"
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=REPOSITORY, encoding="utf-8").split("\0"):
            if (REPOSITORY / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(REPOSITORY / name, copy / name)
        self.cli("plugin", "marketplace", "add", str(copy))
        self.cli("plugin", "install", "agent-team@agent-team")
        self.plugin = None
        return copy

    def customize(self, settings: str) -> None:
        """Give the project this team.yaml, rendered."""
        write_tree(self.cwd, {".claude/agent-team/team.yaml": settings + "\n"})
        render = [sys.executable, REPOSITORY / "scripts/agent-team", "render"]
        subprocess.run(render, cwd=self.cwd, env={"HOME": str(self.home)}, check=True)

    def neighbour(self) -> Neighbour:
        """Load one more plugin beside this one."""
        self._neighbours.append(self._scratch / f"neighbour-{len(self._neighbours)}")
        return Neighbour(self._neighbours[-1])

    def background(self, terminal: Terminal) -> None:
        """Send the session to the background, where a daemon of the scratch home runs it."""
        self._has_daemon = True
        terminal.send("/background")

    def close(self) -> None:
        if self._has_daemon:
            self.cli("daemon", "stop", "--any")
        for started in self._started:
            started.close()

    def _command(self, *options: str) -> list[str]:
        command = [self._binary, *options, "--permission-mode", self.permission_mode]
        for plugin in filter(None, [self.plugin, *self._neighbours]):
            command += ["--plugin-dir", str(plugin)]
        if self.allowed_tools:
            command += ["--allowedTools", ",".join(self.allowed_tools)]
        return command
