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


def plan(**changes):
    return {**PLAN, **changes}


def task(id, role="builder", **fields):
    return {"id": id, "role": role, "objective": f"Do {id}.", **fields}


def verdict(*findings, failed=(), ids=("sum", "api")):
    criteria = [{"id": id, "pass": id not in failed, "evidence": f"I looked at {id}."} for id in ids]
    return report(criteria=criteria, findings=list(findings))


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
