"""Writing rendered files to disk, without overwriting a file that somebody has edited."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from agent_team.errors import TeamError
from agent_team.reading.diagnostics import Diagnostic


class FileChange(NamedTuple):
    path: Path
    action: Literal["write", "remove"]
    content: bytes = b""


def plain(content: bytes) -> bytes:
    """With LF line endings, since git may check a file out with CRLF and that is not an edit."""
    return content.replace(b"\r\n", b"\n")


def _is_executable(content: bytes) -> bool:
    return content.startswith(b"#!")


def _is_current(path: Path, content: bytes) -> bool:
    if _is_executable(content):
        return os.access(path, os.X_OK) and path.is_file() and path.read_bytes() == content
    return path.is_file() and plain(path.read_bytes()) == plain(content)


def plan_changes(
    wanted: Mapping[Path, bytes], ours: Iterable[Path], findings: list[Diagnostic]
) -> list[FileChange]:
    """`ours` are the files that an earlier render wrote and nobody has edited since."""
    untouched = set(ours)
    changes = [FileChange(path, "remove") for path in sorted(untouched - wanted.keys())]
    for path, content in sorted(wanted.items()):
        if _is_current(path, content):
            continue
        if os.path.lexists(path) and path not in untouched:
            cause = "This file was edited by hand or is not agent-team's, so it is not overwritten."
            fix = "Move what you want to keep into its YAML or template, delete it and render again."
            findings.append(Diagnostic(str(path), 1, "error", cause, fix))
        else:
            changes.append(FileChange(path, "write", content))
    return changes


def apply(changes: Iterable[FileChange]) -> None:
    for change in changes:
        try:
            if change.action == "write":
                _write(change.path, change.content)
            else:
                change.path.unlink()
                with contextlib.suppress(OSError):
                    change.path.parent.rmdir()
        except OSError as error:
            cause = f"Cannot {change.action} {change.path}: {error.strerror}."
            raise TeamError(f"{cause} Put that right and render again.") from None


def _write(path: Path, content: bytes) -> None:
    """Replace a file in one step, since a run may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(0o777 if _is_executable(content) else 0o666, exist_ok=False)
        draft.write_bytes(content)
        if path.exists() and not _is_executable(content):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
