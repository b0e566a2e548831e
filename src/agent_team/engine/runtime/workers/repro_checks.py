"""The commands of findings, run when a worker reports. Each function returns why it is sent back, if it is."""

from __future__ import annotations

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Report, Worker
from agent_team.engine.runtime.briefs import findings as wording
from agent_team.engine.runtime.evidence import candidates, reproducing
from agent_team.engine.runtime.run import Run


def still_failing(run: Run, task: Task, report: Report) -> str:
    """For a writer: the findings that it has to mend, and those that were fixed and may be back."""
    state, disputed = run.state, [item["id"] for item in report.get("disputed", [])]
    own = [
        finding
        for finding in state.findings.values()
        if finding.id not in disputed and verdicts.is_concern_of(state, run.graph, task, finding)
        if verdicts.is_still_failing(finding.replace(status="open") if finding.has_passed else finding)
    ]
    if not own:
        return ""
    built = candidates.build(run)
    failing = [
        wording.to_mend(finding.replace(output=output))
        for finding, (seen, output) in zip(own, reproducing.outcomes(run, own, built.trees, built.old))
        if seen in ("regression", "reproduced")
    ]
    advice = f"Mend each, and report again. {wording.HOW_TO_DISPUTE}"
    return f"Not done yet:\n{text.bullets(failing)}\n{advice}" if failing else ""


def not_reproduced(run: Run, worker: Worker, report: Report) -> str:
    """For a reviewer: the findings of its report whose command passes on the work that it was given."""
    given = [
        Finding("a new finding", item["severity"], item["text"], repro=item["repro"])
        for item in report.get("findings", [])
        if item.get("repro")
    ]
    entry = run.state.evidence.contest.entries.get(report.get("winner", ""))
    if not (given and (saw := entry["evidence"] if entry else worker.saw)):
        return ""
    outcomes = reproducing.outcomes(run, given, saw["trees"], saw["old"])
    passing = [
        f"{text.line(finding.text, 200)}\n{text.fenced(text.ending(output, 8) or 'It printed nothing.')}"
        for finding, (seen, output) in zip(given, outcomes)
        if seen == "not reproduced"
    ]
    advice = (
        "A `repro` has to exit non-zero while the fault is there. Mend the command, or drop the finding, or leave "
        "`repro` out if no command can show it. Then give your whole report again. "
        "A finding whose command still passes starts no round."
    )
    return f"The `repro` of these findings exits 0:\n{text.bullets(passing)}\n{advice}" if passing else ""
