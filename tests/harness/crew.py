"""Plays workers' scripts at the `table`, one after another, for tests in which the client does not matter."""

from __future__ import annotations

import json
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.agent import Script
from harness.script import Call, Result


@dataclass
class Member:
    """What a script gets as `me`."""

    id: str
    name: str
    task: str
    role: str
    brief: str
    cwd: Path
    heard: str = ""


class Crew:
    """`workers` holds a script for each brief (`fix-2`), else task (`fix`), else role (`builder`)."""

    def __init__(self, table: Any, workers: dict[str, Script]) -> None:
        self.table, self.workers = table, workers
        self.members: list[Member] = []

    @property
    def spawned(self) -> list[str]:
        return [member.task for member in self.members]

    def agent(self, name: str) -> Member:
        return [member for member in self.members if name in (member.name, member.task, member.role)][-1]

    def plan(self, plan: dict[str, Any], request: str = "fix it") -> None:
        self.table.type(request)
        self.table.write_plan(plan)
        self.work()

    def approved(self, plan: dict[str, Any]) -> Crew:
        """Plan, pass gate A, and work until the user is needed."""
        self.plan(plan)
        assert self.table.where == "ask plan", self.table.step
        self.type("approve")
        return self

    def type(self, words: str) -> str:
        """Returns what the user or the lead is told at once."""
        reply = self.table.type(words)
        self.work()
        return json.dumps(reply, ensure_ascii=False)

    def work(self) -> None:
        while True:
            if self.table.where != "spawn":
                self.table.end_turn()
            if self.table.where != "spawn":
                return
            due = [call for call in self.table.step["calls"] if call["tool"] == "Agent"]
            before = dict(self.table.agents)
            self.table.spawn()
            for call in due:
                worker, id = self.table.run.state.last(call["task"]), self.table.agents[call["task"]]
                if worker and worker.key == id != before.get(call["task"]):
                    brief = Path(call["brief"])
                    text, cwd = brief.read_text(encoding="utf-8"), self.table.tree(call["task"])
                    self._play(Member(id, brief.stem, call["task"], call["role"], text, cwd))

    def _play(self, me: Member) -> None:
        self.members.append(me)
        script = next(self.workers[key] for key in (me.name, me.task, me.role) if key in self.workers)(me)
        move = next(script)
        while outcome := self._call(me, move) if isinstance(move, Call) else self.table.finish(me.task, move):
            me.heard += f"{outcome}\n"
            move = script.send(outcome)

    def _call(self, me: Member, call: Call) -> Result:
        sent = {"tool_name": call.tool, "tool_input": call.input, "tool_use_id": uuid.uuid4().hex}

        def hook(name: str, event: str) -> dict[str, str]:
            reply = self.table.hook(name, me.id, hook_event_name=event, cwd=str(me.cwd), **sent)
            return reply.get("hookSpecificOutput", {})

        before = hook("read" if call.tool == "Read" else "guard", "PreToolUse")
        if before.get("permissionDecision") == "deny":
            return Result(before["permissionDecisionReason"], True, "")
        if call.tool == "Read":
            return Result(Path(call.input["file_path"]).read_text(encoding="utf-8"), False, "")
        if call.tool == "Write":
            Path(call.input["file_path"]).write_text(call.input["content"], encoding="utf-8")
            return Result("Written.", False, hook("after-edit", "PostToolUse").get("additionalContext", ""))
        done = subprocess.run(
            ["bash", "-c", call.input["command"]], cwd=me.cwd, capture_output=True, text=True
        )
        context = hook("after-change", "PostToolUse").get("additionalContext", "")
        return Result((done.stdout + done.stderr).strip(), bool(done.returncode), context)
