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
from agent_team.engine.git.snapshots import Entry, Trees, Workspace, entries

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
    entry: Entry
    old: str  # empty where the file is absent
    new: str

    @property
    def is_binary(self) -> bool:
        return "\0" in self.old or "\0" in self.new

    @cached_property
    def hunks(self) -> list[Hunk]:
        old, new, (_, before, after) = lines(self.old), lines(self.new), self.entry
        if not (before and after) or self.is_binary:
            return [Hunk(0, old, new)]
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U0", "--inter-hunk-context=0")
        hunks = []
        for found in HUNK.finditer(git.output(self.top, "diff", *options, before[1], after[1])):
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
            changed = [entry for entry in entries(top, self.old[label], tree) if not entry.is_submodule]
            texts = _read(top, {side[1] for entry in changed for side in entry[1:] if side})
            for entry in changed:
                before, after = (texts[side[1]] if side else "" for side in (entry.old, entry.new))
                self.files.append(File(space.path(label, entry.name), top, entry, before, after))

    def without(self, files: Iterable[File]) -> Trees:
        """The new trees, with these files as they were."""
        return self.space.with_versions(
            self.new, {file.path: " ".join(file.entry.old or ()) for file in files}
        )

    def rewritten(self, files: list[File], content: str) -> Trees:
        """The new trees, with `content` in each of these files."""
        data = content.encode(errors="surrogateescape")
        tops = {file.top for file in files}
        blobs = {top: git.run(top, "hash-object", "-w", "--stdin", stdin=data) for top in tops}
        modes = {file: side[0] for file in files if (side := file.entry.new or file.entry.old)}
        return self.space.with_versions(
            self.new, {f.path: f"{mode} {blobs[f.top]}" for f, mode in modes.items()}
        )


def lines(content: str) -> list[str]:
    """Split as git does: at line feeds only, which are kept."""
    return io.StringIO(content, newline="\n").readlines()


def shown(some: list[str], most: int) -> list[str]:
    """Lines as people get them: no line ends, no stray bytes, and a count of those past `most`."""
    clean = (
        line.rstrip("\r\n").encode(errors="surrogateescape").decode(errors="replace") for line in some[:most]
    )
    cut = [line if len(line) <= WIDEST_LINE else line[:WIDEST_LINE] + "…" for line in clean]
    return cut if len(some) <= most else [*cut, f"… and {len(some) - most:,} more"]


def _read(top: Path, blobs: set[str]) -> dict[str, str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    stream, texts = io.BytesIO(git.output(top, "cat-file", "--batch", stdin=asked) if blobs else b""), {}
    while header := stream.readline().split():
        texts[header[0].decode()] = stream.read(int(header[2]) + 1)[:-1].decode(errors="surrogateescape")
    return texts
