"""What a brief says is wrong with the work: a task's feedback, and the open findings."""

from __future__ import annotations

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.feedback import Feedback
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.state import State

OUTPUT_LINES = 12
HOW_TO_DISPUTE = (
    "Change no script that a finding calls. If you think that the behaviour is right, or the command wrong, add "
    '`"disputed": [{"id": "F1", "reason": "…"}]` to your report. A reviewer then decides.'
)


def feedback(state: State, graph: Graph, task: Task) -> str:
    """The findings come last, the blocking ones first. A reviewer gets them separately, from `for_reviewer`."""
    items = [_in_words(item) for item in state.progress(task.id).feedback if item["kind"] != "finding"]
    still_open = [] if task.reviews else [f for f in state.findings.values() if f.is_for_builders]
    found = [finding for finding in still_open if verdicts.is_concern_of(state, graph, task, finding)]
    items += [to_mend(finding) for finding in sorted(found, key=lambda finding: not finding.must_be_mended)]
    advice = []
    if any(not finding.must_be_mended for finding in found):
        advice.append("Mend a minor finding where that is small and within the task.")
    if found and task.role["writes"]:
        advice.append(HOW_TO_DISPUTE)
    return f"{text.bullets(items)}\n\n{' '.join(advice)}"


def _in_words(item: Feedback) -> str:
    said, name, paths = item.get("text", ""), item.get("id", ""), ", ".join(item.get("paths", []))
    if item["kind"] == "check":
        return f"Criterion `{name}`: {verdicts.failure(item['result']) if item['result'] else 'no result'}"
    return {
        "wish": f"The user asks: {said}" if said else "The user asked for another pass, and gave no details.",
        "verdict": f"Criterion `{name}` was judged failed: {said}",
        "stopped": f"The last attempt stopped here: {said}",
        "answer": f"The user says: {said}",
        "granted": f"The user has granted you {paths}.",
        "conflict": f"Merge conflict in {paths}, with the work of {said}.",
        "note": said,
    }[item["kind"]]


def to_mend(finding: Finding) -> str:
    lines = [_heading(finding), *finding.also, _command(finding)]
    if finding.is_reproducible:
        was = "It passes on the old code, and now" if finding.reproduction == "regression" else "It"
        output = text.ending(finding.output, OUTPUT_LINES)
        lines.append(f"{was} fails" + (f":\n{text.fenced(output)}" if output else "."))
    if finding.reason:
        lines.append(f"A later reviewer upheld it: {finding.reason}")
    return "\n".join(filter(None, lines))


def for_reviewer(state: State, graph: Graph, task: Task) -> str:
    """Every finding that still matters, so that none is raised twice, and the criteria that failed last time."""
    if not task.reviews:
        return ""
    items = [_for_reviewer(finding) for finding in state.findings.values() if finding.status != "withdrawn"]
    for criterion in graph.plan["criteria"]:
        if (said := verdicts.last_verdict(state, task.id, criterion)) and not said["pass"]:
            items.append(f"Criterion `{criterion['id']}` failed: {said['evidence']}")
    return text.bullets(items)


def _for_reviewer(finding: Finding) -> str:
    if finding.status == "fixed":
        return f"{finding.id}, fixed: {text.line(finding.text, 200)}"
    lines = [_heading(finding), *finding.also]
    if finding.dispute:
        lines += [_command(finding), f"Decide this one. The builder disputes it: {finding.dispute}"]
    elif finding.is_reproducible:
        lines.append("Its command still fails.")
    elif finding.is_for_builders:
        lines += [_command(finding), f"Decide this one, since no command shows it. {finding.obstacle}"]
    return "\n".join(filter(None, lines))


def _heading(finding: Finding) -> str:
    marks = {
        "preexisting": finding.preexisting,
        "the user named it": finding.wanted,
        "waived": finding.waived,
    }
    labels = ", ".join([finding.severity, *filter(marks.get, marks)])
    return f"{finding.id} ({labels}): {finding.describe()}"


def _command(finding: Finding) -> str:
    return text.fenced(finding.repro) if finding.repro else ""
