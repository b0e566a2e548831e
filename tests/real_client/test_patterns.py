"""The patterns that lean on the client: installed agents, work side by side, and its worktrees."""

import shutil
import threading

import pytest

from harness import CALC, FIXED, Call, report, says, writes
from harness.worker import drafts
from scenarios import (
    BLOCKING,
    FIX,
    approved,
    bash,
    cast,
    gate,
    newest,
    plan,
    refused,
    spawned,
    task,
    verdict,
    where,
)

ANSWERED = [{"id": "sum", "text": "The question is answered"}]


def reading(pattern, role, *ids, **more):
    return plan(pattern=pattern, criteria=ANSWERED, tasks=[task(id, role) for id in ids]) | more


def finish(client, project):
    assert where(client) == "ask ship"
    client.run("/agent-team approve", "-c")
    assert where(client) == "done approved"
    document = newest(project).document_file
    return document.read_text() if document.exists() else None


def test_research_without_git_by_an_installed_agent(client, model, project):
    def explorer(me):
        assert not (yield bash("grep -rn add . | head")).is_error
        assert refused((yield bash("python3 calc.py")), "[no-such-tool]")
        yield "A long report. " * 400 + report("add() subtracts.")

    shutil.rmtree(project / ".git")
    client.permission_mode, client.allowed_tools = "default", ["Bash"]
    tasks = [task("code", "scout", agent="Explore"), task("web", "scout")]
    workers = {"code": explorer, "web": says(report()), "synthesizer": drafts("# Answer")}
    lead = cast(
        model,
        reading("research", "scout", tasks=tasks),
        reviewer=says(verdict(BLOCKING, ids=["sum"])),
        **workers,
    )
    approved(client, "research how add works")
    assert "Split the question into parts" in lead.steps[0]
    assert "You are the scout" in model.agent("code").brief
    assert len(model.agent("code").requests) == 4  # none to shorten the report
    assert "A long report." in newest(project).report_file("code-1").read_text()
    assert "(blocking) calc.py:1" in gate(project)
    assert finish(client, project) == "# Answer"


@pytest.mark.thorough
def test_slices_start_when_their_own_dependencies_end(client, model, project):
    dependant_started = threading.Event()

    def slow(me):
        assert dependant_started.wait(100)
        yield from writes({"calc.py": FIXED}, report())(me)

    def dependant(me):
        dependant_started.set()
        yield from writes({"b.txt": "b"}, report())(me)

    tasks = [FIX, task("a", owns=["a.txt"], check="test -f a.txt"), task("b", owns=["b.txt"], after=["a"])]
    workers = {
        "fix": slow,
        "a": writes({"a.txt": "a"}, report()),
        "b": dependant,
    }
    workers["judge.reviewer-1"] = says(verdict({**BLOCKING, "file": "a.txt"}))
    lead = cast(model, plan(pattern="slices", contract="One letter a file.", tasks=tasks), **workers)
    approved(client)
    assert "One letter a file." in model.agent("b").brief
    assert newest(project).state.last("b").sent_back == 0  # the plan's check was still red then
    assert spawned(lead)[2:] == ["b", "judge.reviewer", "a", "judge.reviewer"]
    finish(client, project)


@pytest.mark.parametrize("files", [{**CALC, "list.txt": "one\n", ".gitignore": "ready\n"}])
def test_worktree_slices_in_conflict_merge_with_nothing_lost(client, model, project):
    project.git("checkout", "-b", "feature")
    project.write({"feature.txt": "committed"})
    project.commit("Feature")
    project.write({"list.txt": "one\nmine\n", "draft.txt": "untracked"})

    def adds(word, **more):
        def script(me):
            assert me.cwd != project.path
            seen = yield bash("cat feature.txt draft.txt ready list.txt")
            assert seen.text == "committeduntrackedyes\none\nmine"
            assert (yield Call("Write", file_path=str(project / f"{word}.txt"), content="")).is_error
            yield from writes({"list.txt": f"one\nmine\n{word}\n", **more}, report())(me)

        return script

    def third(me):
        assert (me.cwd / "left.txt").read_text() == "L"
        project.write({"draft.txt": "edited meanwhile"})
        yield from writes({"calc.py": FIXED}, report())(me)

    def integrator(me):
        assert {"left", "right", "mine"} <= set(project.read("list.txt").split())
        assert "Conflict markers remain" in (yield report())
        yield from writes({"list.txt": "one\nmine\nleft\nright\n"}, report())(me)

    tasks = [
        task("left", owns=["list.txt", "left.txt"]),
        task("right", owns=["list.txt"]),
        {**FIX, "after": ["left"]},
    ]
    workers = {
        "left": adds("left", **{"left.txt": "L"}),
        "right": adds("right"),
        "fix": third,
        "integrator": integrator,
    }
    cast(
        model, plan(pattern="slices", isolation="worktree", setup="echo yes > ready", tasks=tasks), **workers
    )
    client.run("/agent-team build it in slices")
    assert "both own list.txt, so they may conflict" in gate(project)
    client.run("/agent-team approve", "-c")
    assert "proven  add(2, 3) is 5" in gate(project)
    finish(client, project)
    merged = [project.read(name) for name in ("list.txt", "left.txt", "calc.py", "draft.txt")]
    assert merged == ["one\nmine\nleft\nright\n", "L", FIXED, "edited meanwhile"]
    assert project.git("branch", "--format=%(refname:short)").split() == ["feature", "main"]
    assert len(project.git("worktree", "list").splitlines()) == 1
