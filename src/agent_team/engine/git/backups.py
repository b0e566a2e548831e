"""Exact copies of ignored files, in a run's store. An index of their own tells quickly which have changed."""

from __future__ import annotations

import json
import os
import shlex
import stat
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from agent_team.engine import git
from agent_team.engine.core.trees import Version
from agent_team.engine.git import indexes, objects, snapshots

SETTINGS = ("-c", "core.fsmonitor=", "-c", "core.fileMode=true", "-c", "core.compression=1")


class Note(NamedTuple):
    """The metadata of a file or folder that git does not store."""

    mode: int
    modified: int  # in nanoseconds
    size: int


class Backup(NamedTuple):
    top: Path
    store: Path
    listing: Path  # the index of the copies

    def _git(self, *args: str, lines: Collection[str] = (), index: Path | None = None) -> str:
        """Run git with the store as the repository, so that none of the user's filters or line endings apply."""
        place = (f"--git-dir={self.store}", f"--work-tree={self.top}")
        stdin = git.joined(sorted(lines))
        return git.run(self.top, *place, *SETTINGS, *args, stdin=stdin, index=index or self.listing)

    def changed(self) -> dict[str, Version]:
        """The files that may have changed since they were last copied, each with the version of its copy."""
        fields = self._git("diff-files", "-z").split("\0")
        rows = zip(fields[1::2], (about[1:].split() for about in fields[::2]))
        return {name: f"{mode} {oid}" for name, (mode, _, oid, *_) in rows}

    def renew(self, names: Collection[str]) -> None:
        """Copy the files as they are now, and forget those that are gone."""
        notes = self._notes()
        for name, version in self._copy(names, self.listing).items():
            for place in [*objects.parents(name), name] if version else []:
                status = os.lstat(self.top / place)
                note = Note(stat.S_IMODE(status.st_mode), status.st_mtime_ns, status.st_size)
                notes.setdefault(place, {})[version if place == name else ""] = note
        draft = self.listing.with_suffix(".draft")
        draft.write_text(json.dumps(notes))
        draft.replace(self.listing.with_suffix(".json"))

    def read(self, names: Collection[str]) -> dict[str, Version]:
        """Store the files as they are now and return their versions. `changed` still lists them afterwards."""
        with indexes.scratch() as index:
            return self._copy(names, index)

    def read_elsewhere(self, file: str) -> str:
        """Copy a file that lies outside the checkout. Returns its object's id."""
        return self._git("hash-object", "-w", file)

    def _copy(self, names: Collection[str], index: Path) -> dict[str, Version]:
        there = {name for name in names if self._is_readable(name)}
        self.forget({*names} - there, index)
        self._git("update-index", "--add", "--replace", "-z", "--stdin", lines=there, index=index)
        listed = indexes.listed(git.Repo(self.top, self.store), index)
        return {name: listed.get(name, "") for name in names}

    def forget(self, names: Collection[str], index: Path | None = None) -> None:
        Path(f"{index or self.listing}.lock").unlink(missing_ok=True)  # left by a hook that was killed
        self._git("update-index", "--force-remove", "-z", "--stdin", lines=names, index=index)

    def past_limit(self, names: Collection[str], limit: int) -> set[str]:
        """The files whose copies since the first would take more than `limit` bytes if one more were made."""
        notes = self._notes()
        spent = {name: sum(note.size for note in [*notes.get(name, {}).values()][1:]) for name in names}
        return {name for name in names if spent[name] + snapshots.size(self.top / name) > limit}

    def write(self, files: Mapping[str, Version]) -> None:
        """Put versions back with their permissions and times: a key stays private, and `make` is not misled."""
        notes = self._notes()
        made = {up for name in files for up in objects.parents(name) if not (self.top / up).exists()}
        with indexes.scratch() as index:
            lines = [f"{version}\t{name}" for name, version in files.items()]
            self._git("update-index", "-z", "--index-info", lines=lines, index=index)
            self._git("checkout-index", "--all", "--force", index=index)
        for name, version in {**files, **dict.fromkeys(made, "")}.items():
            if (known := notes.get(name)) and not (self.top / name).is_symlink():
                note = known.get(version) or next(iter(known.values()))
                os.chmod(self.top / name, note.mode)
                os.utime(self.top / name, ns=(note.modified, note.modified))

    def _notes(self) -> dict[str, dict[Version, Note]]:
        file = self.listing.with_suffix(".json")
        stored = json.loads(file.read_bytes()) if file.exists() else {}
        return {
            name: {version: Note(*note) for version, note in known.items()} for name, known in stored.items()
        }

    def write_command(self, name: str, version: Version) -> str:
        """`write` as a shell command, for an agent. A redirect leaves the file's permissions as they are."""
        show = shlex.join(["git", f"--git-dir={self.store}", "cat-file", "blob", version[7:]])
        return f"{show} > {shlex.quote(str(self.top / name))}"

    def tree(self) -> str:
        return self._git("write-tree")

    def _is_readable(self, name: str) -> bool:
        file = self.top / name
        return snapshots.is_there(self.top, name) and (
            file.is_symlink() or (file.is_file() and os.access(file, os.R_OK))
        )
