"""Turning the ledger of an earlier release into today's, once, when its run is opened.

Only this module and migration_replay.py know an old format.
Each step takes all of a run's events and returns them, changed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_team.engine.store.ledger import VERSION, Damaged, Ledger
from agent_team.engine.store.migration_replay import Row, replay

# The settings that a run's team may lack, with the defaults of the release that brought them.
NEW_SETTINGS = {
    "lead_builds": True,
    "board": True,
    "confine_trials": True,
    "trusted_commands": [],
    "build_output": ["dist/", "build/", "target/"],
}
NEW_LIMITS = {
    "untested_seconds": 120,
    "inline_diff_bytes": 12_000,
    "max_untracked_bytes": 50_000_000,
    "max_ignored_bytes": 200_000_000,
}
COMMITTED = re.compile(
    r"Committed ([\d,]+) files? as (\w+)(?: \(.*?\))?(?: on (\S+?))?(?: in (\S+?))?\.(?: |$)"
)


def migrate(ledger: Ledger) -> None:
    """One transaction, so that an interrupted migration leaves the old ledger intact."""
    with ledger.db:
        ledger.query("BEGIN IMMEDIATE")
        if ledger.version == VERSION:
            return  # another hook was first
        rows = [Row(*event[1:]) for event in ledger.events()]
        try:
            for step in STEPS:
                rows = step(rows)
            rows = replay(rows, Path(ledger.folder))
        except (AttributeError, LookupError, TypeError, AssertionError) as error:
            raise Damaged(ledger.folder, repr(error)) from error
        ledger.rewrite(rows)
        _complete_rights(ledger)


def _complete_rights(ledger: Ledger) -> None:
    """The guard's row of 0.1.0 lacks three keys."""
    rights = {"lead_strays": [], "build_output": NEW_SETTINGS["build_output"], **ledger.rights()}
    rights["claims"] = {key: {"strays": [], **claim} for key, claim in rights["claims"].items()}
    ledger.set_rights(rights)


def _add_settings(rows: list[Row]) -> list[Row]:
    for row in rows:
        if team := row.kind in ("opened", "adopted") and row.data["team"]:
            team["limits"].pop("long_report_bytes", None)
            row.data["team"] = {**NEW_SETTINGS, **team, "limits": {**NEW_LIMITS, **team["limits"]}}
    return rows


def _name_authors(rows: list[Row]) -> list[Row]:
    """Records lose what 0.2.0 guessed about logs and outputs."""
    for row in rows:
        if row.kind in ("files_changed", "merged"):
            row.data["records"] = [_record(**record) for record in row.data.get("records") or []]
    return rows


def _record(
    work: dict[str, Any] | None, other: dict[str, Any] | None, matters: bool, **same: Any
) -> dict[str, Any]:
    kept = work and {key: value for key, value in work.items() if key != "generated"}
    source = other["by"] if other else ""
    return {**same, "work": kept, "other": source, "unclaimed": None, "is_tracked": matters}


def _commit_before_the_end(rows: list[Row]) -> list[Row]:
    """A commit used to follow the run's end, and its result was a sentence."""
    began: dict[str, list[str]] = {}
    result = next((row.data["text"] for row in rows if row.kind == "committed"), None)
    changed = []
    for row in rows:
        if row.kind == "commit_begun":
            began = row.data["heads"]
        elif row.kind == "committed":
            changed.append(Row(row.at, "commit_ended", _commit_result(row.data["text"], began)))
        elif row.kind == "ended" and row.data.pop("commit", False):
            # Without a result the commit was cut off, and gate B opens again.
            changed += [Row(row.at, "commit_asked", {}), row] if result else []
        else:
            changed.append(row)
    return changed + [Row(row.at, "wound_up", {}) for row in changed if row.kind == "closed"][:1]


def _commit_result(said: str, began: dict[str, list[str]]) -> dict[str, Any]:
    first, commits = next(iter(began), "."), []
    for files, name, branch, label in COMMITTED.findall(said):
        began_on = began.get(label or first, [branch])[0]
        made = {"id": name, "branch": branch, "began_on": began_on, "files": int(files.replace(",", ""))}
        commits.append({"repository": label or first, "index_is_behind": False, **made})
    failure = {"repository": first, "output": said, "rewritten": [], "step": ""}
    return {"commits": commits, "failure": failure if "Nothing was committed" in said else None}


def _store_feedback_as_fields(rows: list[Row]) -> list[Row]:
    """Feedback was a list of sentences. Findings need no step: they get their ids when a report is applied."""

    def notes(sentences: list[str]) -> list[dict[str, str]]:
        return [{"kind": "note", "text": sentence} for sentence in sentences]

    for row in rows:
        if row.kind == "retried":
            row.data["feedback"] = notes(row.data["feedback"])
        elif row.kind == "round_started":
            row.data["redo"] = {task: notes(sentences) for task, sentences in row.data["redo"].items()}
    return rows


def _skip_review_folders(rows: list[Row]) -> list[Row]:
    """Mark the review as prepared, so that a due reviewer can start. Reviewers get their folders in the next round."""
    changed = []
    for row in rows:
        changed.append(row)
        if row.kind == "joined":
            changed.append(Row(row.at, "review_prepared", {"scratch": "", "base_copy": ""}))
    return changed


def _store_waivers_as_fields(rows: list[Row]) -> list[Row]:
    for row in (row for row in rows if row.kind == "waived"):
        said, _, note = row.data.pop("text").partition(" The user's note: ")
        if row.data.get("task"):
            topic = "task"
        elif said.startswith("Still open after round"):
            topic = "rounds"
        else:
            topic = "timeout" if said.endswith("ran out of time before the work.") else "baseline"
        row.data.update(topic=row.data.pop("cap", "") or topic, note=note)
        del row.data["verdicts"]
    return rows


def _give_proofs_a_cause(rows: list[Row]) -> list[Row]:
    for row in rows:
        for check in row.data["proof"]["checks"].values() if row.kind == "proved" else ():
            check.update(cause="no_tests" if check["no_tests"] else "", failure="")
    return rows


# Ledgers 1 and 2 both go through every step, in this order.
STEPS: list[Callable[[list[Row]], list[Row]]] = [
    _add_settings,
    _name_authors,
    _commit_before_the_end,
    _store_feedback_as_fields,
    _store_waivers_as_fields,
    _skip_review_folders,
    _give_proofs_a_cause,
]
