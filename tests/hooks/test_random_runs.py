"""Random sequences of events, with duplicates and crashes: none passes unearned, and each can end."""

import contextlib
import random
import subprocess
from pathlib import Path

import pytest

from agent_team.cli import main
from agent_team.engine.core import globs
from agent_team.engine.store.ledger import Ledger
from harness import BROKEN, FIXED, report
from scenarios import API, BLOCKING, FIX, SUM, plan, task, verdict
from table import decision, seeds
from variants import thorough

COMMIT = "Approve and commit"
CHECK = "grep -q 'a + b' calc.py"
CRITERIA = [{**SUM, "check": CHECK}, API]
DOCS = task("docs", owns=["README"])
STEPS = [FIX, task("more", owns=["more.py"], commit_message="Add more")]
PLANS = [
    plan(criteria=CRITERIA),
    plan(criteria=CRITERIA, review="split", max_rounds=2),
    plan(criteria=CRITERIA, tasks=[FIX, DOCS, task("look", "scout")]),
    plan(criteria=CRITERIA, pattern="slices", tasks=[FIX, task("docs", owns=["README"], after=["fix"])]),
    plan(criteria=CRITERIA, pattern="pipeline", tasks=[FIX, task("audit", "reviewer")]),
    plan(criteria=CRITERIA, pattern="pipeline", tasks=STEPS),
    plan(criteria=CRITERIA, pattern="custom", tasks=[FIX, task("audit", "reviewer", after=["fix"])]),
    plan(criteria=CRITERIA, isolation="worktree"),
    plan(criteria=CRITERIA, pattern="slices", isolation="worktree", tasks=[FIX, DOCS]),
    plan(criteria=CRITERIA, tier="teammates", tasks=[FIX, DOCS]),
    plan(criteria=CRITERIA, tier="workflow", pattern="slices", tasks=[FIX, DOCS]),
    plan(criteria=CRITERIA, tasks=[{**FIX, "agent": "lead"}]),
    plan(tasks=[]),
]
WORK = {"calc.py": FIXED, "more.py": "MORE = 1\n"}
USERS_LINE = "# more\n"
REFUSES_ONCE = "#!/bin/sh\n[ -e .git/refused ] || { touch .git/refused; exit 1; }\n"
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
        self.wants_a_commit = False
        self.has_edited = False  # whether the user changed calc.py after gate A
        self.played = []
        self.fuse = 0
        self.notes = []  # the user's own files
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
            self.approvals += [self.table.step["gate"]] * label.startswith("Approve")
            self.wants_a_commit |= label == COMMIT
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

    def save_a_note(self):
        self.notes.append(f"note{len(self.notes)}.md")
        self.table.project.write({self.notes[-1]: "mine"})

    def edit_the_code(self):
        content, project = self.random.choice([BROKEN, FIXED, FIXED + USERS_LINE]), self.table.project
        self.has_edited |= bool(self.table.run.state.plan.approved) and content != project.read("calc.py")
        project.write({"calc.py": content})

    def move_in(self):
        self.table.session += "+"
        self.table.type("resume")

    def stray(self):
        table, pick = self.table, self.random.choice
        moves = [
            lambda: table.write_plan(pick(PLANS)),
            self.edit_the_code,
            lambda: self.answer(pick(["Approve", COMMIT, "Retry", "Waive", "Revise", "yes", ""])),
            lambda: table.hook("prompt", prompt="/agent-team approve"),
            lambda: table.hook(
                "skill", tool_name="Skill", tool_input={"skill": "agent-team:start", "args": "approve"}
            ),
            lambda: table.hook("session-start", source=pick(["resume", "compact"])),
            lambda: table.end_turn(background_tasks=[]),
            lambda: table.type(pick(["pause", "resume", "resume"])),
            self.save_a_note,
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
        table, step = self.table, self.table.step
        if step["action"] == "paused" or table.run.state.lead.session != table.session:
            table.type("resume")  # again, if a crash cut it off
        elif step["action"] == "plan":
            table.write_plan(self.random.choice(PLANS[:-1]))  # until one is a valid amendment
        elif step["action"] == "ask":
            answers = {"escalation": ["Retry", "Retry", "Waive"], "ship": ["Approve", COMMIT, COMMIT]}
            answers["stage"] = ["Approve", COMMIT, "Run the rest"]
            self.answer(self.random.choice(answers.get(step["gate"], ["Approve"])))
        elif step["action"] == "work":
            self.build_as_lead(step)
        elif not (self.start_workflow(step) or table.spawn()):
            self.let_all_finish()

    def build_as_lead(self, step):
        table, file = self.table, Path(step["report_file"])
        table.agents.pop("fix", None)
        table.hook("read", tool_name="Read", tool_input={"file_path": step["brief"]})
        table.edit("fix", {"calc.py": FIXED})
        file.parent.mkdir(exist_ok=True)
        file.write_text(report())
        table.hook("after-edit", tool_name="Write", tool_input={"file_path": str(file)})

    def start_workflow(self, step):
        table, name = self.table, f"flow{len(self.played)}"
        for due in (call for call in step["calls"] if call["tool"] == "Workflow"):
            call = {"tool_name": "Workflow", "tool_input": due["input"], "tool_use_id": name}
            briefs = {task: str(table.run.next_brief(task)) for task in due["tasks"]}
            if decision(table.hook("before-call", **call)) == "allow":
                table.hook("after-call", **call, tool_response={"status": "async_launched", "taskId": name})
                for owner, brief in briefs.items():
                    table.agents[owner] = f"{name}-{owner}"
                    table.hook("read", table.agents[owner], tool_name="Read", tool_input={"file_path": brief})
            return True
        return False

    def let_all_finish(self):
        table, run = self.table, self.table.run
        for worker in run.state.live():
            for name, content in WORK.items():
                if worker.key and globs.covers(run.state.owns(run.tasks[worker.task]), name):
                    table.agents[worker.task] = worker.key
                    table.edit(worker.task, {name: content})
            table.hook("subagent-stop", worker.key or "nobody", last_assistant_message=verdict())
        table.end_turn(background_tasks=[])
        for call in table.step["calls"]:
            if call["tool"] == "SendMessage":
                table.hook("before-call", tool_name="SendMessage", tool_input=call["input"], tool_use_id="x")


# A seed picks its first plan. These only vary another seed's.
VARIANTS = (1, 2, 3, 4, 6, 7)


@pytest.mark.parametrize("seed", [thorough(n) if n in VARIANTS else n for n in seeds(len(PLANS) - 1)])
def test_no_sequence_passes_unearned_or_fails_to_end(table, project, seed, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    monkeypatch.chdir(project.path)
    project.write({".git/hooks/pre-commit": REFUSES_ONCE})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    game = Game(table, seed, monkeypatch)
    table.type("fix it")
    table.write_plan(PLANS[seed % (len(PLANS) - 1)])
    for turn in range(120):
        chaotic = turn < 35
        game.fuse = game.random.randint(1, 3) if chaotic and game.random.random() < 0.15 else 0
        with contextlib.suppress(Crash):
            game.stray() if chaotic and game.random.random() < 0.65 else game.behave()
        state = table.run.state
        assert "plan" in game.approvals or not any(map(state.writes, state.workers()))
        if state.outcome:
            break
    game.fuse = 0
    table.end_turn()

    run, team = table.run, table.whose.team
    assert (run.state.outcome, game.approvals[-1]) == ("approved", "ship"), table.step
    assert not run.state.shipping.is_due
    commits = project.git("rev-list", "--reverse", "HEAD").split()[1:]
    assert commits == [commit["id"] for commit in run.state.shipping.commits]
    assert not commits or (game.wants_a_commit and (project / ".git/refused").exists())
    expected = {"calc.py", "test_calc.py", *(["more.py"] if (project / "more.py").exists() else [])}
    assert {*team, *project.git("ls-files").split()} == expected
    if not run.state.user.waivers:
        assert subprocess.run(CHECK, shell=True, cwd=project.path).returncode == 0
        assert run.state.evidence.latest["results"][CHECK]["status"] == "pass"
        judges = [run.state.last(task.id) for task in run.graph.tasks.values() if task.role["judges"]]
        assert [(judge.status, judge.report["findings"]) for judge in judges] == [("done", [])]

    approved = project.read("calc.py")
    main(["undo"])
    assert team or project.read("calc.py") == approved
    at_gate_a = project.in_store("show", f"{run.state.tree.base['.']}:calc.py") + "\n"
    stays = any(step.is_committed for step in run.state.steps)
    assert game.has_edited or project.read("calc.py") == (approved if stays else at_gate_a)
    assert USERS_LINE not in approved or USERS_LINE in project.read("calc.py")
    assert [project.read(note) for note in game.notes] == ["mine"] * len(game.notes)
