"""The search for untested changes outlasts the hook that starts it, in every tier."""

import pytest

from agent_team.engine.core import verdicts
from harness import FIXED, report, writes
from scenarios import API, FIX, SUM, cast, newest, plan, task, verdict, where
from table import QUICK

thorough = pytest.mark.thorough


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("tier", "mode"),
    [
        ("subagents", None),
        pytest.param("workflow", None, marks=thorough),
        pytest.param("teammates", "in-process", marks=thorough),
        pytest.param("teammates", "tmux", marks=thorough),
    ],
)
def test_the_search_runs_beside_the_reviewer(client, model, project, tmp_path, tier, mode):
    def proof():
        return verdicts.proof(newest(project).state)

    def reviewer(me):
        # No hook is running now, so only a process of its own can finish the search.
        seen.append(proof()["search"]["status"])
        hold.unlink()
        model.wait(lambda: proof()["search"]["status"] != "running")
        seen.append(proof()["search"]["status"])
        yield verdict()

    seen, tasks = [], [FIX, task("extra", owns=["extra.py"])]
    (hold := tmp_path / "hold").touch()
    check = f"{QUICK} && if [ ! -f extra.py -a ! -d .agent-team ]; then while [ -e {hold} ]; do sleep 0.05; done; fi"
    criteria = [{**SUM, "check": check}, API]
    workers = {
        "fix": writes({"calc.py": FIXED}, report()),
        "extra": writes({"extra.py": "x = 1\n"}, report()),
    }
    cast(model, plan(tier=tier, criteria=criteria, tasks=tasks), reviewer=reviewer, **workers)
    if mode:
        terminal = client.terminal(teammates=mode)
        terminal.send("/agent-team fix it")
        terminal.answer("Approve")
        model.wait(lambda: len(seen) == 2 and where(client) == "ask ship")
    else:
        client.run("/agent-team fix it")
        client.run("/agent-team approve", "-c")
    assert (where(client), newest(project).state.tier, seen) == ("ask ship", tier, ["running", "done"])
    assert [piece["file"] for piece in proof()["untested"]] == ["extra.py"]
