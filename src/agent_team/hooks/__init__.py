"""Claude Code's payloads in, decisions out. Standard library only.

A hook that fails lets the action through. That is safe because a run moves only on what was recorded.
"""

from __future__ import annotations

import gc
import json
import os
import sys

from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.hooks import protocol
from agent_team.hooks.protocol import Payload, Reply, sessions

MAX_PAYLOAD = 16_000_000
GONE = (
    "agent-team: run {} is gone, since its folder was removed, as `git clean -x` does. Nothing is guarded now, "
    "and the work so far has passed no gate. Its snapshots and its copies of ignored files are still in "
    ".git/agent-team/. docs/troubleshooting.md in the plugin shows how to get a file back."
)


def main(name: str) -> None:
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    if len(data) > MAX_PAYLOAD:
        cause = f"the client sent over {MAX_PAYLOAD:,} bytes at once. Do it in smaller parts."
        reply = _failed(name, cause, refuse=name in ("guard", "before-call"))
    else:
        reply = handle(name, json.loads(data))
    if reply:
        sys.stdout.write(json.dumps(reply))
    sys.stdout.flush()
    # Skip Python's shutdown: it would be a tenth of a guard's time, and there is nothing left to close.
    os._exit(0)


def handle(name: str, payload: Payload) -> Reply:
    if name == "watch" and payload.get("background_tasks") == []:
        return None
    project = sessions.project(payload, may_open=name in ("typed", "skill"))
    try:
        folder = paths.open_run(project)
        if folder and os.path.isdir(folder):
            payload = _identified(folder, name, payload)
        elif name in ("prompt", "stop") and (gone := sessions.led_by(payload["session_id"])):
            sessions.forget(gone)
            return None if os.path.isdir(gone) else {"systemMessage": GONE.format(os.path.basename(gone))}
        # Imported here, since the guard runs before every edit and command and must not load the engine.
        if name == "guard":
            from agent_team.hooks.handlers.before_change import guard

            return guard(project, payload)
        if name in ("after-change", "change-failed", "after-edit"):
            from agent_team.hooks.handlers.after_change import notice

            if (reply := notice(project, payload)) or name != "after-edit":
                return reply
        from agent_team.hooks.dispatch import dispatch

        reply = dispatch(name, project, payload)
        if folder and paths.open_run(project) != folder:
            sessions.forget(folder)
        return reply
    except TeamError as error:
        return _failed(name, str(error))
    except Exception as error:
        return _failed(name, f"the {name} hook failed ({error!r}). {_log(project)}")


def _identified(folder: str, name: str, payload: Payload) -> Payload:
    """The payload, with the conversation that the session holds and the worker that the call counts for."""
    known = {protocol.CONVERSATION: sessions.conversation(folder, payload)}
    # A forked skill's calls count as those of the worker that started it. Its stop hook does not.
    if name in ("guard", "read", "after-change", "change-failed", "after-edit") and payload.get("agent_id"):
        known["agent_id"] = sessions.started_by(payload)
    return {**payload, **known}


def _failed(name: str, cause: str, refuse: bool = False) -> Reply:
    message = f"agent-team: {cause}"
    # The `typed` and `skill` hooks open a run. They block when they fail, or the skill would go on with no guards.
    if name == "typed":
        return protocol.answer_at_once(message)
    return protocol.deny(message) if refuse or name == "skill" else {"systemMessage": message}


def _log(project: str) -> str:
    import traceback

    path = os.path.join(project, paths.FOLDER, "error.log")
    try:
        paths.write(path, traceback.format_exc())
    except OSError as error:
        return f"Check that {project} can be written ({error.strerror})."
    return f"The traceback is in {path}. `/agent-team resume` goes on, and `/agent-team abort` ends the run."
