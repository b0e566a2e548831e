"""Stands in for Claude Code: hands the hooks what the client would, as the lead, the workers and the user act."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from agent_team.engine.config import team
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError
from agent_team.hooks.dispatch import dispatch
from agent_team.hooks.handlers import after_change, before_change
from agent_team.hooks.lead import step_calls, worker_calls
from agent_team.hooks.protocol import Reply
from agent_team.resources import command
from agent_team.views import gate_text
from agent_team.views.lookup import SCRIPTED


class Player:
    def __init__(self, project: Path, request: str) -> None:
        self.project = project.resolve()
        # Without the user's customization, whose checks and set-up are meant for their own projects.
        self._run = Run.open(self.project, team.shipped(), request, SCRIPTED)

    @property
    def run(self) -> Run:
        self._run.refresh()
        return self._run

    def plan(self, plan: dict[str, Any]) -> None:
        self.run.plan_file.write_text(json.dumps(plan, indent=2), encoding="utf-8")
        self._hook("after-edit", "PostToolUse", tool_input={"file_path": str(self.run.plan_file)})
        if faults := self.run.state.plan.faults:
            raise TeamError(f"the script's plan was refused: {' '.join(faults)} Is git installed?")

    def ask(self) -> str:
        """Put the open gate to the user, and return what a terminal shows: the whole text, then the question."""
        asked = self._due("AskUserQuestion")[0]["input"]
        self._hook(
            "before-call", "PreToolUse", tool_name="AskUserQuestion", tool_input=asked, tool_use_id="ask"
        )
        gate = self.run.step().gate
        assert gate
        whole = gate_text.notice(self.run, gate, gate_text.WIDTH)
        return f"{whole}\n{'─' * gate_text.WIDTH}\n{gate_text.question(self.run, gate)}"

    def answer(self, choice: str) -> None:
        call = {"tool_name": "AskUserQuestion", "tool_input": {}, "tool_use_id": "ask"}
        self._hook("after-call", "PostToolUse", **call, tool_response={"answers": {"": choice}})

    def start(self) -> list[str]:
        """Spawn the workers that are due, and have each read its brief. Returns their ids."""
        agents = []
        for due in self._due("Agent"):
            agent = Path(due["brief"]).stem
            call = {"tool_name": "Agent", "tool_input": due["input"], "tool_use_id": agent}
            self._hook("before-call", "PreToolUse", **call)
            self._hook("after-call", "PostToolUse", **call, tool_response={"agentId": agent})
            self._hook(
                "read", "PreToolUse", agent_id=agent, tool_name="Read", tool_input={"file_path": due["brief"]}
            )
            agents.append(agent)
        return agents

    def write(self, agent: str, name: str, content: str) -> str:
        """Write a file if the guard lets the agent. Otherwise return the refusal."""
        path = self.project / name
        call = {"agent_id": agent, "tool_name": "Write", "tool_input": {"file_path": str(path)}}
        reply = before_change.guard(str(self.project), self._payload("PreToolUse", **call))
        decision = (reply or {}).get("hookSpecificOutput", {})
        if decision.get("permissionDecision") == "deny":
            return str(decision["permissionDecisionReason"])
        path.write_text(content, encoding="utf-8")
        after_change.notice(str(self.project), self._payload("PostToolUse", **call))
        return ""

    def report(self, agent: str, summary: str, **fields: object) -> str:
        """End the agent's turn with a report. Returns why it was sent back, if it was."""
        message = f"```json\n{json.dumps({'status': 'done', 'summary': summary, **fields})}\n```"
        reply = self._hook("subagent-stop", "SubagentStop", agent_id=agent, last_assistant_message=message)
        return str((reply or {}).get("reason", ""))

    def end_turn(self) -> None:
        self._hook("stop", "Stop")

    def _due(self, tool: str) -> list[worker_calls.ToolCall]:
        step = self.run.step()
        due = [call for call in step_calls.for_step(self.run, step) if call["tool"] == tool]
        if not due:
            raise TeamError(
                f"the script expected a call of {tool}, but the run's step is `{step.action}`. "
                f"{self.run.folder / 'history.log'} says why; `{command()} doctor` checks this machine."
            )
        return due

    def _payload(self, event: str, **fields: object) -> dict[str, Any]:
        return {"session_id": SCRIPTED, "cwd": str(self.project), "hook_event_name": event, **fields}

    def _hook(self, name: str, event: str, **fields: object) -> Reply:
        return dispatch(name, str(self.project), self._payload(event, **fields))
