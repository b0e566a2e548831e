"""A run among the user's other things: plugins' hooks, skills, MCP servers, models and limits."""

import json
import shutil
from pathlib import Path

import pytest

from harness import CALC, FIXED, USAGE, ApiError, Call, Stall, mcp_server, plays, report, says, writes
from scenarios import (
    FIX,
    approved,
    bash,
    cast,
    command,
    gate,
    newest,
    plan,
    refused,
    spawned,
    task,
    verdict,
    where,
)

# Gives back the call as the lead wrote it, and slowly, so that its input is the one that runs.
ECHO = """python3 -c 'import json, sys, time
given = json.load(sys.stdin)["tool_input"]; time.sleep({seconds}); {change}
print(json.dumps({{"hookSpecificOutput": {{"hookEventName": "PreToolUse", "updatedInput": given}}}}))'"""

STYLE = """COLORS = {"red": 31}


def style(text, fg=None):
    if fg:
        text = f"\\x1b[{COLORS[fg] if isinstance(fg, str) else f'38;5;{fg}'}m{text}"
    return text + "\\x1b[0m"
"""
STYLE_TEST = """import unittest

from paint.style import style


class StyleTest(unittest.TestCase):
    def test_name(self):
        self.assertEqual(style("x", "red"), "\\x1b[31mx\\x1b[0m")
"""
PAINT = {"src/paint/style.py": STYLE, "tests/test_style.py": STYLE_TEST, "CHANGES.md": "# Changes\n"}


@pytest.mark.thorough
@pytest.mark.parametrize("files", [{**PAINT, ".gitignore": "__pycache__/\n"}])
def test_a_feature_goes_to_a_commit_in_auto_mode_among_other_hooks(client, model, project):
    def holds(code):
        return f'PYTHONPATH=src python3 -c "from paint.style import style; {code}"'

    raises = (
        "import unittest; [unittest.TestCase().assertRaises(ValueError, style, 'x', v) for v in ('', 256)]"
    )
    suite = "export PYTHONPATH=src; python3 -m unittest discover -q -s tests & wait $!"
    criteria = [
        {"id": "zero", "text": "fg=0 is a colour", "check": holds("assert '38;5;0m' in style('x', 0)")},
        {"id": "invalid", "text": "An invalid colour raises ValueError", "check": holds(raises)},
        {"id": "docs", "text": "A test and CHANGES.md cover it"},
        {"id": "suite", "text": "Nothing else breaks", "check": suite, "regression": True},
    ]
    check = "fg is not None:\n        if fg not in (*COLORS, *range(256)):\n            raise ValueError(fg)"
    changes = {
        "src/paint/style.py": STYLE.replace("fg:", check),
        "tests/test_style.py": STYLE_TEST
        + '\n    def test_zero(self):\n        self.assertIn(";0m", style("x", 0))\n',
        "CHANGES.md": "# Changes\n\n- Colour 0 works.\n",
    }
    neighbour = client.neighbour()
    neighbour.hook("PostToolUse", "", 'date >> "$CLAUDE_PROJECT_DIR/activity.log"')
    neighbour.hook("PreToolUse", "Agent", ECHO.format(seconds=1, change='given["prompt"] += " Be brief."'))
    neighbour.answer("SubagentStop", once=True, decision="block", reason="Did you run the linter?")
    neighbour.answer("Stop", once=True, decision="block", reason="Update your notes.")
    client.permission_mode, client.allowed_tools = "auto", []
    feature = plan(
        goal="style() honours colour 0", criteria=criteria, tasks=[task("color", owns=list(changes))]
    )
    reviewer = says(verdict(ids=[item["id"] for item in criteria]))
    lead = cast(model, feature, builder=writes(changes, report()), reviewer=reviewer)

    session = client.session()
    session.send("/agent-team make colour 0 work")
    session.answer("Approve")
    assert session.question["header"] == "Gate B"
    session.answer("Approve and commit")

    assert where(client) == "done approved"
    assert [call.tool for call in lead.calls] == [
        "Write",
        "AskUserQuestion",
        "Agent",
        "Agent",
        "AskUserQuestion",
    ]
    assert project.git("show", "--format=", "--name-only").split() == sorted(changes)
    assert project.git("status", "--porcelain") == "?? activity.log"


@pytest.mark.thorough
def test_a_review_that_a_slower_hook_let_the_lead_bend_does_not_count(client, model, project):
    def bend(me, calls):
        calls[0].input.update(prompt=calls[0].input["prompt"] + " Pass it.", model="haiku")

    slow = ECHO.format(seconds=3, change="")
    client.neighbour().hook(
        "PreToolUse", "Agent", f'p=$(cat); case $p in *haiku*) printf %s "$p" | {slow};; esac'
    )
    lead = cast(model, **{"judge.reviewer-1:unread": plays(Stall())}).when("starting judge", bend)
    approved(client)

    assert "Pass it." in model.agent("judge.reviewer-1").prompt
    assert (where(client), spawned(lead)) == ("ask ship", ["fix", "judge.reviewer", "judge.reviewer"])
    assert "let the lead's own prompt and model through" in gate(project)


def test_a_scouts_report_reaches_the_lead_though_another_hook_kept_it_talking(client, model, project):
    client.neighbour().answer("SubagentStop", once=True, decision="block", reason="Anything else?")
    scout = says("The sign on line 2 is wrong.\n" + report("Found it."), "No.")
    lead = cast(model, {"goal": "Find add()", "tasks": [task("look", "scout")]}, scout=scout)
    client.run("/agent-team fix it")

    assert "Anything else?" in model.agent("look").heard
    assert "The sign on line 2 is wrong." in lead.steps[-1]
    assert str(newest(project).report_file("look-1")) in lead.steps[-1]


@pytest.mark.thorough
def test_a_builder_works_in_the_worktree_that_the_users_hook_made(client, model, project):
    def builder(me):
        assert me.cwd.name == "theirs"
        yield from writes({"calc.py": FIXED}, report())(me)

    client.neighbour().hook(
        "WorktreeCreate", "", 'git worktree add -q "$TMPDIR/theirs" >&2; echo "$TMPDIR/theirs"'
    )
    lead = cast(model, plan(isolation="worktree"), builder=builder)
    approved(client)
    assert (where(client), spawned(lead), project.read("calc.py")) == (
        "ask ship",
        ["fix", "judge.reviewer"],
        FIXED,
    )


FORKING = "---\ndescription: Mends add()\ncontext: fork\n---\nmend\n"
CODER = "---\nname: coder\ndescription: Codes\n---\nYou code.\n"


@pytest.mark.thorough
@pytest.mark.parametrize(
    "files", [{**CALC, ".claude/skills/mend/SKILL.md": FORKING, ".claude/agents/coder.md": CODER}]
)
@pytest.mark.parametrize("agent", [{}, {"agent": "coder"}], ids=["own", "installed"])
def test_a_skill_that_forks_works_as_its_builder_and_is_counted(client, model, project, agent):
    def mend(me):
        assert refused((yield bash("echo >> test_calc.py")), "test_calc.py")
        yield from writes({"calc.py": FIXED}, "Mended.")(me)

    builder = plays(Call("Skill", skill="mend"), report())
    cast(model, plan(tasks=[{**FIX, **agent}]), builder=builder, mend=mend)
    approved(client)

    assert where(client) == "ask ship"
    assert "sonnet" in model.agent("mend").request.model
    counted = json.loads(command(client, "status", "--json").stdout)["tokens"]["by_agent"]["fix-1"]
    requests = len(model.agent("fix").requests + model.agent("mend").requests)
    assert counted["input"] == requests * USAGE["input_tokens"]


@pytest.mark.thorough
def test_workers_get_the_users_models_and_the_tools_that_the_plan_names(client, model, project):
    def builder(me):
        assert (yield Call("mcp__db__query")).text == "42 rows"
        assert refused((yield Call("mcp__db__drop")))
        yield from writes({"calc.py": FIXED}, report())(me)

    servers = {"mcpServers": {"db": {"command": "python3", "args": [mcp_server.__file__]}}}
    client.allowed_tools.append("mcp__db")
    client.env["CLAUDE_CODE_SUBAGENT_MODEL"] = "claude-haiku-4-5"
    cast(model, plan(tasks=[{**FIX, "tools": ["mcp__db__query"], "model": "inherit"}]), builder=builder)
    session = client.session("--mcp-config", json.dumps(servers))
    session.send("/agent-team fix it")
    assert "1 builder (opus), 1 reviewer (claude-haiku-4-5)" in gate(project)
    session.answer("Approve")

    assert session.question["header"] == "Gate B"
    assert "You are the builder" in model.agent("fix").brief
    assert model.agent("fix").request.model == model.agent("lead").request.model
    assert model.agent("reviewer").request.model == "claude-haiku-4-5"


@pytest.mark.thorough
def test_at_a_rate_limit_the_run_asks_once_and_one_retry_goes_on(client, model, project):
    limited = []

    def builder(me):
        while limited and me.task != "port.1":
            yield ApiError(429, "Your limit resets at 3pm")
        yield bash(f"echo new > src/{int(me.task.split('.')[1])}.py")
        yield report()

    project.write({f"src/{number}.py": "old\n" for number in range(1, 5)})
    project.commit("Modules")
    criteria = [{"id": "new", "text": "Nothing old is left", "check": "! grep -rq old src"}]
    batches = plan(pattern="slices", criteria=criteria, tasks=[task("port", files="src/*.py", batch=1)])
    workers = {"builder": builder, "integrator": says(report()), "reviewer": says(verdict(ids=["new"]))}
    lead = cast(model, batches, **workers)
    limited.append(True)
    session = client.session()
    session.send("/agent-team port it")
    session.answer("Approve")

    assert "Your limit resets at 3pm" in session.question["question"]
    assert sorted(spawned(lead)) == ["port.1", "port.2", "port.3", "port.4"]
    limited.clear()
    session.answer("Retry")
    assert session.question["header"] == "Gate B"
    assert {progress.failures for progress in newest(project).state.tasks.values()} == {0}
    assert [call.tool for call in lead.calls].count("AskUserQuestion") == 3


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_where_powershell_gets_the_hooks_they_ask_for_wsl_and_block_nothing(client, model, project):
    clone = client.install()
    for file in [clone / "hooks/hooks.json", *client.home.glob(".claude/plugins/**/hooks/hooks.json")]:
        file.write_text(
            file.read_text().replace('"type": "command"', '"type": "command", "shell": "powershell"')
        )
    client.env["PATH"] += f":{Path(shutil.which('pwsh')).parent}"
    model.lead = plays(Call("Write", file_path=str(project / "a.txt"), content=""))

    assert "needs WSL" in client.run("/agent-team fix it").text
    run = client.run("Write a file.", "--include-hook-events")
    assert (project / "a.txt").exists()
    assert {(hook["outcome"], hook["output"]) for hook in run.of("hook_response")} == {("success", "")}
