"""Stores runs as a release made them, with what its commands print for each.

    git archive RELEASE | tar -x -C OLD
    PYTHONPATH=OLD/src:OLD/tests python tests/stored/make.py tests/stored/VERSION

It plays the hooks through that release's own `Table`.
"""

import json
import os
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from printing import printed

from agent_team.cli import main
from harness import FIXED, Project, report
from scenarios import BLOCKING, FIX, MINOR, PLAN, plan, task, verdict
from table import Table


def gate_a(table):
    table.type("fix it")
    table.write_plan(PLAN)
    table.end_turn()


def mid_build(table):
    table.start()
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})


def escalation(table):
    table.start()
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.finish("fix", report("I need a README.", status="blocked", needs=["README"]))
    table.end_turn()


def gate_b(table):
    table.start()
    table.build({"calc.py": FIXED + "# first\n"})
    table.review(verdict(BLOCKING))
    table.build()
    table.project.write({"notes.txt": "mine\n"})
    table.review(verdict(MINOR))
    table.end_turn()


def ended(table):
    gate_b(table)
    table.ask("Approve")
    table.end_turn()


def committed(table):
    gate_b(table)
    table.ask("Approve and commit")
    table.end_turn()


def second_round(table):
    table.start()
    table.build({"calc.py": FIXED + "# first\n"})
    table.review(verdict(BLOCKING, MINOR))


def worktrees(table):
    table.start(plan(isolation="worktree", tasks=[FIX, task("docs", owns=["README"])]))
    table.spawn()
    table.edit("fix", {"calc.py": FIXED})
    table.edit("docs", {"README": "Adds.\n"})
    table.finish("docs")


def teammates(table):
    os.environ["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    table.start(plan(tier="teammates"))
    [due] = table.step["calls"]
    name = table.agents["fix"] = due["input"]["name"]
    call = {"tool_name": "Agent", "tool_input": due["input"], "tool_use_id": name}
    table.hook("before-call", **call)
    table.hook(
        "after-call", **call, tool_response={"status": "teammate_spawned", "name": name, "team_name": "t"}
    )
    table.hook("read", name, agent_type=name, tool_name="Read", tool_input={"file_path": due["brief"]})
    table.hook("before-call", name, tool_name="SendMessage", tool_input={"to": "team-lead", "message": "Hi."})
    table.edit("fix", {"calc.py": FIXED})


def customized(table):
    settings = (
        "max_rounds: 2\nprotected: [db/]\nchecks: [{id: tidy, text: No TODO, check: '! grep TODO calc.py'}]\n"
    )
    prompt = '{% extends "roles/reviewer.md.j2" %}\n{% block extra %}Mind the SQL.{% endblock %}\n'
    folder = ".claude/agent-team"
    table.project.write({f"{folder}/team.yaml": settings, f"{folder}/roles/reviewer.md.j2": prompt})
    assert main(["render", "--project"]) == 0
    table.project.commit("Customize")
    table.start()
    table.build()


def anonymous(member):
    member.uname = member.gname = ""
    return None if "/.git/hooks/" in member.name else member


def store(play, out):
    with tempfile.TemporaryDirectory(prefix="stored-") as scratch:
        project = Project.create(Path(scratch, "project"))
        path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, CLAUDE_PROJECT_DIR=str(project.path))
        os.chdir(project.path)
        table = Table(project)
        play(table)
        facts = {"project": str(project.path), "now": time.time(), "agents": table.agents}
        facts["printed"] = printed(project.path, facts["now"])
        (out / f"{play.__name__}.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
        with tarfile.open(out / f"{play.__name__}.tar.xz", "w:xz") as archive:
            archive.add(project.path, ".", filter=anonymous)


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    plays = (gate_a, mid_build, escalation, second_round, gate_b, ended, committed)
    for play in (*plays, worktrees, teammates, customized):
        store(play, out)
