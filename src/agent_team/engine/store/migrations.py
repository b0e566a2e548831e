"""Turning the ledger of an earlier release into today's, once, when its run is opened.

No other module knows an old format. Each step takes all of a run's events and returns them, changed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from agent_team.engine.store.ledger import VERSION, Damaged, Ledger

# The settings that a run's team may lack, with the defaults of the release that brought them.
NEW_SETTINGS = {
    "lead_builds": True,
    "board": True,
    "trusted_commands": [],
    "build_output": ["dist/", "build/", "target/"],
}
NEW_LIMITS = {"untested_seconds": 120, "inline_diff_bytes": 12_000, "max_untracked_bytes": 50_000_000}


class Row(NamedTuple):
    at: float
    kind: str
    data: dict[str, Any]


def migrate(ledger: Ledger) -> None:
    """One transaction, so that a kill leaves the old format whole."""
    with ledger.db:
        ledger.query("BEGIN IMMEDIATE")
        if ledger.version == VERSION:
            return  # another hook was first
        rows = [Row(*event[1:]) for event in ledger.events()]
        try:
            for step in STEPS:
                rows = step(rows)
        except (AttributeError, LookupError, TypeError, AssertionError) as error:
            raise Damaged(ledger.folder, repr(error)) from error
        ledger.rewrite(rows)


def _add_settings(rows: list[Row]) -> list[Row]:
    for row in rows:
        if team := row.kind in ("opened", "adopted") and row.data["team"]:
            row.data["team"] = {**NEW_SETTINGS, **team, "limits": {**NEW_LIMITS, **team["limits"]}}
    return rows


# Ledgers 1 and 2 both go through every step, in this order.
STEPS: list[Callable[[list[Row]], list[Row]]] = [_add_settings]
