"""A run's SQLite file: the events, and one row of what the guards need, kept in step with them.

The guards import this on every tool call, so it imports next to nothing: not even the wrapper `sqlite3`, which
adds only dates, and would take a twelfth of their time.
"""

from __future__ import annotations

import json
import os
import time
from _sqlite3 import DatabaseError, connect

from agent_team.engine.store import paths
from agent_team.errors import TeamError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Event = tuple[int, float, str, dict[str, Any]]

VERSION = 3  # migrations.py turns the earlier ones into this
EVENTS_TABLE = (
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, at REAL NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL)",
    "CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END",
    "CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END",
    f"PRAGMA user_version = {VERSION}",
)
RIGHTS_TABLE = "CREATE TABLE rights (id INTEGER PRIMARY KEY CHECK (id = 1), data TEXT NOT NULL)"
# Errors that do not damage the ledger, by the words in SQLite's message, each with its fix.
TEMPORARY_ERRORS = {
    "locked": "Close the program that has ledger.db open, then type `/agent-team resume`.",
    "is full": "Free some disk space, then type `/agent-team resume`.",
    "I/O error": "Check the disk, which may be full, then type `/agent-team resume`.",
    "readonly": "Make the run's folder writable, then type `/agent-team resume`.",
}


class Damaged(TeamError):
    def __init__(self, folder: str, cause: object) -> None:
        super().__init__(
            f"the ledger of run {os.path.basename(folder)} cannot be read ({cause}). "
            "Your files are untouched. Type `/agent-team abort` to close the run."
        )


class Ledger:
    def __init__(self, folder: str, create: bool = False, patient: bool = True) -> None:
        self.folder, self.late_refusals = folder, os.path.join(folder, "refusals")
        path = os.path.join(folder, "ledger.db")
        if not create and not os.path.isfile(path):
            raise Damaged(folder, "it is missing")
        self.path, self.patient = path, patient
        self.db = connect(path, timeout=50 if patient else 0.2, isolation_level=None, check_same_thread=False)
        if create:
            self.db.executescript(";".join(["BEGIN", *EVENTS_TABLE, RIGHTS_TABLE, "COMMIT"]))
        if self.version > VERSION:
            raise TeamError(f"run {os.path.basename(folder)} is from a newer agent-team. Update the plugin.")

    def __del__(self) -> None:
        """A connection refers to itself, so its file would stay open until garbage is next collected."""
        if hasattr(self, "db"):
            self.db.close()

    @property
    def version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def query(self, sql: str, *values: object) -> list[Any]:
        try:
            return self.db.execute(sql, values).fetchall()
        except DatabaseError as error:
            if "locked" in str(error) and not self.patient and sql.startswith(("SELECT", "PRAGMA user_")):
                from urllib.parse import quote

                # The guard cannot wait for whoever holds the lock, so it reads the file without locking.
                address = f"file:{quote(self.path)}?immutable=1"
                self.db = connect(address, uri=True, isolation_level=None, check_same_thread=False)
                self.patient = True
                return self.query(sql, *values)
            if fix := next((fix for cause, fix in TEMPORARY_ERRORS.items() if cause in str(error)), ""):
                raise TeamError(
                    f"the run's ledger cannot be used now ({error}). Nothing is lost. {fix}"
                ) from error
            raise Damaged(self.folder, error) from error

    def events(self, after: int = 0) -> list[Event]:
        rows = self.query("SELECT seq, at, kind, data FROM events WHERE seq > ? ORDER BY seq", after)
        try:
            return [(seq, at, kind, json.loads(data)) for seq, at, kind, data in rows]
        except ValueError as error:
            raise Damaged(self.folder, error) from error

    def time_of(self, seq: int) -> float | None:
        return next((at for (at,) in self.query("SELECT at FROM events WHERE seq = ?", seq)), None)

    def append(self, kind: str, data: dict[str, Any], at: float = 0) -> None:
        insert = "INSERT INTO events (at, kind, data) VALUES (?, ?, ?)"
        self.query(insert, at or time.time(), kind, json.dumps(data))

    def rewrite(self, events: Iterable[tuple[float, str, dict[str, Any]]]) -> None:
        """Only a migration may replace the events."""
        for statement in ("DROP TABLE events", *EVENTS_TABLE):
            self.query(statement)
        for at, kind, data in events:
            self.append(kind, data, at)

    def rights(self) -> Any:
        rows = self.query("SELECT data FROM rights")
        if not rows:
            raise Damaged(self.folder, "it is empty")
        return json.loads(rows[0][0])

    def set_rights(self, rights: object) -> None:
        self.query("INSERT OR REPLACE INTO rights VALUES (1, ?)", json.dumps(rights))

    def note_refusal(self, who: str, what: str, why: str) -> None:
        """Record a guard's refusal without waiting. If the ledger is locked, a file keeps it for the next hook."""
        refusal = {"who": who, "what": what[:300], "why": why[:600]}
        try:
            self.query("PRAGMA synchronous = OFF")
            self.append("refused", refusal)
        except TeamError:
            import contextlib

            with contextlib.suppress(OSError):
                paths.write(os.path.join(self.late_refusals, f"{time.time_ns()}.json"), json.dumps(refusal))
