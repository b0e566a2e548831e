"""Noticing when another plugin's hook has overruled ours.

A PreToolUse hook "pins" a call by replacing its input. If two hooks do that, the slower one wins.
So PostToolUse compares the input that ran with the one that we pinned.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from agent_team.engine.core import events, text
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lifecycle
from agent_team.engine.store import paths
from agent_team.hooks.protocol import Payload

# The fields that are compared, each with its name for the user. A lost `isolation` does no harm, since the
# engine then makes the worktree.
SPAWN_FIELDS = {"prompt": "prompt", "model": "model", "subagent_type": "agent", "args": "list of agents"}


def _file(run: Run, payload: Payload) -> Path:
    return run.folder / "pinned" / f"{text.digest(payload['tool_use_id'])}.json"


def pin(run: Run, payload: Payload, pinned: dict[str, Any]) -> None:
    paths.write(_file(run, payload), json.dumps([payload["tool_input"], pinned]))


def _take(run: Run, payload: Payload) -> list[dict[str, Any]]:
    """What the lead asked for, and what it was pinned to."""
    file = _file(run, payload)
    found = json.loads(file.read_bytes()) if file.is_file() else [payload["tool_input"]] * 2
    file.unlink(missing_ok=True)
    return list(found)


def check_spawn(run: Run, payload: Payload) -> None:
    """Tell the user of a changed spawn. Discard a reviewer that got the lead's own input: it is not independent."""
    (asked, pinned), ran = _take(run, payload), payload["tool_input"]
    changed = [key for key in SPAWN_FIELDS if ran.get(key) != pinned.get(key)]
    by_lead = [key for key in changed if key != "args" and asked.get(key) not in (None, pinned.get(key))]
    what = " and ".join(SPAWN_FIELDS[key] for key in by_lead or changed)
    for worker in [w for w in run.state.workers() if w.call == payload["tool_use_id"]] if changed else []:
        if by_lead and run.tasks[worker.task].reviews:
            lifecycle.discard(run, worker, f"another plugin's hook let the lead's own {what} through")
        else:
            model = f" Its model was {ran.get('model') or 'the default'}." if "model" in changed else ""
            run.record(
                events.Irregular(text=f"Another plugin's hook changed the {what} of {worker.task}.{model}")
            )


def was_asked_as_pinned(run: Run, payload: Payload) -> bool:
    wanted, shown = _take(run, payload)[1].get("questions", []), payload["tool_input"].get("questions", [])
    return all(ours["question"] in theirs["question"] for ours, theirs in zip(wanted, shown))
