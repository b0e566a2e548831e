"""The run's findings, and the words for each."""

from __future__ import annotations

import posixpath

from agent_team.engine.core.findings import Finding as Finding
from agent_team.engine.runtime.run import Run
from agent_team.views import layout


def of(run: Run) -> list[Finding]:
    """The worst first."""
    found = run.state.findings.values()
    return sorted(
        found, key=lambda one: (not one.must_be_mended, one.severity != "blocking", one.preexisting)
    )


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
