"""The edits and commands that are running now, one small file each. A look reads them to find a change's author.

They are not events, since most change nothing. The guard imports this, so it imports next to nothing.
"""

from __future__ import annotations

import json
import os
import time

from agent_team.engine.store import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Its keys: id, key (of its caller), at, kind (edit, command, background or check), paths, and more for each kind.
OpenCall = dict[str, "Any"]


def _folder(project: str, kind: str = "") -> str:
    """The hook after a call starts Python only if `calls` holds a file, so long-lived calls go in `running`."""
    return os.path.join(project, paths.FOLDER, "calls" if kind in ("edit", "command") else "running")


def _file(project: str, call: OpenCall) -> str:
    return os.path.join(_folder(project, call["kind"]), f"{call['id']}.json")


def name(call_id: object) -> str:
    return "".join(mark for mark in str(call_id) if mark.isalnum())[:100] or "call"


def saved(project: str, call: OpenCall, what: str) -> str:
    """Where a copy of something is kept while the call runs."""
    return f"{_file(project, call).removesuffix('json')}{what}"


def begin(project: str, call_id: object, key: str, kind: str, **facts: object) -> OpenCall:
    call = {"id": name(call_id), "key": key, "kind": kind, "at": time.time(), "paths": [], **facts}
    paths.write(_file(project, call), json.dumps(call))
    return call


def listed(project: str) -> list[OpenCall]:
    found = []
    for folder in (_folder(project, "command"), _folder(project)):
        for entry in os.listdir(folder) if os.path.isdir(folder) else []:
            try:
                if entry.endswith(".json"):
                    with open(os.path.join(folder, entry), "rb") as file:
                        found.append(json.load(file))
            except FileNotFoundError:
                continue  # it has just ended
    return sorted(found, key=lambda call: call["at"])


def end(project: str, call: OpenCall) -> None:
    folder = _folder(project, call["kind"])
    for entry in os.listdir(folder) if os.path.isdir(folder) else []:
        if entry.startswith(f"{call['id']}."):
            try:
                os.unlink(os.path.join(folder, entry))
            except FileNotFoundError:
                continue
