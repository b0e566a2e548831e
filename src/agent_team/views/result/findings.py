"""The run's findings, and the words for each."""

from __future__ import annotations

import posixpath
from typing import NamedTuple

from agent_team.engine.core import verdicts
from agent_team.engine.runtime.run import Run
from agent_team.views import layout


class Finding(NamedTuple):
    id: str
    severity: str
    text: str
    file: str
    line: int | None
    preexisting: bool
    status: str  # open, fixed or withdrawn
    waived: bool
    round: int
    reproduction: str = "untried"
    repro: str = ""
    reason: str = ""


def of(run: Run) -> list[Finding]:
    """The worst first."""
    state = run.state
    in_force = verdicts.reviews_in_force(state, run.graph)
    found: dict[str, Finding] = {}
    for worker in sorted(state.workers(), key=lambda worker: worker.ended_at):
        last = state.reported(worker.task)
        is_last = worker is last or not last
        is_done = state.progress(worker.task).status == "done"
        is_open = is_last and (worker.task in in_force or not is_done)
        status = "open" if is_open else "withdrawn" if is_last else "fixed"
        for item in (worker.report or {}).get("findings", []) if worker.status == "done" else []:
            key = verdicts.describe(item)
            name = found[key].id if key in found else f"F{len(found) + 1}"
            is_old = bool(run.graph.writers and item.get("preexisting"))
            file, line, waived = (
                item.get("file") or "",
                item.get("line"),
                state.progress(worker.task).overruled,
            )
            found[key] = Finding(
                name, item["severity"], item["text"], file, line, is_old, status, waived, worker.round
            )
    return sorted(found.values(), key=lambda finding: (finding.severity != "blocking", finding.preexisting))


def kind(finding: Finding) -> str:
    """Such as `blocking, there before`."""
    notes = [finding.severity]
    if finding.reproduction != "untried":
        notes.append(finding.reproduction)
    if finding.preexisting:
        notes.append("there before")
    if finding.waived:
        notes.append("waived")
    return ", ".join(notes)


def place(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.file and finding.line else finding.file


def describe(finding: Finding, brief: bool = False) -> str:
    """`brief` has only the file's name and the first sentence, which says what goes wrong."""
    where, words = place(finding), finding.text
    if brief:
        where, words = posixpath.basename(where), layout.first_sentence(words)
    return f"{finding.id} ({kind(finding)}) {where}".rstrip() + f": {words}"
