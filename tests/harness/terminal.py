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

from harness.machine import API_KEY
from harness.model import Model

# Some time after a file has changed, a wide client opens its diff beside the conversation.
DIFF_PANEL = re.compile(r"^(.{80,}?)│.*$", re.M)


class Terminal:
    def __init__(
        self, command: list[str], cwd: Path, env: dict[str, str], model: Model, size: tuple[int, int]
    ) -> None:
        self._model = model
        self._env = {**env, "TERM": "xterm-256color"}
        self._socket = Path(env["XDG_RUNTIME_DIR"]) / f"tmux-{id(self):x}"
        _skip_onboarding(Path(env["HOME"]) / ".claude.json", cwd)
        window = ["-x", str(size[0]), "-y", str(size[1])]
        self._tmux("new-session", "-d", *window, "-c", str(cwd), f"exec {shlex.join(command)}")

    @property
    def screen(self) -> str:
        """The lead's pane, with what has scrolled out of it."""
        return DIFF_PANEL.sub(r"\1", self._tmux("capture-pane", "-p", "-J", "-S", "-", "-t", "%0"))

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
        while not re.search(rf"\u276f \d\. {re.escape(label)} *$", self._dialog, re.M):
            self._press_in_dialog("Down")
        self._press_in_dialog("Enter")

    def close(self) -> None:
        # The clients write to their home as they exit, so let them finish before it is removed.
        for pid in self._tmux("list-panes", "-a", "-F", "#{pane_pid}", check=False).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGTERM)
        deadline = time.monotonic() + 5
        while self._tmux("list-panes", "-a", check=False) and time.monotonic() < deadline:
            time.sleep(0.02)
        self._tmux("kill-server", check=False)

    @property
    def _dialog(self) -> str:
        """The open dialog's selected option with the lines above it, which no spinner or clock is part of."""
        found = re.findall(r"^(?:(?!─).*\n){0,12} *\u276f \d\. .*", self.screen, re.M)
        return found[-1] if found else ""

    def _press_in_dialog(self, key: str) -> None:
        """A dialog ignores keys for a moment after it opens, so press until it reacts."""
        before = self._model.wait(lambda: self._dialog, lambda: self.screen).split()
        again = 0.0

        def has_reacted() -> bool:
            nonlocal again
            if self._dialog.split() != before:
                return True
            if time.monotonic() > again:
                self.press(key)
                again = time.monotonic() + 1
            return False

        self._model.wait(has_reacted, lambda: f"{key} has no effect.\n{self.screen}")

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
