"""What a path is to a run: scratch, the client's own, or an ignored file of which there is no copy."""

from __future__ import annotations

import json
import os

from agent_team.engine.store import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from agent_team.hooks.protocol import Payload


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def resolve_parent(path: str) -> str:
    """The real path, except that the last part is not followed if it is a symlink."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def output_of(folder: str | None, *words: str, feed: str = "") -> str:
    """The output of a program that only reads. Empty if it cannot be had in a few seconds."""
    import subprocess

    given = os.fsencode(feed)
    try:
        done = subprocess.run(words, cwd=folder or "", input=given, capture_output=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def files_below(folder: str, skip: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
    """Files and links, but not those in the folders to `skip`."""
    for top, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(top, name))]
        yield from (os.path.join(top, name) for name in sorted(files + links))
        folders[:] = [name for name in sorted(folders) if not skip(os.path.join(top, name))]


def repository_of(path: str) -> str | None:
    while not os.path.lexists(os.path.join(path, ".git")):
        if path == (path := os.path.dirname(path)):
            return None
    return path


def ignored_now(reals: list[str]) -> set[str]:
    """Those that git ignores. They need not exist, and a tracked file is never among them."""
    by_top: dict[str | None, list[str]] = {}
    for real in reals:
        by_top.setdefault(repository_of(os.path.dirname(real)), []).append(real)
    check = ("git", "check-ignore", "-z", "--stdin")
    return {
        real for top in by_top for real in output_of(top, *check, feed="\0".join(by_top[top])).split("\0")
    }


class Places:
    def __init__(self, project: str, run_folder: str, repositories: list[str]) -> None:
        self.project = project
        self.tops = {label: os.path.normpath(os.path.join(project, label)) for label in repositories}
        self._run_folder = run_folder
        self._without_copy: set[str] | None = None

    def is_watched(self, real: str) -> bool:
        return any(within(real, top) for top in self.tops.values())

    def is_scratch(self, real: str) -> bool:
        """In a temporary folder, or in a repository or worktree that was made during the run."""
        plugin = os.path.realpath(os.environ.get("CLAUDE_PLUGIN_ROOT") or self.project)
        kept = [self.project, *self.tops.values(), plugin, os.path.realpath(paths.client_folder())]
        if any(within(folder, real) for folder in kept):
            return False
        if not any(within(real, folder) for folder in kept) and self._is_temporary(real):
            return True
        top = repository_of(real)
        if not top or any(within(folder, top) for folder in kept):
            return False
        is_managed = within(top, os.path.join(self.project, paths.FOLDER)) or "/.claude/" in top
        return not is_managed and self.is_new(os.path.join(top, ".git"))

    def _is_temporary(self, real: str) -> bool:
        """In a temporary folder. If the home or the project's parent lies in one, the files in those are not."""
        homes = (os.path.dirname(self.project), os.path.realpath(os.path.expanduser("~")))
        named = (os.environ.get(name) for name in ("TMPDIR", "CLAUDE_CODE_TMPDIR"))
        folders = filter(None, (*named, "/tmp", "/var/tmp", "/dev/shm", os.path.expanduser("~/.cache")))
        return any(
            within(real, folder) and all(within(folder, home) or not within(real, home) for home in homes)
            for folder in map(os.path.realpath, folders)
        )

    def is_new(self, real: str) -> bool:
        """Whether it was made since the run opened. On a file system that keeps no birth times, nothing is."""
        try:
            start, status = os.stat(os.path.join(self._run_folder, "seal")).st_mtime, os.lstat(real)
            if status.st_ctime < start:
                return False
            return float(getattr(status, "st_birthtime", 0) or output_of("/", "stat", "-c%.9W", real)) > start
        except (OSError, ValueError):
            return False

    def has_no_copy(self, real: str) -> bool:
        """Whether it is an ignored file of the user's that was not set aside, so that nothing could bring it back."""
        if self._without_copy is None:
            try:
                with open(paths.ignored_without_copy(self._run_folder), "rb") as file:
                    self._without_copy = set(os.fsdecode(file.read()).split("\0"))
            except FileNotFoundError:  # nothing is set aside before gate A
                return os.path.lexists(real) and real in ignored_now([real]) and not self.is_new(real)
        parts = os.path.relpath(real, self.project).split("/")
        if "/".join(parts) in self._without_copy:
            return os.path.lexists(real)
        folders = ("/".join(parts[:length]) + "/" for length in range(1, len(parts) + 1))
        return not self._without_copy.isdisjoint(folders) and os.path.lexists(real) and not self.is_new(real)

    def is_session_file(self, real: str, payload: Payload) -> bool:
        """Whether it is in a folder that the client gives a session for its memory, notes or plan."""
        client = os.path.realpath(paths.client_folder())
        parts = os.path.relpath(real, client).split("/")
        if parts[0] == "plans" or (parts[0] == "projects" and parts[2:3] == ["memory"]):
            return True
        folders = [payload.get("scratchpad_dir")]
        if real.endswith(".md"):
            ours = os.path.join(self.project, ".claude")
            for file in (f"{client}/settings.json", f"{ours}/settings.json", f"{ours}/settings.local.json"):
                folders += map(_settings(file).get, ("autoMemoryDirectory", "plansDirectory"))
        named = (os.path.join(self.project, os.path.expanduser(str(name))) for name in folders if name)
        tops = map(os.path.realpath, named)
        return any(within(real, top) and not within(self.project, top) for top in tops)


def _settings(path: str) -> dict[str, object]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return dict(json.load(file))
    except (OSError, TypeError, ValueError):
        return {}
