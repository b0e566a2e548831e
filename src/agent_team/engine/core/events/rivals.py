"""Rivals are compared, and one of them is kept."""

from __future__ import annotations

from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.findings import FindingRaised
from agent_team.engine.core.findings import ReviewFolders
from agent_team.engine.core.state import Entry, Report, State, Worker


class RivalsCrossed(Event, stored_as="rivals_crossed", says="Each rival's tests were run on the others."):
    entries: dict[str, Entry]
    scratch: str
    base_copy: str

    def apply(self, state: State) -> None:
        state.evidence.contest.entries = self.entries
        state.review_folders = ReviewFolders(state.round, self.scratch, self.base_copy)


class RivalKept(Event, stored_as="rival_kept", says="The work of {task} is kept."):
    """The engine kept a rival, since no reviewer chose one. A reviewer's choice comes with its report."""

    task: str

    def apply(self, state: State) -> None:
        _keep(state, self.task, {})


def take_choice(state: State, reviewer: Worker, report: Report) -> None:
    """The reviewer has seen the winner's candidate, so its report is also the review of that."""
    contest = state.evidence.contest
    reviewer.saw, contest.reason = contest.entries[report["winner"]]["evidence"], report["summary"]
    mistaken = {item["task"]: item["reason"] for item in report.get("mistaken_tests", [])}
    _keep(state, report["winner"], mistaken, reviewer.task)


def _keep(state: State, winner: str, mistaken: dict[str, str], reviewer: str = "") -> None:
    """Each loser's tests that the winner fails become a finding. `mistaken` says why some of them are wrong."""
    contest = state.evidence.contest
    contest.winner = winner
    contest.held_back.discard(winner)
    for crossed in contest.entries[winner]["crossed"] if winner in contest.entries else []:
        if crossed["failed"]:
            owner, names = crossed["tests_of"], ", ".join(crossed["failed"][:20])
            said = f"It fails tests that its rival {owner} passes: {names}."
            finding = {"severity": "blocking", "text": said, "repro": crossed["repro"]}
            if owner in mistaken:
                finding |= {"status": "withdrawn", "closed_by": reviewer, "reason": mistaken[owner]}
            FindingRaised(finding=finding).apply(state)
