"""PreToolUse on an edit or a command: ask the guard, and note how the files stood before a call that may write."""

from __future__ import annotations

import os

from agent_team.engine.store import open_calls, paths
from agent_team.hooks import protocol
from agent_team.hooks.guard import Effect, rules
from agent_team.hooks.protocol import Payload, Reply


def guard(project: str, payload: Payload) -> Reply:
    reply, effect = rules.assess(project, payload)
    if effect:
        _note(project, payload, effect)
    return reply


def _note(project: str, payload: Payload, effect: Effect) -> None:
    call_id, key = payload.get("tool_use_id"), protocol.key(payload)
    if effect.is_edit:
        # A copy of the one file will do, so an edit does not wait for the engine to load.
        call = open_calls.begin(project, call_id, key, "edit", paths=effect.paths)
        if os.path.isfile(effect.paths[0]):
            with open(effect.paths[0], "rb") as file:
                paths.write(open_calls.saved(project, call, "before"), file.read())
        return
    from pathlib import Path

    from agent_team.engine.runtime.run import Run
    from agent_team.engine.runtime.tracking import commands

    if (run := Run.current(Path(project))) and run.is_native:
        commands.before(run, call_id, key, effect.paths, effect.restores, effect.stages, effect.background)
