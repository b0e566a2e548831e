"""A long run's cached state and history, and the ledger's version and faults."""

import os
import pickle
import sqlite3

import pytest

from agent_team.engine.runtime import stored_run
from agent_team.engine.store import ledger
from agent_team.errors import TeamError
from agent_team.views import history
from table import quick
from views.support import as_if_cloned


@pytest.fixture
def cached(table, monkeypatch):
    monkeypatch.setattr(stored_run, "EVENTS_A_CACHE", 5)
    table.start(quick())
    table.spawn()
    return table.run.folder / "state.cache"


def is_from_cache(table):
    return table.run._cached_seq > 0


def test_the_cached_state_and_the_appended_history_are_what_a_replay_gives(table, cached):
    log = table.run.folder / "history.log"
    first = log.stat().st_ino
    table.edit("fix", {"calc.py": "a + b"})
    table.finish("fix")
    table.review()
    quickly = table.run
    assert is_from_cache(table)
    cached.unlink()
    assert (quickly.state, quickly.step()) == (table.run.state, table.run.step())
    assert (log.read_text(), log.stat().st_ino) == (history.log(table.run), first)

    log.write_text("cut")
    history.update(table.run)
    assert log.read_text() == history.log(table.run)


def test_a_cache_that_is_damaged_foreign_or_of_other_code_is_ignored(table, cached, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    header, _, state = cached.read_bytes().partition(b"\n")
    for content in (
        header + b"\n" + pickle.dumps(Trap()),
        header + b"\n" + state[:99],
        header + b"0\n" + state,
    ):
        cached.write_bytes(content)
        assert not is_from_cache(table)
    assert not (tmp_path / "sprung").exists()
    cached.write_bytes(header + b"\n" + state)
    assert is_from_cache(table)
    as_if_cloned(table)
    assert not is_from_cache(table)


def test_a_locked_ledger_and_a_full_disk_each_name_their_own_fix(tmp_path):
    book = ledger.Ledger(str(tmp_path), create=True, patient=False)
    other = sqlite3.connect(book.path, isolation_level=None)
    other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(TeamError, match="Close the program that has"):
        book.append("note", {})
    other.close()
    book.query("PRAGMA max_page_count = 1")
    with pytest.raises(TeamError, match="Free some disk space"):
        book.append("note", {"text": "x" * 100_000})
