"""The state after many events, kept so that a hook replays only the newest. It can be deleted at any time."""

from __future__ import annotations

import io
import os
import pickle
import sys
from pathlib import Path

from agent_team.engine import core
from agent_team.engine.core.state import State
from agent_team.engine.core.structs import Struct
from agent_team.engine.store import paths
from agent_team.engine.store.ledger import Ledger


class _StateOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        found = vars(sys.modules[module]).get(name) if module.startswith(f"{core.__name__}.") else None
        if not (isinstance(found, type) and issubclass(found, Struct)):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of the state")
        return found


def _header(ledger: Ledger) -> bytes:
    """A cache holds only for this folder on this disk, and for the very code that made the state."""
    sources = sorted(Path(core.__file__).parent.rglob("*.py"))
    code = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, sources)]
    return f"{[paths.seal(ledger.folder), sys.hexversion, code]!a}\n".encode()


def load(ledger: Ledger, file: Path) -> tuple[int, State] | None:
    """The number of the last event that it holds, and the state."""
    try:
        stored = io.BytesIO(file.read_bytes())
        if stored.readline() != _header(ledger):
            return None
        seq, at, state = _StateOnly(stored).load()
    except Exception:  # A damaged pickle can raise anything, and costs only a replay.
        return None
    return (seq, state) if ledger.time_of(seq) == at else None


def save(ledger: Ledger, file: Path, seq: int, state: State) -> None:
    paths.write(file, _header(ledger) + pickle.dumps((seq, ledger.time_of(seq), state), protocol=5))
