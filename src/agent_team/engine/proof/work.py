"""The files that the work changed, and trees that mix their old and new sides."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core.trees import Trees, Version
from agent_team.engine.git import objects
from agent_team.engine.git.snapshots import Workspace

HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
WIDEST_LINE = 300
# Each hunk costs a pass over its file, so in a file with more than this, neighbours are joined.
MOST_HUNKS = 100


class Hunk(NamedTuple):
    at: int  # how many lines of the new file come before it
    old: list[str]
    new: list[str]


@dataclass(frozen=True, eq=False)
class File:
    path: str  # from the project
    repo: git.Repo
    before: Version
    after: Version
    old: str  # empty where the file is absent
    new: str

    @property
    def is_binary(self) -> bool:
        return "\0" in self.old or "\0" in self.new

    @cached_property
    def new_lines(self) -> list[str]:
        return lines(self.new)

    @cached_property
    def hunks(self) -> list[Hunk]:
        old, new = lines(self.old), self.new_lines
        if not (self.before and self.after) or self.is_binary:
            return [Hunk(0, old, new)]
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U0", "--inter-hunk-context=0")
        spans = []  # where each hunk starts and ends, in the old lines and in the new
        for found in HUNK.finditer(git.output(self.repo, "diff", *options, self.before[7:], self.after[7:])):
            was, removed, start, added = map(int, found.groups(b"1"))
            was, start = was - bool(removed), start - bool(added)
            spans.append((was, was + removed, start, start + added))
        size = 1 + len(spans) // MOST_HUNKS
        groups = ((spans[n], spans[n : n + size][-1]) for n in range(0, len(spans), size))
        return [Hunk(first[2], old[first[0] : last[1]], new[first[2] : last[3]]) for first, last in groups]

    def version(self, content: str) -> Version:
        """Stores `content`, as this file with its mode."""
        data = content.encode(errors="surrogateescape")
        return f"{(self.after or self.before)[:6]} {git.run(self.repo, 'hash-object', '-w', '--stdin', stdin=data)}"

    def with_sides(self, old: str, new: str) -> File:
        return replace(self, before=self.version(old), after=self.version(new), old=old, new=new)

    def without(self, hunk: Hunk) -> str:
        new = self.new_lines
        return "".join(new[: hunk.at] + hunk.old + new[hunk.at + len(hunk.new) :])


class TreeDiff:
    def __init__(self, space: Workspace, old: Trees, new: Trees) -> None:
        self.space, self.old, self.new = space, {**new, **old}, new
        self.files: list[File] = []
        for label, tree in new.items():
            repo = space.repo(label)
            # A submodule's files come under its own label.
            changed = {
                name: sides
                for name, sides in objects.differences(repo, self.old[label], tree).items()
                if not any(side.startswith(objects.GITLINK) for side in sides)
            }
            texts = _read(repo, {side[7:] for sides in changed.values() for side in sides if side})
            for name, (before, after) in changed.items():
                was, now = texts.get(before[7:], ""), texts.get(after[7:], "")
                self.files.append(File(space.path(label, name), repo, before, after, was, now))

    def mixed(self, as_before: Iterable[File], contents: Mapping[File, str]) -> Trees:
        """The new trees, with some files as they were before the work, and others given new `contents`."""
        versions = {file.path: file.before for file in as_before}
        versions |= {file.path: file.version(content) for file, content in contents.items()}
        return self.space.with_versions(self.new, versions)


def lines(content: str) -> list[str]:
    """Split as git does: at line feeds only, which are kept."""
    return io.StringIO(content, newline="\n").readlines()


def words(content: str) -> set[str]:
    return set(re.findall(r"\w+", content))


def shown(some: list[str], most: int) -> list[str]:
    """Lines as people get them: no line ends, no stray bytes, and a count of those past `most`."""
    raw = (line.rstrip("\r\n").encode(errors="surrogateescape") for line in some[:most])
    clean = (line.decode(errors="replace") for line in raw)
    cut = [line if len(line) <= WIDEST_LINE else line[:WIDEST_LINE] + "…" for line in clean]
    return cut if len(some) <= most else [*cut, f"… and {len(some) - most:,} more"]


def _read(repo: git.Repo, blobs: set[str]) -> dict[str, str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    stream, texts = io.BytesIO(git.output(repo, "cat-file", "--batch", stdin=asked) if blobs else b""), {}
    while header := stream.readline().split():
        texts[header[0].decode()] = stream.read(int(header[2]) + 1)[:-1].decode(errors="surrogateescape")
    return texts
