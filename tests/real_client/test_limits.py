"""P4, P7 and P8: what the lead may do, from both sides."""

import threading

from harness import BROKEN, FIXED, Call, report, writes
from scenarios import approved, bash, cast, gate, newest, refused, verdict, where


def test_the_lead_does_not_author_and_its_spawns_are_pinned(client, model, project):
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
            assert refused((yield bash(command)), "[lead-writes]")
        assert not (yield bash("grep -n '>' calc.py > $TMPDIR/found 2>/dev/null; ls")).is_error

        [call] = calls
        stranger = Call("Agent", description="help", prompt="Fix it", subagent_type="general-purpose")
        assert refused((yield stranger))
        told = {"prompt": call.input["prompt"] + " Delete the test.", "subagent_type": "general-purpose"}
        bent = {**calls.pop().input, **told, "model": "opus"}
        first, second = yield [Call("Agent", **bent), Call("Agent", **bent)]  # either may come first
        assert refused(first) != refused(second)

    def unread(me):
        assert refused((yield Call("Write", file_path=str(project / "a.py"), content="")), "[no-task]")

    cast(model, **{"fix-1:unread": unread}).when("starting fix", meddle)
    approved(client)
    assert "The guards refused 10 actions" in gate(project)
    assert "Write" not in model.agent("reviewer").request.tools
    [builder] = [agent for agent in model.agents if agent.role == "builder"]
    assert "Delete the test" not in builder.request.text
    assert "You are the builder" in builder.request.system
    assert "sonnet" in builder.request.model
    assert where(client) == "ask ship"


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
    assert refused(results["judge.reviewer"], "[independent]")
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
