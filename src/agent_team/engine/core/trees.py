"""Snapshots and their differences, as the ledger stores them."""

from __future__ import annotations

from typing import TypedDict

# A tree for each repository, under its label: the path from the project to its top folder.
Trees = dict[str, str]


class Change(TypedDict):
    path: str
    status: str  # A, M, D or T
    added: int
    removed: int


class Untracked(TypedDict):
    """A repository's untracked files at gate A. A later change to .gitignore neither adds nor removes one."""

    at: float
    seen: list[str]
    ignored: list[str]  # files, and folders with a trailing slash
