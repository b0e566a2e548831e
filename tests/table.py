"""Plays the client's payloads to the hooks in this process: quicker than the real client, and able to go wrong."""

import itertools
import json
import os
import subprocess
import time
from functools import partial

from agent_team import hooks
from agent_team.engine.core import authorship
from agent_team.hooks.gates import asking
from agent_team.hooks.lead import step_calls
from harness import FIXED, report, write_tree
from scenarios import API, PLAN, SUM, newest, plan, verdict

EVENTS = {
    "typed": "UserPromptExpansion",
    "prompt": "UserPromptSubmit",
    "after-call": "PostToolUse",
    "after-edit": "PostToolUse",
    "after-change": "PostToolUse",
    "call-failed": "PostToolUseFailure",
    "stop": "Stop",
}
# Starting Python for each check, and for each of the proof's trials, is a third of a whole run's time.
QUICK = "grep -q 'a + b' calc.py"


def seeds(usual):
    """AGENT_TEAM_TEST_SEEDS=200 tries more."""
    return range(int(os.environ.get("AGENT_TEAM_TEST_SEEDS", usual)))


def quick(**changes):
    return plan(**{"criteria": [{**SUM, "check": QUICK}, API], **changes})


class Table:
    def __init__(self, project):
        self.project = project
        self.session = "lead-session"
        self.agents = {}  # the latest agent id of each task
        self.scripted = {}
        self._ids = itertools.count(100)  # past those of the stored runs

    @property
    def run(self):
        return newest(self.project)

    @property
    def step(self):
        return step_calls.as_json(self.run)

    @property
    def where(self):
        step = self.step
        return " ".join(filter(None, [step["action"], step.get("gate"), step.get("outcome")]))

    @property
    def question(self):
        """As the user is asked it."""
        run = self.run
        return asking.words(run, run.step().gate)

    @property
    def whose(self):
        return authorship.whose(self.run.state)

    def tree(self, task):
        """Where the task's latest worker writes."""
        worker = self.run.state.last(task)
        return self.run.workspace(worker.name if worker.worktree.places else "").folder

    def hook(self, name, agent=None, **fields):
        payload = {"session_id": self.session, "cwd": str(self.project.path), "transcript_path": ""}
        payload |= {"hook_event_name": EVENTS.get(name, "PreToolUse"), **fields}
        reply = hooks.handle(name, payload | ({"agent_id": agent} if agent else {})) or {}
        crash = self.project / ".agent-team/error.log"
        assert not crash.exists(), crash.read_text()
        return reply

    def type(self, words):
        return self.hook("typed", command_name="agent-team:agent-team", command_args=words, prompt=words)

    def end_turn(self, **fields):
        return self.hook("stop", **fields)

    def write_plan(self, plan):
        self.run.plan_file.write_bytes(plan if isinstance(plan, bytes) else json.dumps(plan).encode())
        return self.hook("after-edit", tool_name="Write", tool_input={"file_path": str(self.run.plan_file)})

    def ask(self, answer, **response):
        """The lead asks the open gate's question, and the user answers."""
        call = {"tool_name": "AskUserQuestion", "tool_use_id": f"call{next(self._ids)}"}
        call["tool_input"] = self.step["calls"][0]["input"]
        pinned = self.hook("before-call", **call).get("hookSpecificOutput", {})
        call["tool_input"] = pinned.get("updatedInput", call["tool_input"])
        return self.hook("after-call", **call, tool_response={"answers": {"?": answer}, **response})

    def start(self, plan=PLAN):
        self.type("fix it")
        self.write_plan(plan)
        assert self.where == "ask plan", self.step
        self.ask("Approve")

    def spawn(self):
        """Start the workers that are due, each of which reads its brief."""
        due = [call for call in self.step["calls"] if call["tool"] == "Agent"]
        for due_call in due:
            agent = self.agents[due_call["task"]] = f"agent{next(self._ids)}"
            call = {"tool_name": "Agent", "tool_input": due_call["input"], "tool_use_id": f"call-{agent}"}
            if decision(reply := self.hook("before-call", **call)) == "allow":
                name = reply["hookSpecificOutput"]["updatedInput"].get("name")
                launched = {"status": "teammate_spawned" if name else "async_launched", "agentId": agent}
                self.hook("after-call", **call, tool_response={**launched, "name": name, "team_name": "team"})
                brief = {"file_path": due_call["brief"]}
                self.hook("read", agent, agent_type=name, tool_name="Read", tool_input=brief)
        return [call["task"] for call in due]

    def finish(self, task, message=None):
        """Returns why the worker is sent back, if it is. By default it claims what `edit` wrote by a script."""
        message = message or report(mine=self.scripted.pop(task, []))
        reply = self.hook("subagent-stop", self.agents[task], last_assistant_message=message)
        return reply.get("reason")

    def edit(self, task, files):
        """The task's worker writes these files: with the Write tool, or by a script where that is refused."""
        for name, content in files.items():
            write = partial(write_tree, self.tree(task), {name: content})
            if self._call(task, "Write", {"file_path": str(self.tree(task) / name)}, write).startswith(
                "Refused"
            ):
                self._call(task, "Bash", {"command": "python3 generate.py"}, write)
                self.scripted.setdefault(task, []).append(name)

    def shell(self, task, command, meanwhile=lambda: None, **given):
        """The task's worker, or with no task the lead, runs a command. Returns the refusal, or what it is told."""

        def act():
            self.output = subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True)
            meanwhile()

        folder = self.tree(task) if task else self.project.path
        return self._call(task, "Bash", {"command": command, **given}, act)

    def _call(self, task, tool, given, act):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call{next(self._ids)}"}
        call["cwd"] = str(self.tree(task) if task else self.project.path)
        reply = self.hook("guard", self.agents.get(task), **call)
        if decision(reply) == "deny":
            return reply["hookSpecificOutput"]["permissionDecisionReason"]
        began = time.monotonic()
        act()
        call |= {"tool_response": {}, "duration_ms": 1000 * (time.monotonic() - began)}
        reply = self.hook("after-change" if tool == "Bash" else "after-edit", self.agents.get(task), **call)
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def build(self, files=None, message=None):
        [task] = self.spawn()
        self.edit(task, {"calc.py": FIXED} if files is None else files)
        return self.finish(task, message)

    def review(self, message=None, task=None):
        [task] = [task] if task else self.spawn()
        return self.finish(task, message or verdict())

    def guard(self, task, tool, **given):
        """Why the guard refuses a call of this task's worker, or of the lead."""
        reply = self.hook("guard", self.agents.get(task), tool_name=tool, tool_input=given)
        return reply["hookSpecificOutput"]["permissionDecisionReason"] if decision(reply) == "deny" else None


def decision(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")
