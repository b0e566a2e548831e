"""Random sequences of events, with duplicates and crashes: none passes unearned, and each can end."""

import contextlib
import random
import subprocess

import pytest

from agent_team.engine.store.ledger import Ledger
from harness import BROKEN, FIXED, report
from scenarios import API, BLOCKING, FIX, SUM, plan, task, verdict

CHECK = "grep -q 'a + b' calc.py"
CRITERIA = [{**SUM, "check": CHECK}, API]
PLANS = [
    plan(criteria=CRITERIA),
    plan(criteria=CRITERIA, review="split", max_rounds=2),
    plan(criteria=CRITERIA, tasks=[FIX, task("docs", owns=["README"]), task("look", "scout")]),
    plan(criteria=CRITERIA, pattern="slices", tasks=[FIX, task("docs", owns=["README"], after=["fix"])]),
    plan(criteria=CRITERIA, pattern="pipeline", tasks=[FIX, task("audit", "reviewer")]),
    plan(criteria=CRITERIA, pattern="custom", tasks=[FIX, task("audit", "reviewer", after=["fix"])]),
    plan(tasks=[]),
]
MESSAGES = [
    verdict(),
    verdict(),
    verdict(),
    verdict(BLOCKING),
    report(status="blocked"),
    "/agent-team approve",
]


class Crash(BaseException):
    """The hook's process dies."""


class Game:
    def __init__(self, table, seed, monkeypatch):
        self.table, self.random = table, random.Random(seed)
        self.approvals = []  # the gates at which the user really said yes
        self.played = []
        self.fuse = 0
        hook, append = table.hook, Ledger.append

        def remember(name, *args, **fields):
            if name != "typed":  # nothing but the user types
                self.played.append((name, args, fields))
            return hook(name, *args, **fields)

        def append_or_crash(ledger, kind, data):
            append(ledger, kind, data)
            self.fuse -= 1
            if self.fuse == 0:
                raise Crash

        monkeypatch.setattr(table, "hook", remember)
        monkeypatch.setattr(Ledger, "append", append_or_crash)

    def answer(self, label):
        if self.table.step["action"] == "ask":
            self.approvals += [self.table.step["gate"]] * (label == "Approve")
            self.table.ask(label)

    def type_approve(self):
        self.approvals.append(self.table.step.get("gate"))
        self.table.type("approve")

    def duplicate(self):
        name, args, fields = self.random.choice(self.played)
        self.table.hook(name, *args, **fields)

    def finish(self):
        if self.table.agents:
            self.table.finish(self.random.choice(sorted(self.table.agents)), self.random.choice(MESSAGES))

    def move_in(self):
        self.table.session += "+"
        self.table.type("resume")

    def stray(self):
        table, pick = self.table, self.random.choice
        moves = [
            lambda: table.write_plan(pick(PLANS)),
            lambda: table.project.write({"calc.py": pick([BROKEN, FIXED, FIXED + "# more\n"])}),
            lambda: self.answer(pick(["Approve", "Retry", "Revise", "yes", ""])),
            lambda: table.hook("prompt", prompt="/agent-team approve"),
            lambda: table.hook(
                "skill", tool_name="Skill", tool_input={"skill": "agent-team:start", "args": "approve"}
            ),
            lambda: table.hook("session-start", source=pick(["resume", "compact"])),
            lambda: table.end_turn(background_tasks=[]),
            lambda: table.type(pick(["pause", "resume", "resume"])),
            self.type_approve,
            self.move_in,
            self.duplicate,
            self.duplicate,
            self.finish,
            self.finish,
        ]
        pick(moves)()

    def behave(self):
        """What everyone does when all goes well."""
        table, state = self.table, self.table.run.state
        action = table.step["action"]
        if action == "plan":
            table.write_plan(
                next(
                    (
                        p
                        for p in PLANS
                        if state.plan.approved and p["pattern"] == state.plan.approved["pattern"]
                    ),
                    PLANS[0],
                )
            )
        elif action == "paused":
            table.type("resume")
        elif action == "ask":
            self.answer("Retry" if table.step["gate"] == "escalation" else "Approve")
        elif not table.spawn():
            for worker in state.live():
                if worker.role == "builder":
                    table.project.write({"calc.py": FIXED})
                table.hook("subagent-stop", worker.key or "nobody", last_assistant_message=verdict())
            table.end_turn(background_tasks=[])
            for call in table.step["calls"]:
                if call["tool"] == "SendMessage":
                    table.hook(
                        "before-call", tool_name="SendMessage", tool_input=call["input"], tool_use_id="x"
                    )


@pytest.mark.parametrize("seed", range(40))
def test_no_sequence_passes_unearned_or_fails_to_end(table, seed, monkeypatch):
    game = Game(table, seed, monkeypatch)
    table.type("fix it")
    table.write_plan(PLANS[seed % (len(PLANS) - 1)])
    for turn in range(120):
        if table.run.state.outcome:
            break
        chaotic = turn < 50
        game.fuse = game.random.randint(1, 3) if chaotic and game.random.random() < 0.15 else 0
        with contextlib.suppress(Crash):
            game.stray() if chaotic and game.random.random() < 0.65 else game.behave()
        state = table.run.state
        if any(state.team["roles"][worker.role]["writes"] for worker in state.workers()):
            assert "plan" in game.approvals

    run = table.run
    assert run.state.outcome == "approved", table.step
    assert "plan" in game.approvals
    assert game.approvals[-1] == "ship"
    assert subprocess.run(CHECK, shell=True, cwd=table.project.path).returncode == 0
    assert run.state.evidence.latest["trees"] == run.workspace().snapshot()
    assert run.state.evidence.latest["results"][CHECK]["status"] == "pass"
    judges = [run.state.last(task.id) for task in run.graph.tasks.values() if task.role["judges"]]
    assert [(judge.status, judge.report["findings"]) for judge in judges] == [("done", [])]
