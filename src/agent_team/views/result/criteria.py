"""How each criterion stands, and on what. A reviewer's word never looks like a check's proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from agent_team.engine.core import pipeline, proof, verdicts
from agent_team.engine.core.plan import Criterion
from agent_team.engine.runtime.run import Run

# Each label's sign, the worst first.
SIGNS = {
    "failed": "✗",
    "waived": "!",
    "open": "?",
    "unproven": "!",
    "untried": "?",
    "judged": "~",
    "proven": "✓",
    "holds": "=",
    "passes": "=",
}
# A criterion with one of these labels is not met. The values are its `mark` in `status --json`.
UNMET = {"failed": "FAIL", "waived": "WAIVED", "open": "open"}
DOUBTFUL = ("unproven", "untried")


class Standing(NamedTuple):
    criterion: Criterion
    label: str
    reasons: list[str]  # what its check shows, then the reviewer's word where that adds something

    @property
    def tag(self) -> str:
        return f"{SIGNS[self.label]} {self.label}"

    @property
    def is_met(self) -> bool:
        return self.label not in UNMET


def rank(label: str) -> int:
    return list(SIGNS).index(label)


def count(number: int) -> str:
    return f"{number} {'criterion' if number == 1 else 'criteria'}"


def tally(labels: Iterable[str]) -> str:
    counts = Counter(labels)
    return ", ".join(f"{counts[label]} {label}" for label in SIGNS if counts[label])


def standing(run: Run, item: Criterion, is_outdated: bool = False) -> Standing:
    """By the latest checks and reviews. If the work has changed since, a pass or a failure is open again."""
    state = run.state
    if item in run.graph.later:
        return Standing(item, "open", ["It is for a later step."])
    ran, said = verdicts.result(state, item), verdicts.judgement(state, run.graph, item)
    is_red = bool(ran and ran["status"] != "pass")
    reasons = [f"Its check {verdicts.outcome(ran)}."] if ran else []
    if is_red or (said and not said["pass"]):
        label = "failed"
    elif ran and run.graph.writers:
        label, reasons[0] = _what_a_pass_shows(run, item)
    else:
        label = "passes" if ran else "judged" if said and not item["check"] else "open"
    if said and (not said["pass"] or label in ("judged", *DOUBTFUL)):
        reasons.append(f"Reviewer: {said['evidence']}")
    if label in UNMET and item["id"] in state.user.waived:
        label = "waived"
    elif is_outdated and label != "open":
        last = "failed" if label == "failed" else "passed"
        has_work = any(worker.report for worker in state.workers() if state.writes(worker))
        label, reasons = (
            "open",
            [f"It {last} on earlier work, and is yet to be decided again."] if has_work else [],
        )
    return Standing(item, label, reasons or ["Nobody has decided it yet."])


def _what_a_pass_shows(run: Run, item: Criterion) -> tuple[str, str]:
    found = proof.of_check(verdicts.proof(run.state), item["check"])
    found = pipeline.proved_earlier(run.state, item["check"]) or found
    before = (run.state.evidence.baseline or {}).get(item["check"])
    # A regression criterion stays one even if another criterion shares its check.
    was_green = (item["regression"] or item["standing"]) and before and before["status"] == "pass"
    is_regression = found["proof"] != "proven" if found["guard"] else was_green
    if is_regression and not proof.is_void(found):
        return "holds", "It passed before the work, and still does."
    return found["proof"], found["reason"]
