"""Checks, proof and the document."""

from __future__ import annotations

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import irregular
from agent_team.engine.core.proof import Proof, is_unfinished
from agent_team.engine.core.state import Evidence, Result, State
from agent_team.engine.core.trees import TARGET, Files, Trees


class CheckStarted(Event, stored_as="check_started"):
    command: str
    timeout: float
    log: str
    why: str = ""  # for a run in a copy

    def apply(self, state: State) -> None:
        state.evidence.running[self.log] = {
            "why": self.why,
            "command": self.command,
            "timeout": self.timeout,
            "at": state.last_event_at,
        }

    def describe(self) -> str:
        return f"Running `{self.command}`{f' in a copy, {self.why}' if self.why else ''}."


class TrialEnded(Event, stored_as="trial_ended"):
    log: str

    def apply(self, state: State) -> None:
        state.evidence.running.pop(self.log, None)


class Checked(Event, stored_as="checked"):
    result: Result
    log: str

    def apply(self, state: State) -> None:
        state.evidence.running.pop(self.log, None)
        key = f"{self.result['tree']} {self.result['command']}"
        if self.result["status"] == "pass":
            state.evidence.passes[key] = self.result
        else:
            state.evidence.failures[key] = self.result
        if self.result["flaky"] and self.result["command"] not in state.evidence.flaky:
            state.evidence.flaky.append(self.result["command"])

    def describe(self) -> str:
        took = f"{text.duration(self.result['seconds'])}, {self.log}"
        return f"`{text.line(self.result['command'], 200)}` {verdicts.outcome(self.result)} ({took})."


class BaselineRetried(
    Event, stored_as="baseline_retried", says="The set-up and the first checks will run again."
):
    def apply(self, state: State) -> None:
        state.evidence.baseline = state.evidence.setup_failure = None
        state.evidence.passes.clear()


class ResultsForgotten(Event, stored_as="results_forgotten"):
    """Something may have changed that is not in the candidate, such as an ignored file, so the checks run again."""

    def apply(self, state: State) -> None:
        state.evidence.subject, state.evidence.passes, state.evidence.failures = "", {}, {}


class DocumentAssembled(Event, stored_as="document_assembled"):
    digest: str

    def apply(self, state: State) -> None:
        state.evidence.assembled = self.digest


class DocumentSealed(Event, stored_as="document_sealed"):
    digest: str

    def apply(self, state: State) -> None:
        state.evidence.document = self.digest


class Irregular(Event, stored_as="irregular", says="Worth a look: {text}"):
    text: str

    def apply(self, state: State) -> None:
        irregular(state, self.text)


class TargetCheckedOut(Event, stored_as="target_checked_out"):
    worktrees: dict[str, str]

    def apply(self, state: State) -> None:
        assert state.plan.approved and state.plan.approved["target"]
        base = dict.fromkeys(self.worktrees, state.plan.approved["target"]["head_commit"])
        state.tree.places[TARGET] = Files(base, self.worktrees)


class Baselined(Event, stored_as="baselined", says="The checks have run once, before any work."):
    results: dict[str, Result]
    setup_failure: Result | None
    trees: Trees | None = None

    def apply(self, state: State) -> None:
        state.evidence.baseline, state.evidence.setup_failure = self.results, self.setup_failure
        state.evidence.baseline_trees = self.trees or {}


class TimeGiven(Event, stored_as="time_given", says="The user gave the checks more time."):
    timeouts: dict[str, float]

    def apply(self, state: State) -> None:
        state.user.timeouts |= self.timeouts


class EvidenceCollected(Event, stored_as="evidence_collected"):
    evidence: Evidence
    subject: str

    def apply(self, state: State) -> None:
        state.evidence.latest, state.evidence.subject = self.evidence, self.subject

    def describe(self) -> str:
        return f"Gathered the evidence: {text.count(len(self.evidence['changes']), 'changed file')}."


class Proved(Event, stored_as="proved"):
    proof: Proof
    of: str  # the key of the evidence

    def apply(self, state: State) -> None:
        state.evidence.proof, state.evidence.proved = self.proof, self.of

    def describe(self) -> str:
        if is_unfinished(self.proof):
            return "The checks were tried on the old code."
        return "The proof is complete."
