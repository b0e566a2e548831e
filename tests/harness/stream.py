"""A client process that speaks stream-json, and the user in front of it."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path
from typing import Any

from harness.model import Model

Message = dict[str, Any]


class Stream:
    """A running client and all that it has printed."""

    def __init__(self, command: list[str], cwd: Path, env: dict[str, str], model: Model) -> None:
        self.messages: list[Message] = []
        self._model = model
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        self._process = subprocess.Popen(
            [*command, "--output-format", "stream-json", "--verbose"],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def of(self, kind: str) -> list[Message]:
        """The messages of this type or subtype."""
        return [message for message in self.messages if kind in (message["type"], message.get("subtype"))]

    @property
    def session_id(self) -> str:
        return self.of("result")[-1]["session_id"]

    @property
    def text(self) -> str:
        """What plain `-p` prints: the last turn's result."""
        return self.of("result")[-1].get("result", "")

    @property
    def notices(self) -> list[str]:
        """What the client itself shows the user, such as a hook's `systemMessage`."""
        return [message["content"] for message in self.of("informational")]

    @property
    def denials(self) -> list[Message]:
        """The calls that a hook or a missing permission refused."""
        return [denial for result in self.of("result") for denial in result["permission_denials"]]

    def finish(self) -> None:
        """Close the client's input and wait for it to exit."""
        self._process.stdin.close()
        self._model.wait(lambda: not self._reader.is_alive(), self._details)
        self._process.wait()
        assert self.of("result"), self._details()

    def kill(self) -> None:
        """End the client and its hooks with no warning, as a crash would."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def close(self) -> None:
        # Asked to, the client also ends its background shells, which have process groups of their own.
        self._process.terminate()
        self._reader.join(5)
        self.kill()
        self._process.stdin.close()
        self._stderr.close()

    def _read(self) -> None:
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):  # A killed client may leave half a line.
                    self._receive(json.loads(line))

    def _receive(self, message: Message) -> None:
        self.messages.append(message)

    def _details(self) -> str:
        self._stderr.seek(0)
        last = [json.dumps(message)[:500] for message in self.messages[-12:]]
        return "\n".join([*last, self._stderr.read().decode()])


class Session(Stream):
    """A client that stays open. `send`, `answer` and `dismiss` return once it needs the user again."""

    def __init__(self, command: list[str], cwd: Path, env: dict[str, str], model: Model) -> None:
        self.permissions: list[Message] = []  # Each prompt, with its `tool_name` and `input`.
        self.allow: bool | None = True  # The answer to them. With None, only a hook can give one.
        self._dialogs: list[Message] = []
        self._busy = False
        self._agents: set[str] = set()
        self._lock = threading.Lock()
        options = ["--input-format", "stream-json", "--permission-prompt-tool", "stdio"]
        env = {**env, "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}
        super().__init__([*command, *options], cwd, env, model)

    @property
    def question(self) -> Message | None:
        """The open question, with its `question`, `header` and `options`."""
        return self._dialogs[0]["request"]["input"]["questions"][0] if self._dialogs else None

    def send(self, prompt: str, wait: bool = True) -> None:
        """Type a prompt. To type in mid-turn, send the one before with `wait=False`."""
        self._busy = True
        message = {"role": "user", "content": prompt}
        self._write({"type": "user", "uuid": str(uuid.uuid4()), "message": message})
        if wait:
            self.settle()

    def answer(self, text: str, wait: bool = True) -> None:
        """Answer the open question with an option's label, with free text, or with "" for no choice."""
        assert self.question, f"No question is open.\n{self._details()}"
        input = {**self._dialogs[0]["request"]["input"], "answers": {self.question["question"]: text}}
        self._respond(self._dialogs.pop(0), behavior="allow", updatedInput=input)
        if wait:
            self.settle()

    def dismiss(self) -> None:
        """Close the open question as Esc does, which also ends the turn."""
        assert self.question, f"No question is open.\n{self._details()}"
        self._respond(self._dialogs.pop(0), behavior="deny", message="Dismissed.", interrupt=True)
        self.settle()

    def settle(self) -> None:
        """Wait until a question is open, or the lead and all workers are at rest.

        A background shell does not count as work: use `model.wait` for what follows its end.
        """
        self._model.wait(self._needs_user, self._details)

    def _needs_user(self) -> bool:
        assert self._reader.is_alive(), f"The client exited.\n{self._details()}"
        return bool(self._dialogs) or not self._busy

    def _receive(self, message: Message) -> None:
        super()._receive(message)
        if message.get("subtype") == "session_state_changed":
            # Some versions call themselves idle while agents work in the background.
            self._busy = message["state"] != "idle" or bool(self._agents)
        elif message.get("subtype") == "task_started" and message.get("task_type") == "local_agent":
            self._agents.add(message["task_id"])
        elif message.get("subtype") == "task_notification":
            self._agents.discard(message["task_id"])
        elif message["type"] == "control_request":
            request = message["request"]
            if request["tool_name"] == "AskUserQuestion":
                self._dialogs.append(message)
                return
            self.permissions.append(request)
            if self.allow:
                self._respond(message, behavior="allow", updatedInput=request["input"])
            elif self.allow is False:
                self._respond(message, behavior="deny", message="The user said no.")

    def _respond(self, to: Message, **response: Any) -> None:
        body = {"subtype": "success", "request_id": to["request_id"], "response": response}
        self._write({"type": "control_response", "response": body})

    def _write(self, message: Message) -> None:
        with self._lock:
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
