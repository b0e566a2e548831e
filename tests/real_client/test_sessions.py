"""A run belongs to the tree that its session works in, and to the conversation that leads it."""

import threading

import pytest

from harness import BROKEN, FIXED, Call, Project, Stall, plays, report, writes
from scenarios import PLAN, bash, cast, newest, plan, refused, spawned, where


def edit(tree):
    return Call("Write", file_path=str(tree / "mine.py"), content="")


@pytest.mark.thorough
def test_two_worktrees_hold_two_runs(client, model, project):
    tree = Project(project / ".claude/worktrees/w")

    def enters(me):
        yield Call("EnterWorktree", name="w")
        yield "I am in the worktree."
        yield from lead(me)

    def stray(me, calls):
        assert refused((yield edit(tree)))
        assert refused((yield Call("ExitWorktree", action="keep")), "[stay-here]")

    def builder(me):
        assert tree.path not in (me.cwd, *me.cwd.parents)
        assert refused((yield bash("echo >> test_calc.py")))
        yield from writes({"calc.py": FIXED}, report())(me)

    cast(model)
    client.run("/agent-team the first task")
    assert "claude --worktree" in client.run("/agent-team a second task").text

    lead = cast(model, plan(isolation="worktree"), builder=builder).when("gate A", stray)
    model.lead = enters
    session = client.session()
    session.send("Work in a worktree.")
    session.send("/agent-team a second task")
    session.answer("Approve")
    session.answer("Approve and commit")

    assert (newest(tree).state.outcome, tree.git("show", "HEAD:calc.py")) == ("approved", FIXED.rstrip())
    assert (where(client), project.read("calc.py")) == ("ask plan", BROKEN)


def test_a_run_with_no_plan_yet_follows_its_lead_into_a_worktree(client, model, project):
    def enter(me, calls):
        calls[:] = [Call("EnterWorktree", name="w")]

    cast(model, PLAN, PLAN).when("planning", enter)
    client.run("/agent-team fix it")
    assert newest(Project(project / ".claude/worktrees/w")).step().gate.kind == "plan"
    assert not (project / ".agent-team/open").exists()


@pytest.mark.thorough
def test_a_resumed_worktree_session_is_guarded_and_goes_on(client, model, project):
    tree = Project(project / ".claude/worktrees/w")

    def stray(me, calls):
        assert refused((yield edit(tree)))

    cast(model).when("starting fix", stray)
    first = client.run("/agent-team fix it", "--worktree", "w")
    client.run("/agent-team approve", "--resume", first.session_id)
    assert (newest(tree).step().gate.kind, tree.read("calc.py")) == ("ship", FIXED)


@pytest.mark.thorough
def test_a_fork_of_the_lead_is_guarded_and_leads_but_another_fork_does_not(client, model, project):
    results = []

    def edits(me):
        results.append((yield edit(project)))

    other = client.run("Hello.")
    lead = cast(model)
    first = client.run("/agent-team fix it")
    model.lead = edits
    client.run("Write it.", "--resume", other.session_id, "--fork-session")
    assert newest(project).state.lead.session == first.session_id
    (project / "mine.py").unlink()

    fork = client.run("Write it.", "--resume", first.session_id, "--fork-session")
    assert [refused(result) for result in results] == [False, True]
    assert newest(project).state.lead.session == fork.session_id

    model.lead = lead
    client.run("/agent-team approve", "--resume", fork.session_id, "--fork-session")
    assert (where(client), spawned(lead)) == ("ask ship", ["fix", "judge.reviewer"])


@pytest.mark.thorough
def test_a_lead_sent_to_the_background_keeps_its_workers(client, model, project):
    moved = threading.Event()

    def slow(me):
        if not moved.is_set():
            yield Stall()
        yield from writes({"calc.py": FIXED}, report())(me)

    lead = cast(model, builder=slow)
    terminal = client.terminal()
    terminal.send("/agent-team fix it")
    terminal.answer("Approve")
    terminal.see("Stop says: .*waiting for fix")
    moved.set()
    client.background(terminal)
    model.wait(lambda: newest(project).state.round and (newest(project).state.user.shown or {}).get("call"))
    assert (where(client), spawned(lead)) == ("ask ship", ["fix", "judge.reviewer"])


@pytest.mark.thorough
def test_abort_from_a_second_session_has_the_builder_stopped(client, model, project):
    lead = cast(model, builder=plays(Stall()))
    session = client.session()
    session.send("/agent-team fix it")
    session.answer("Approve", wait=False)
    model.wait(lambda: (newest(project).folder / "watcher").exists())

    assert "is aborted" in client.run("/agent-team abort").text
    model.wait(lambda: not (project / ".agent-team/open").exists())
    assert lead.calls[-1] == Call("TaskStop", task_id=model.agent("fix").id)


def test_the_user_is_told_once_that_a_cleaned_run_is_gone(client, model, project):
    cast(model)
    session = client.session()
    session.send("/agent-team fix it")
    session.dismiss()
    project.git("clean", "-fdxq")
    session.send("Where were we?")
    assert sum("is gone" in notice for notice in session.notices) == 1
    assert not list(client.home.glob(".claude/plugins/data/*/sessions/*"))
