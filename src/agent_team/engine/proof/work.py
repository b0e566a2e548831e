"""The files that the work changed, and trees that mix their old and new sides."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core.trees import Trees, Version
from agent_team.engine.git import objects
from agent_team.engine.git.snapshots import Workspace

HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
WIDEST_LINE = 300


class Hunk(NamedTuple):
    at: int  # how many lines of the new file come before it
    old: list[str]
    new: list[str]


@dataclass(frozen=True, eq=False)
class File:
    path: str  # from the project
    top: Path
    before: Version
    after: Version
    old: str  # empty where the file is absent
    new: str

    @property
    def is_binary(self) -> bool:
        return "\0" in self.old or "\0" in self.new

    @cached_property
    def hunks(self) -> list[Hunk]:
        old, new = lines(self.old), lines(self.new)
        if not (self.before and self.after) or self.is_binary:
            return [Hunk(0, old, new)]
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U0", "--inter-hunk-context=0")
        hunks = []
        for found in HUNK.finditer(git.output(self.top, "diff", *options, self.before[7:], self.after[7:])):
            was, removed, start, added = map(int, found.groups(b"1"))
            at = start - 1 if added else start
            hunks.append(Hunk(at, old[was - 1 : was - 1 + removed], new[at : at + added]))
        return hunks

    def without(self, hunk: Hunk) -> str:
        new = lines(self.new)
        return "".join(new[: hunk.at] + hunk.old + new[hunk.at + len(hunk.new) :])


class Work:
    def __init__(self, space: Workspace, old: Trees, new: Trees) -> None:
        self.space, self.old, self.new = space, {**new, **old}, new
        self.files: list[File] = []
        for label, tree in new.items():
            top = space.home(label)
            # A submodule's files come under its own label.
            changed = {
                name: sides
                for name, sides in objects.differences(top, self.old[label], tree).items()
                if not any(side.startswith(objects.GITLINK) for side in sides)
            }
            texts = _read(top, {side[7:] for sides in changed.values() for side in sides if side})
            for name, (before, after) in changed.items():
                was, now = texts.get(before[7:], ""), texts.get(after[7:], "")
                self.files.append(File(space.path(label, name), top, before, after, was, now))
        self._mixed = {frozenset(self.files): self.old, frozenset(): new}

    def without(self, files: Iterable[File]) -> Trees:
        """The new trees, with these files as they were."""
        key = frozenset(files)
        if key not in self._mixed:
            self._mixed[key] = self.space.with_versions(self.new, {file.path: file.before for file in key})
        return self._mixed[key]

    def rewritten(self, files: list[File], content: str) -> Trees:
        """The new trees, with `content` in each of these files."""
        data = content.encode(errors="surrogateescape")
        tops = {file.top for file in files}
        blobs = {top: git.run(top, "hash-object", "-w", "--stdin", stdin=data) for top in tops}
        versions = {file.path: f"{(file.after or file.before)[:6]} {blobs[file.top]}" for file in files}
        return self.space.with_versions(self.new, versions)


def lines(content: str) -> list[str]:
    """Split as git does: at line feeds only, which are kept."""
    return io.StringIO(content, newline="\n").readlines()


def shown(some: list[str], most: int) -> list[str]:
    """Lines as people get them: no line ends, no stray bytes, and a count of those past `most`."""
    raw = (line.rstrip("\r\n").encode(errors="surrogateescape") for line in some[:most])
    clean = (line.decode(errors="replace") for line in raw)
    cut = [line if len(line) <= WIDEST_LINE else line[:WIDEST_LINE] + "…" for line in clean]
    return cut if len(some) <= most else [*cut, f"… and {len(some) - most:,} more"]


def _read(top: Path, blobs: set[str]) -> dict[str, str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    stream, texts = io.BytesIO(git.output(top, "cat-file", "--batch", stdin=asked) if blobs else b""), {}
    while header := stream.readline().split():
        texts[header[0].decode()] = stream.read(int(header[2]) + 1)[:-1].decode(errors="surrogateescape")
    return texts
