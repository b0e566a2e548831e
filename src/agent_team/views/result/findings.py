"""The words for a finding: how grave it is, where it is, and what shows it."""

from __future__ import annotations

import posixpath

from agent_team.engine.core.findings import Finding
from agent_team.engine.core.state import State
from agent_team.views import layout

SHOWN = {
    "regression": "Its command fails on the new code, and passes on the old.",
    "reproduced": "Its command fails on the new code, and on the old.",
    "not reproduced": "Its command passes, so it shows no fault.",
    "untried": "This is the reviewer's word: no command has shown it.",
}


def carried_over(state: State) -> list[str]:
    """The reproductions that a follow-up takes over from the last run."""
    return [finding.repro for finding in state.findings.values() if finding.repro and not finding.round]


def is_serious(finding: Finding) -> bool:
    return finding.severity == "blocking" and finding.reproduction != "not reproduced"


def kind(finding: Finding) -> str:
    """Such as `blocking, there before`."""
    notes = [finding.severity]
    if finding.preexisting:
        notes.append("there before")
    if finding.reproduction != "untried":
        notes.append(finding.reproduction)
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


def evidence(finding: Finding) -> str:
    """What its status rests on."""
    if finding.status == "fixed":
        return "Its command failed, and passes now." if finding.has_passed else "Fixed, says the reviewer."
    if finding.status == "withdrawn":
        return finding.reason or "A later review did not uphold it."
    return " ".join(filter(None, [SHOWN[finding.reproduction], finding.obstacle, finding.reason]))
