"""The fast path: who may write and run what, decided before each call."""

from __future__ import annotations


class Effect:
    """What the engine is told beforehand about a call that is let through and may change files."""

    def __init__(self, is_edit: bool = False, paths: list[str] | None = None) -> None:
        self.is_edit = is_edit
        self.paths = (
            paths or []
        )  # the files and folders that its text says it writes or removes, as real paths
        self.background = False  # it may go on after the call has returned
        self.stages = False  # it may change the project's index
        self.restores: list[str] = []  # the files of a `git restore` or `git checkout --`
