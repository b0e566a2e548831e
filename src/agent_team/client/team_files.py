"""The client's own files for a team. Their format is not documented, so nothing in a run depends on them."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from agent_team.engine.store import paths


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", name)


def folder(kind: str, name: str) -> Path:
    return Path(paths.client_folder(), kind, safe_name(name))


def read(path: Path) -> dict[str, Any]:
    """Empty if the file is gone, or the client is half-way through writing it."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def members(team: str) -> set[str] | None:
    listed = read(folder("teams", team) / "config.json").get("members")
    return {member.get("name") for member in listed} if listed else None
