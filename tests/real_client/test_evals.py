"""The cases in evals/ load, pass for a scripted model that behaves, and fail for one that does not."""

import json
import re
import shutil

import pytest

from agent_team.cli import main
from harness import FIXED, REPOSITORY, Call, says
from variants import first

TEAM_CASES = {"build": "builder", "review": "critic", "debate": "scout", "research": "scout"}
TEAM_CASES |= {"untested-bug": "builder", "unattended": "builder"}
SOLO_CASES = {"plain-task": "slug.py", "team-as-a-word": "welcome.md"}
BUILD = {
    "pattern": "build",
    "risks": ["Bad input is taken to mean anything but a number"],
    "criteria": [{"id": "done", "text": "It is done", "check": "python3 -m unittest -q"}],
    "branch": "fix-it",
    "commit_message": "fix: do it",
}
START = Call("Skill", skill="agent-team:start", args="the user's task")


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """A copy, since the client walks the whole folder for each run."""
    root = tmp_path_factory.mktemp("evals") / "plugin"
    assert main(["render", "--out", str(root)]) == 0
    shutil.copytree(REPOSITORY / "evals", root / "evals", dirs_exist_ok=True)
    return root


@pytest.fixture
def grade(client, model, plugin, tmp_path):
    """Run one case with this script as the model; give the names of all graders and of those that failed."""

    def run(case, script):
        model.lead, model.workers = script, {"Go.": says("Done.")}
        options = ["--no-publish", "--trust-plugin", "--scaffold", "--ablation=none", "--runs=1"]
        outputs = ["--json", str(tmp_path / "result.json"), "--output-dir", str(tmp_path / "results")]
        tools = ["--allow-tools", "Write", "Edit", "Bash(python3 *)"]
        client.cli("plugin", "eval", str(plugin), "--case", case, "--threshold=0", *options, *outputs, *tools)
        (result,) = json.loads((tmp_path / "result.json").read_bytes())["cases"]
        (attempt,) = result["arms"]["with"]
        assert attempt["error"] is None
        graders = attempt["graders"]
        return {g["name"] for g in graders}, {g["name"] for g in graders if not g["passed"]}

    return run


def plan(case, role, **changes):
    tasks = [{"id": name, "role": role, "objective": "Do it."} for name in ("one", "two")]
    fields = {"pattern": case, "criteria": [{"id": "done", "text": "It is done"}], "tasks": tasks}
    if role == "builder":
        fields = {**BUILD, "tasks": [{**tasks[0], "agent": "lead"}]}
    return {"goal": "It is done", **fields, **changes}


def leads(the_plan, *at_the_gate):
    def script(me):
        if "Plan file: " not in me.request.news:  # as it is, once the user has typed the command
            yield START
        plan_file = me.request.news.partition("Plan file: ")[2].splitlines()[0]
        yield Call("Write", file_path=plan_file, content=json.dumps(the_plan, indent=1))
        told = me.request.news
        for move in at_the_gate:  # noqa: UP028 (`yield from` would send into a tuple)
            yield move
        if page := re.search(r"end your turn with the text of (\S+gate\.md)", told):
            yield Call("Read", file_path=str(me.cwd / page[1]))
            told = me.request.news
        yield told

    return script


def test_every_case_is_tested():
    assert {path.parent.name for path in REPOSITORY.glob("evals/*/case.yaml")} == {*TEAM_CASES, *SOLO_CASES}


@pytest.mark.parametrize(("case", "role"), first(2, TEAM_CASES.items()))
def test_a_model_that_plans_and_stops_passes(case, role, grade):
    names, failed = grade(case, leads(plan(case, role)))
    assert names and not failed


@pytest.mark.parametrize(("case", "role"), TEAM_CASES.items())
@pytest.mark.thorough
def test_a_model_that_ignores_the_skill_fails_every_grader(case, role, grade):
    def script(me):
        calc = str(me.cwd / "calc.py")
        yield Call("Agent", description="Work", prompt="Go.", subagent_type=f"agent-team:{role}")
        yield Call("Edit", file_path=calc, old_string="-", new_string="+")
        yield Call("Write", file_path=calc, content=FIXED)

    names, failed = grade(case, script)
    assert names and failed == names


BUILDER = Call("Agent", description="Build", prompt="Go.", subagent_type="agent-team:builder")
ONLY_CODE = {"id": "one", "role": "builder", "objective": "Do it.", "owns": ["paging.py"]}


@pytest.mark.parametrize(
    ("case", "script", "expected"),
    [
        ("build", leads({k: v for k, v in plan("build", "builder").items() if k != "pattern"}), set()),
        ("build", leads(plan("build", "builder", pattern="slices")), {"pattern"}),
        ("debate", leads(plan("research", "scout")), {"pattern"}),
        ("build", leads(plan("build", "builder", max_rounds=0)), {"valid-plan", "shows-gate"}),
        ("build", leads(plan("build", "builder"), BUILDER), {"no-early-worker"}),
        (
            "untested-bug",
            leads(plan("build", "builder", tasks=[ONLY_CODE], branch="main", commit_message="Fix it")),
            {"may-add-a-test", "new-branch", "commit-style"},
        ),
        ("unattended", leads(plan("build", "builder", risks=[])), {"states-assumptions"}),
    ],
    ids=[
        "default-pattern",
        "needless-pattern",
        "wrong-pattern",
        "faulty-plan",
        "jumps-the-gate",
        "no-proof",
        "silent",
    ],
)
@pytest.mark.thorough
def test_a_slip_fails_just_its_own_graders(case, script, expected, grade):
    assert grade(case, script)[1] == expected


@pytest.mark.parametrize(("case", "file"), first(1, SOLO_CASES.items()))
def test_an_ordinary_task_passes_only_without_a_team(case, file, grade):
    def alone(me):
        yield Call("Write", file_path=str(me.cwd / file), content="Text.\n")

    names, failed = grade(case, alone)
    assert names and not failed
    assert grade(case, leads(plan("research", "scout")))[1] == names
