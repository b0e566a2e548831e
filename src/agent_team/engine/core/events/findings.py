"""The life of a finding: raised, tried, disputed, and fixed or withdrawn."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import latest
from agent_team.engine.core.findings import Finding, Reproduction, ReviewFolders, Status, describe
from agent_team.engine.core.state import Report, State, Worker
from agent_team.engine.core.trees import Trees


class FindingRaised(Event, stored_as="finding_raised"):
    """The engine raised a finding itself. A reviewer's findings come with its report, in `Reported`."""

    finding: dict[str, Any]  # fields of a `Finding`

    def apply(self, state: State) -> None:
        _add(state, self.finding)

    def describe(self) -> str:
        return f"The engine raised a finding: {describe(self.finding)}"


class FindingsWanted(Event, stored_as="findings_wanted"):
    ids: list[str]

    def apply(self, state: State) -> None:
        for finding in (state.findings[name] for name in self.ids):
            _reopen(finding)
            finding.wanted, finding.waived = True, False

    def describe(self) -> str:
        return f"The user asked to have {', '.join(self.ids)} mended."


class FindingTried(Event, stored_as="finding_tried"):
    """Its `repro` ran on a candidate, or could not."""

    id: str
    trees: Trees
    reproduction: Reproduction
    output: str  # or, if it is `untried`, the reason

    def apply(self, state: State) -> None:
        finding = state.findings[self.id]
        finding.tried_on, finding.obstacle = self.trees, ""
        if self.reproduction == "untried":
            finding.obstacle = self.output
        elif self.reproduction != "not reproduced":
            finding.status, finding.output = "open", self.output
            if finding.reproduction == "untried":
                finding.reproduction = self.reproduction
            if finding.reproduction == "regression":
                finding.preexisting = False
        elif finding.reproduction != "untried":
            finding.status, finding.dispute = "fixed", ""
        elif self.trees == finding.raised_on or not finding.raised_by:
            finding.reproduction = "not reproduced"
        else:
            finding.obstacle = "It first ran after the code had changed, and passed."

    def describe(self) -> str:
        said = {"untried": "could not be run", "not reproduced": "passes"}.get(self.reproduction, "fails")
        return f"The reproduction of {self.id} {said}."


class ReproQuestioned(
    Event, stored_as="repro_questioned", says="{task} was told that a reproduction passes."
):
    """A reviewer is sent back for this once at most, and that does not count against the cap on send-backs."""

    task: str

    def apply(self, state: State) -> None:
        worker = latest(state, self.task)
        worker.told_of_repro, worker.active_at, worker.waiting = True, state.last_event_at, False


class ReviewPrepared(Event, stored_as="review_prepared"):
    scratch: str  # each is empty if it is not needed, or could not be made
    base_copy: str

    def apply(self, state: State) -> None:
        state.review_folders = ReviewFolders(state.round, self.scratch, self.base_copy)


def take_report(state: State, worker: Worker, report: Report) -> None:
    """Apply what an accepted report says of findings."""
    for item in report.get("disputed", []):
        if (finding := state.findings.get(item["id"])) and finding.status == "open":
            finding.dispute = item["reason"]
    role = state.role(worker)
    if not (role["finds"] or role["judges"]):
        return
    # The reviewer's brief listed the findings that were open when it started.
    given = [f for f in state.findings.values() if f.status == "open" and f.raised_at <= worker.spawned_at]
    raised: list[str] = []
    for item in report.get("findings", []):
        raised.append(_raise(state, worker, item, raised).id)
    said = {item["id"]: item for item in report.get("earlier", [])}
    for finding in given:
        if finding.id not in raised:
            _decide(state, worker, finding, said.get(finding.id))
        if role["judges"]:
            finding.dispute = ""


def forget_report(state: State, worker: Worker) -> None:
    """For an attempt that does not count: reopen what it closed, and withdraw what only it raised."""
    for finding in state.findings.values():
        if finding.closed_by == worker.task and finding.closed_at >= worker.spawned_at:
            _reopen(finding)
        elif finding.raised_by == [worker.task] and finding.raised_at > worker.spawned_at:
            _close(state, worker, finding, "withdrawn", "The review that raised it did not count.")


def _add(state: State, fields: dict[str, Any]) -> Finding:
    name = f"F{len(state.findings) + 1}"
    state.findings[name] = Finding(id=name, round=state.round, raised_at=state.last_event_at, **fields)
    return state.findings[name]


def _raise(state: State, worker: Worker, item: dict[str, Any], own: list[str]) -> Finding:
    """Add a finding, or update an open one that it repeats. It never merges with `own`, those of the same report."""
    new = {key: item[key] for key in ("severity", "text", "file", "line", "repro") if item.get(key)}
    new["preexisting"] = bool(item.get("preexisting"))
    others = [f for f in state.findings.values() if f.status == "open" and f.id not in own]
    named = [f for f in others if f.id == item.get("id")]
    matches = named or [f for f in others if _is_same(f, new, _answers_for(state, worker, f))]
    finding = matches[0] if matches else _add(state, new)
    if finding.reproduction == "not reproduced":
        _set_repro(finding, "")  # or the old command, which passed, would keep it from starting a round
    if _answers_for(state, worker, finding):
        _set_repro(finding, new.pop("repro", finding.repro))
        vars(finding).update(new)
    else:
        _merge(finding, new)
    finding.preexisting &= finding.reproduction != "regression"
    _stand_behind(worker, finding)
    return finding


def _is_same(finding: Finding, new: dict[str, Any], would_replace: bool) -> bool:
    """Findings on one line count as the same, unless the new one would replace the old and may be another fault."""
    repro, is_same_file = new.get("repro", ""), finding.file == new.get("file", "")
    if (repro and repro == finding.repro) or (is_same_file and finding.text == new["text"]):
        return True
    is_same_line = is_same_file and finding.line is not None and finding.line == new.get("line")
    may_be_another = finding.severity != new["severity"] or (bool(repro) and finding.is_reproducible)
    return is_same_line and not (would_replace and may_be_another)


def _merge(finding: Finding, new: dict[str, Any]) -> None:
    """The graver rating stands, and the finding is fixed only once both readers' commands pass."""
    if new["text"] != finding.text:
        finding.also.append(new["text"])
    if new["severity"] == "blocking":
        finding.severity = "blocking"
    finding.preexisting &= new["preexisting"]
    commands = list(dict.fromkeys(filter(None, [finding.repro, new.get("repro")])))
    both = " && ".join(f"(\n{command}\n)" for command in commands)
    _set_repro(finding, commands[0] if len(commands) == 1 else both)


def _set_repro(finding: Finding, repro: str) -> None:
    if repro != finding.repro:
        finding.repro, finding.reproduction, finding.tried_on = repro, "untried", {}
        finding.output = finding.obstacle = ""


def _stand_behind(worker: Worker, finding: Finding) -> None:
    finding.raised_by = list(dict.fromkeys([*finding.raised_by, worker.task]))
    finding.raised_on = worker.saw["trees"] if worker.saw else {}


def _decide(state: State, worker: Worker, finding: Finding, said: dict[str, Any] | None) -> None:
    """Apply a later review to an open finding. While its `repro` fails, only an explicit `withdrawn` closes it."""
    if said and said["status"] == "open":
        _stand_behind(worker, finding)
        finding.reason = said.get("reason", "")
    elif said and (said["status"] == "withdrawn" or not finding.is_reproducible):
        _close(state, worker, finding, said["status"], said.get("reason", ""))
    elif finding.must_be_mended and not finding.is_reproducible and _answers_for(state, worker, finding):
        # No command shows it, and the reviewer that is responsible for it no longer mentions it.
        has_changed = worker.saw is not None and worker.saw["trees"] != finding.raised_on
        is_fixed = has_changed and finding.reproduction == "untried"
        _close(state, worker, finding, "fixed" if is_fixed else "withdrawn", "")


def _answers_for(state: State, worker: Worker, finding: Finding) -> bool:
    """Whether this reviewer may reword the finding, or close it by leaving it out."""
    return worker.task in finding.raised_by or not finding.raised_by or state.role(worker)["weighs"]


def _close(state: State, worker: Worker, finding: Finding, status: Status, reason: str) -> None:
    finding.status, finding.reason = status, reason
    finding.closed_by, finding.closed_at = worker.task, state.last_event_at


def _reopen(finding: Finding) -> None:
    finding.status, finding.closed_by, finding.reason = "open", "", ""
