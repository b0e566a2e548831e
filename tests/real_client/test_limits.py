"""P3 to P8: what the lead, builders and reviewers may do, from both sides."""

import threading

from harness import BROKEN, CALC, FIXED, Call, report, says, writes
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
    step,
    verdict,
    where,
)

# A write that no guard can see in the command.
SCRIPT = "echo \"open('{}', 'a').write('# sneaked')\" | python3 -"


def test_success_claimed_on_a_red_check_is_sent_back_twice_then_goes_to_the_user(client, model, project):
    lead = cast(model, builder=says(report("All tests pass.")))
    approved(client)
    assert where(client) == "ask escalation"
    assert sum("AssertionError: -1 != 5" in request.news for request in model.agent("fix").requests[2:]) == 2
    assert spawned(lead) == ["fix"]

    client.run("/agent-team waive", "-c")
    assert where(client) == "ask ship"
    assert "[WAIVED] sum: failed before, check failed with exit 1" in gate(project)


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


def test_a_review_that_skips_a_criterion_or_gives_no_report_is_no_pass(client, model, project):
    cast(model, reviewer=says("Looks good to me!", verdict(ids=["sum"])))
    approved(client)
    assert "does not end with a fenced `json` block" in model.agent("reviewer").heard
    assert "no verdict on `api`" in model.agent("reviewer").heard
    assert where(client) == "ask escalation"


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


def test_rounds_end_at_the_cap_with_a_question_and_retry_gives_one_more(client, model, project):
    def one_more(me, calls):
        again = Call("Agent", description="again", prompt="Try again", subagent_type="agent-team:builder")
        assert refused((yield again))

    cast(model, plan(max_rounds=2), reviewer=says(verdict(BLOCKING))).when("has to decide", one_more)
    approved(client)
    assert (where(client), step(client)["round"]) == ("ask escalation", 2)
    client.run("/agent-team retry", "-c")
    assert (where(client), step(client)["round"]) == ("ask escalation", 3)
    client.run("/agent-team waive", "-c")
    assert "Waived: Still open after round 3: calc.py:1: add() gained a parameter." in gate(project)


def test_a_lead_that_will_not_spawn_is_nudged_three_times(client, model, project):
    lead = cast(model)
    for _ in range(1 + 3):
        lead.when("starting fix", lambda me, calls: calls.clear())
    run = approved(client)
    assert sum("starting fix" in told for told in lead.steps) == 1 + 3
    assert "The lead has stopped" in run.notices[-1]
    assert (where(client), project.read("calc.py")) == ("spawn", BROKEN)


def test_the_users_index_stash_and_unfinished_work_are_left_alone(client, model, project):
    project.write({"stashed.txt": "s", "staged.txt": "1", "dirty.txt": "1"})
    project.git("stash", "push", "--include-untracked", "stashed.txt")
    project.commit("More")
    project.write(
        {"staged.txt": "2", "dirty.txt": "2", "new.txt": "n", "calc.py": "# mine\n\n\n" + CALC["calc.py"]}
    )
    project.git("add", "staged.txt")

    cast(model, builder=writes({"calc.py": "# mine\n\n\n" + FIXED}, report()))
    approved(client)
    assert "Changed: 1 file, +1 -1" in gate(project)
    assert project.git("diff", "--cached", "--name-only") == "staged.txt"

    client.run("/agent-team approve and commit", "-c")
    assert project.git("show", "HEAD:calc.py") == FIXED.rstrip()
    assert project.git("status", "--porcelain") == " M calc.py\n M dirty.txt\nM  staged.txt\n?? new.txt"
    assert project.git("stash", "list").count("stash@") == 1
