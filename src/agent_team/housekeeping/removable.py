"""One thing that `cleanup` lists."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Removable(NamedTuple):
    """Something that a run left. It has either a way to remove it, or a reason to keep it."""

    run: str
    kind: str  # folder, process, marker, tasks, copy, worktree, refs or run
    what: str
    remove: Callable[[], object] | None = None
    why_kept: str = ""
