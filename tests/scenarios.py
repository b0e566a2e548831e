"""Plans, reports and small helpers that many tests share."""

import json
import subprocess

from agent_team.engine.runtime.run import Run, folders
from harness import FIXED, REPOSITORY, Call, Lead, report, says, writes

TESTS = "python3 -m unittest -q"
SUM = {"id": "sum", "text": "add(2, 3) is 5", "check": TESTS}
API = {"id": "api", "text": "The signature of add is unchanged"}
FIX = {"id": "fix", "role": "builder", "objective": "Make add() add.", "owns": ["calc.py"]}
PLAN = {
    "pattern": "build",
    "goal": "add() returns the sum",
    "approach": "Fix the operator.",
    "criteria": [SUM, API],
    "tasks": [FIX],
}
BLOCKING = {"severity": "blocking", "file": "calc.py", "line": 1, "text": "add() gained a parameter."}
MINOR = {"severity": "minor", "file": "calc.py", "text": "add() has no docstring."}

RIVALS = {**PLAN, "tasks": [{**FIX, "owns": ["calc.py", "test_more.py"], "rivals": 2}]}
MORE = "import unittest\n\nimport calc\n\n\nclass MoreTest(unittest.TestCase):\n"
# The work of two rivals. The careful one also adds numbers that come as text, and tests a helper of its own.
CARELESS = {
    "calc.py": FIXED,
    "test_more.py": f"{MORE}    def test_ones(self):\n        self.assertEqual(calc.add(1, 1), 2)\n",
}
CAREFUL = {
    "calc.py": "def _number(a):\n    return int(a)\n\n\ndef add(a, b):\n    return _number(a) + _number(b)\n",
    "test_more.py": f"{MORE}    def test_text(self):\n        self.assertEqual(calc.add('2', '3'), 5)\n\n"
    "    def test_helper(self):\n        self.assertEqual(calc._number('2'), 2)\n",
}


def plan(**changes):
    return {**PLAN, **changes}


def task(id, role="builder", **fields):
    return {"id": id, "role": role, "objective": f"Do {id}.", **fields}


def verdict(*findings, failed=(), ids=("sum", "api")):
    criteria = [{"id": id, "pass": id not in failed, "evidence": f"I looked at {id}."} for id in ids]
    return report(criteria=criteria, findings=list(findings))


def choice(winner, *findings, **more):
    criteria = [{"id": id, "pass": True, "evidence": f"I looked at {id}."} for id in ("sum", "api")]
    return report(
        "It meets the request best.", criteria=criteria, findings=list(findings), winner=winner, **more
    )


def cast(model, *plans, **workers):
    """An obedient lead, a builder that fixes add() and a reviewer that passes it, unless replaced."""
    model.lead = Lead(*(plans or [PLAN]))
    model.workers = {"builder": writes({"calc.py": FIXED}, report()), "reviewer": says(verdict()), **workers}
    return model.lead


def command(client, *args):
    """Run the plugin's command in the project, on the client's bare Python."""
    launcher = [str(REPOSITORY / "scripts" / "agent-team"), *args]
    return subprocess.run(launcher, cwd=client.cwd, env=client.env, capture_output=True, encoding="utf-8")


def step(client):
    done = command(client, "next", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def where(client):
    """The next step in a word or two, such as `ask ship` or `done approved`."""
    now = step(client)
    return " ".join(filter(None, [now["action"], now.get("gate"), now.get("outcome")]))


def newest(project):
    return Run(folders(project.path)[0])


def until(model, project, task, condition):
    model.wait(lambda: (worker := newest(project).state.last(task)) and condition(worker))


def gate(project):
    """The full text of the gate that was last written."""
    return (newest(project).folder / "gate.md").read_text(encoding="utf-8")


def bash(command):
    return Call("Bash", command=command)


def refused(result, because=""):
    """Whether the plugin, and not the client, refused the call."""
    return result.is_error and "Refused" in result.text and because in result.text


def spawned(lead):
    return [call.input["description"].split(": ")[1] for call in lead.calls if call.tool == "Agent"]


def approved(client, request="fix it"):
    """Plan, and pass gate A."""
    client.run(f"/agent-team {request}")
    assert where(client) == "ask plan", step(client)
    return client.run("/agent-team approve", "-c")
