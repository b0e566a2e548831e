"""The interactive client, in tmux on a private socket."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import Callable

from harness.machine import API_KEY
from harness.model import Model


class Terminal:
    def __init__(self, command: list[str], cwd: Path, env: dict[str, str], model: Model) -> None:
        self._model = model
        self._env = {**env, "TERM": "xterm-256color"}
        self._socket = Path(env["XDG_RUNTIME_DIR"]) / f"tmux-{id(self):x}"
        _skip_onboarding(Path(env["HOME"]) / ".claude.json", cwd)
        size = ["-x", "200", "-y", "60"]
        self._tmux("new-session", "-d", *size, "-c", str(cwd), f"exec {shlex.join(command)}")

    @property
    def screen(self) -> str:
        """The lead's pane, with what has scrolled out of it."""
        return self._tmux("capture-pane", "-p", "-J", "-S", "-", "-t", "%0")

    @property
    def panes(self) -> int:
        return len(self._tmux("list-panes", "-a").splitlines())

    def see(self, pattern: str) -> re.Match[str]:
        """Wait until this regular expression is found on the screen."""
        return self._model.wait(lambda: re.search(pattern, self.screen, re.M), lambda: self.screen)

    def press(self, *keys: str) -> None:
        """Press keys by their tmux names, such as `Enter`, `Escape` and `Down`."""
        self._tmux("send-keys", "-t", "%0", *keys)

    def send(self, prompt: str) -> None:
        """Type a one-line prompt and submit it."""
        self.see("^\u276f")
        self.press("-l", "--", prompt)
        # An Enter that arrives together with the text counts as part of a paste.
        self.see(rf"^\u276f\s{re.escape(prompt[:100])}.*\n(.*\n)?─")
        self.press("Enter")

    def answer(self, label: str) -> None:
        """Choose an option of a question or a permission prompt, once it shows."""
        self.see(rf"^[\u276f ]+\d\. {re.escape(label)} *$")
        chosen = rf"\u276f \d\. {re.escape(label)} *$"
        # A dialog ignores keys for a moment after it opens, so press until it reacts.
        self._press_until("Down", lambda: re.search(chosen, self.screen, re.M))
        self._press_until("Enter", lambda: not re.search(chosen, self.screen, re.M))

    def close(self) -> None:
        # The clients write to their home as they exit, so let them finish before it is removed.
        for pid in self._tmux("list-panes", "-a", "-F", "#{pane_pid}", check=False).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGTERM)
        deadline = time.monotonic() + 5
        while self._tmux("list-panes", "-a", check=False) and time.monotonic() < deadline:
            time.sleep(0.02)
        self._tmux("kill-server", check=False)

    def _press_until(self, key: str, done: Callable[[], object]) -> None:
        for _ in range(30):
            if done():
                return
            before = self.screen
            self.press(key)
            deadline = time.monotonic() + 1
            self._model.wait(lambda: self.screen != before or time.monotonic() > deadline)  # noqa: B023
        raise AssertionError(f"{key} has no effect.\n{self.screen}")

    def _tmux(self, *args: str, check: bool = True) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self._socket), *args]
        done = subprocess.run(command, env=self._env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0 or not check, f"The client's terminal is gone: {done.stderr}"
        return done.stdout


def _skip_onboarding(config: Path, cwd: Path) -> None:
    settings = json.loads(config.read_text(encoding="utf-8")) if config.exists() else {}
    settings["hasCompletedOnboarding"] = True
    settings["customApiKeyResponses"] = {"approved": [API_KEY[-20:]]}
    settings.setdefault("projects", {}).setdefault(str(cwd), {})["hasTrustDialogAccepted"] = True
    config.write_text(json.dumps(settings), encoding="utf-8")
