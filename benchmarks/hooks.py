"""What a hook costs, outside a run and inside one. Run: python benchmarks/hooks.py"""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from _shared import ROOT, command, compare, scratch_table

from agent_team.engine.core import events

HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]


def hook(script: str, payload: dict[str, object]) -> Callable[[], bytes]:
    """The command as the client runs it."""
    handlers = (handler for groups in HOOKS.values() for group in groups for handler in group["hooks"])
    line = next(handler["command"] for handler in handlers if f"/{script}.sh" in handler["command"])
    return command("sh", "-c", line, stdin=json.dumps(payload))


def guards(folder: Path, count: int) -> dict[str, Callable[[], bytes]]:
    table = scratch_table(folder)
    table.start()
    table.spawn()
    run = table.run
    with run.locked():
        while len(run.ledger.events()) < count:
            run.record(events.Irregular(text=f"Event {len(run.state.irregularities)}"))
    caller = {"session_id": table.session, "agent_id": table.agents["fix"], "cwd": str(run.project)}
    calls = {
        "an edit that is allowed": ("Edit", {"file_path": "calc.py"}),
        "an edit that is refused": ("Edit", {"file_path": "test_calc.py"}),
        "a command": ("Bash", {"command": "sed -i 's/-/+/' calc.py && python3 -m unittest -q 2>&1 | tail"}),
    }
    made = {
        name: hook("guard", {**caller, "tool_name": t, "tool_input": given})
        for name, (t, given) in calls.items()
    }
    assert [b"deny" in call() for call in made.values()] == [False, True, False]
    return made


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        scratch_table(Path(scratch, "idle"))
        nothing = command("sh", "-c", ":")
        other = {"tool_name": "Skill", "tool_input": {"skill": "another:skill"}, "padding": "x" * 400}
        results = [
            compare("no run: an edit's hook / sh -c :", hook("guard", {}), nothing, 2, 200),
            compare("no run: another skill's hook / sh -c :", hook("skill", other), nothing, 2, 200),
        ]
        short, long = guards(Path(scratch, "short"), 200), guards(Path(scratch, "long"), 2000)
        python = command("python3", "-I", "-S", "-c", "import json")
        results += [
            compare(f"in a run: {name} / import json", call, python, 1.75, 100) for name, call in long.items()
        ]
        first = next(iter(long))
        # Equal work; the allowance is for noise.
        results.append(compare("in a run: 2,000 events / 200 events", long[first], short[first], 1.05, 100))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
