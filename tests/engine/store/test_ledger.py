"""The ledger's file."""

import gc
import os

from agent_team.engine.store.ledger import Ledger


def test_a_ledger_that_is_dropped_leaves_no_file_open(tmp_path):
    """A hook that runs a long check reads the run anew each second, for the board, and seldom collects garbage."""
    Ledger(str(tmp_path), create=True)
    gc.disable()
    try:
        before = len(os.listdir("/dev/fd"))
        for _ in range(50):
            Ledger(str(tmp_path)).events()
        assert len(os.listdir("/dev/fd")) <= before
    finally:
        gc.enable()
