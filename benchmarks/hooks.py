"""What a hook costs, outside a run and inside one. Run: python benchmarks/hooks.py"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from _shared import command, compare, hook, scratch_table

from agent_team.engine.core import events
from agent_team.engine.core.state import Result
from agent_team.engine.core.trees import OUTSIDE, PROJECT, Record
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import open_calls
from table import EVENTS


def in_a_run(folder: Path, count: int) -> dict[str, Callable[[], object]]:
    """The hooks on a builder's and the lead's tool calls, in a run with this many events."""
    table = scratch_table(folder)
    table.start()
    table.spawn()
    run = table.run
    grow(run, count)
    lead = {"session_id": table.session, "cwd": str(run.project), "transcript_path": ""}

    def on(script: str, tool: str, by_lead: bool = False, **given: str) -> Callable[[], bytes]:
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": "call", "tool_response": {}}
        agent = {} if by_lead else {"agent_id": table.agents["fix"]}
        return hook(script, {**lead, **agent, **call, "hook_event_name": EVENTS.get(script, "PreToolUse")})

    def around(before: Callable[[], bytes], after: Callable[[], bytes]) -> Callable[[], object]:
        return lambda: (before(), table.project.write({"calc.py": f"# {time.time()}\n"}), after())

    edit, sed = {"file_path": str(run.project / "calc.py")}, {"command": "sed -i 's/-/+/' calc.py"}
    reading = {"command": "git log --oneline | head -3 && grep -n add calc.py"}
    # A command that only reads leaves no open call, so the hook after it starts no Python.
    assert (on("guard", "Bash", **reading)(), open_calls.listed(str(run.project))) == (b"", [])
    made = {
        "the guard allows an edit": on("guard", "Edit", **edit),
        "the guard refuses an edit": on("guard", "Edit", file_path="test_calc.py"),
        "the guard allows a command that reads": on("guard", "Bash", **reading),
        "before and after an edit": around(on("guard", "Edit", **edit), on("after-edit", "Edit", **edit)),
        "before and after a command": around(on("guard", "Bash", **sed), on("after-change", "Bash", **sed)),
        "a builder reads its brief": on("read", "Read", file_path=str(run.brief_file("fix", 1))),
        "the lead's spawn is refused": on("before-call", "Agent", True, subagent_type="other", prompt="Go."),
    }
    assert ["deny" in str(call()) for call in made.values()] == ["refus" in name for name in made]
    assert table.whose.team == ["calc.py"]
    return made


def grow(run: Run, count: int) -> None:
    """Of every ten events, six are changes, two a check, and two refusals."""
    with run.locked():
        for n in range((count - len(run.ledger.events())) // 10):
            path, log = f"notes/{n % 50}.md", f"checks/{n}.log"
            change = Record(
                path=path, version="", work=None, other=OUTSIDE, stray=None, unclaimed=None, is_tracked=True
            )
            result = Result(
                command="make",
                status="fail",
                exit=1,
                flaky=False,
                output="x" * 500,
                seconds=1,
                tree=str(n),
                log=log,
            )
            for event in [
                *[events.FilesChanged(place=PROJECT, records=[change])] * 6,
                events.CheckStarted(command="make", timeout=600, log=log),
                events.Checked(result=result, log=log),
                *[events.Refused(who="fix", what="Bash git push", why="It publishes.")] * 2,
            ]:
                run.ledger.append(event.kind, vars(event))


def idle(folder: Path) -> list[bool]:
    project, nothing = scratch_table(folder).project, command("sh", "-c", ":")
    other = {"tool_name": "Skill", "tool_input": {"skill": "another:skill"}, "padding": "x" * 400}
    project.git("worktree", "add", ".claude/worktrees/w")
    cases = {
        "an edit's hook": hook("guard", {}, project.path),
        "the same in a worktree": hook("guard", {}, project / ".claude/worktrees/w"),
        "the hook after a command": hook("after-change", {}, project.path),
        "another skill's hook": hook("skill", other, project.path),
    }
    return [compare(f"no run: {name} / sh -c :", case, nothing, 2, 200) for name, case in cases.items()]


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        results = idle(Path(scratch, "idle"))
        short, long = in_a_run(Path(scratch, "short"), 200), in_a_run(Path(scratch, "long"), 20_000)
        python = command("python3", "-I", "-S", "-c", "import json")
        guards = (name for name in long if name.startswith("the guard"))
        results += [compare(f"{name} / import json", long[name], python, 1.75, 40) for name in guards]
        results += [
            compare(f"20,000 / 200 events: {name}", long[name], short[name], 1.2, 40) for name in long
        ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
