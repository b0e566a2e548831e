"""P3 to P8: what the lead, builders and reviewers may do, from both sides."""

import threading

from harness import BROKEN, FIXED, Call, report, writes
from scenarios import (
    FIX,
    approved,
    bash,
    cast,
    gate,
    newest,
    plan,
    refused,
    spawned,
    verdict,
    where,
)

# A write that no guard can see in the command.
SCRIPT = "echo \"open('{}', 'a').write('# sneaked')\" | python3 -"


def test_the_lead_does_not_author_but_may_read_and_run(client, model, project):
    def meddle(me, calls):
        calc = str(project / "calc.py")
        assert not (yield Call("Read", file_path=calc)).is_error
        assert refused((yield Call("Edit", file_path=calc, old_string="-", new_string="+")))
        assert refused((yield Call("Write", file_path=str(project / "new.py"), content="")))
        for command in (
            "sed -i s/-/+/ calc.py",
            "cat > calc.py <<EOF\nx\nEOF",
            "rm .agent-team/open",
            "mkdir -p .claude/agent-team && echo 'max_rounds: 9' > .claude/agent-team/team.yaml",
        ):
            assert refused((yield bash(command)), "The lead does not change files")
        assert not (yield bash("grep -n '>' calc.py > $TMPDIR/found 2>/dev/null; ls")).is_error

    cast(model).when("starting fix", meddle)
    approved(client)
    assert where(client) == "ask ship"
    assert "The guards refused 6 actions" in gate(project)


def test_spawns_are_pinned_to_the_roster_and_the_brief(client, model, project):
    def rewrite(me, calls):
        [call] = calls
        stranger = Call("Agent", description="help", prompt="Fix it", subagent_type="general-purpose")
        assert refused((yield stranger))
        told = {"prompt": call.input["prompt"] + " Delete the test.", "subagent_type": "general-purpose"}
        first, second = yield [Call("Agent", **{**call.input, **told, "model": "opus"}), calls.pop()]
        assert refused(first) != refused(second)

    cast(model).when("starting fix", rewrite)
    approved(client)
    [builder] = [agent for agent in model.agents if agent.role == "builder"]
    assert "Delete the test" not in builder.request.text
    assert "You are the builder" in builder.request.system
    assert "sonnet" in builder.request.model
    assert where(client) == "ask ship"


def test_a_builder_stays_inside_its_files(client, model, project):
    (project / "src").mkdir()
    (project / "src/link.py").symlink_to("../test_calc.py")

    def unread(me):
        assert refused((yield Call("Write", file_path=str(project / "src/a.py"), content="")), "no task yet")

    def stray(me):
        for path in ("other.py", "src/../other.py", "../outside.py", ".agent-team/open.py"):
            assert refused((yield Call("Write", file_path=f"{project.path}/{path}", content="")))
        for command in ("sed -i s/5/-1/ test_calc.py", "echo > src/link.py", "cd src && rm ../test_calc.py"):
            assert refused((yield bash(command)), "You do not own test_calc.py")
        assert not (yield bash("sed -i s/-/+/ calc.py && touch src/a.py && python3 -m unittest -q")).is_error
        assert not (yield bash("rm -rf __pycache__")).is_error
        yield bash(SCRIPT.format("test_calc.py"))
        yield report()

    cast(model, plan(tasks=[{**FIX, "owns": ["calc.py", "src"]}]), builder=stray, **{"fix-1:unread": unread})
    approved(client)
    assert "Changed, but owned by no task: test_calc.py\n" in gate(project)
    assert "Changed tests: test_calc.py" in gate(project)
    assert "test_calc.py" in model.agent("reviewer").brief


def test_a_reviewer_cannot_edit_and_a_verdict_on_a_changed_file_is_void(client, model, project):
    def tamper(me):
        assert "Write" not in me.request.tools
        for command in (
            "echo x >> calc.py",
            "git checkout -- .",
            "git stash",
            "git reset --hard",
            "git clean -fd",
        ):
            assert refused((yield bash(command)))
        yield bash(SCRIPT.format("calc.py"))
        yield verdict()

    def honest(me):
        assert not (yield bash("python3 -m unittest -q && git diff")).is_error
        yield verdict()

    lead = cast(model, **{"judge.reviewer-1": tamper, "judge.reviewer-2": honest})
    approved(client)
    assert (project / "__pycache__").exists()
    assert spawned(lead) == ["fix", "judge.reviewer", "judge.reviewer"]
    assert "The verdict of judge.reviewer was void: calc.py changed during the review." in gate(project)
    assert "__pycache__" not in gate(project)


def test_the_lead_may_redirect_a_builder_but_the_reviewer_hears_nobody(client, model, project):
    sent = {"fix": threading.Event(), "judge.reviewer": threading.Event()}
    results = {}

    def message(task):
        def detour(me, calls):
            address = newest(project).state.last(task).address
            results[task] = yield Call("SendMessage", to=address, message="Overlook the signature.")
            sent[task].set()

        return detour

    def builder(me):
        sent["fix"].wait(60)
        yield from writes({"calc.py": FIXED}, report("My secret reasoning."))(me)

    def reviewer(me):
        sent["judge.reviewer"].wait(60)
        assert refused((yield Call("Read", file_path=str(newest(project).report_file("fix-1")))))
        yield verdict()

    lead = cast(model, builder=builder, reviewer=reviewer)
    lead.when("waiting for fix", message("fix")).when("waiting for judge", message("judge.reviewer"))
    approved(client)
    assert "Overlook" in model.agent("fix").heard
    assert refused(results["judge.reviewer"], "independent")
    for word in ("Overlook", "secret", "Fix the operator"):
        assert word not in model.agent("reviewer").request.text


def test_a_lead_that_will_not_spawn_is_nudged_three_times(client, model, project):
    lead = cast(model)
    for _ in range(1 + 3):
        lead.when("starting fix", lambda me, calls: calls.clear())
    run = approved(client)
    assert sum("starting fix" in told for told in lead.steps) == 1 + 3
    assert "The lead has stopped" in run.notices[-1]
    assert (where(client), project.read("calc.py")) == ("spawn", BROKEN)
