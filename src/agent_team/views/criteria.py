"""How each criterion stands, and on what. A reviewer's word never looks like a check's proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from agent_team.engine.core import candidate, proof, verdicts
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.state import Result, State
from agent_team.engine.runtime.run import Run


class Label(NamedTuple):
    sign: str
    tone: str
    counted: str  # the words after a number of such criteria


# The worst first.
LABELS = {
    "failed": Label("✗", "bad", "failed"),
    "waived": Label("!", "warn", "waived"),
    "open": Label("?", "", "not decided"),
    "unproven": Label("!", "warn", "passed, but on the old code too"),
    "untried": Label("?", "warn", "passed, but not tried on the old code"),
    "judged": Label("~", "info", "passed on the reviewer's word alone"),
    "proven": Label("✓", "good", "proven by a check that fails on the old code"),
    "holds": Label("=", "", "passed before and after the work"),
    "passes": Label("=", "", "passed a check"),
}
DOUBTFUL = ("unproven", "untried")
PASSED_BY_A_CHECK = ("proven", "holds", "passes")


class Outcome(NamedTuple):
    criterion: Criterion
    mark: str  # pass, FAIL, WAIVED or open
    label: str
    evidence: str  # in a few words
    reasons: list[str]  # in sentences: what its check shows, then the reviewer's word if that is needed
    is_disputed: bool  # a reviewer failed it, or its check is flaky

    @property
    def tag(self) -> str:
        return f"{LABELS[self.label].sign} {self.label}"


def rank(label: str) -> int:
    return list(LABELS).index(label)


def worst_first(run: Run) -> list[Outcome]:
    outcomes = (outcome(run, item) for item in run.graph.plan["criteria"])
    return sorted(outcomes, key=lambda found: rank(found.label))


def count(number: int) -> str:
    return f"{number} {'criterion' if number == 1 else 'criteria'}"


def tally(labels: Iterable[str]) -> str:
    counts = Counter(labels)
    return "; ".join(f"{counts[name]} {label.counted}" for name, label in LABELS.items() if counts[name])


def current(run: Run) -> list[Outcome]:
    """In the plan's order. A pass or a failure is open again once the work has moved on."""
    state = run.state
    if not state.plan.latest:
        return []
    at_work = any(map(state.writes, state.live())) or not all(map(state.is_finished, run.graph.writers))
    is_old = bool(state.evidence.latest and (at_work or not candidate.is_checked(state)))
    return [outcome(run, item, is_old) for item in run.graph.plan["criteria"]]


def outcome(run: Run, item: Criterion, is_old: bool = False) -> Outcome:
    """By the latest checks and reviews. `is_old` says that they saw earlier work."""
    state = run.state
    now, said = verdicts.result(state, item), verdicts.judgement(state, run.graph, item)
    has_failed = (now and now["status"] != "pass") or (said and not said["pass"])
    if not has_failed and (now if item["check"] else said):
        mark = "pass"
        label, check = _what_it_shows(run, item) if now else ("judged", "")
    else:
        label = "waived" if item["id"] in state.user.waived else "failed" if has_failed else "open"
        mark = {"waived": "WAIVED", "failed": "FAIL", "open": "open"}[label]
        check = f"Its check {verdicts.outcome(now)}." if now else ""
    reasons = [check] if check else []
    if said and label not in PASSED_BY_A_CHECK and not (now and has_failed and said["pass"]):
        reasons.append(f"Reviewer: {said['evidence']}")
    is_disputed = bool(said and not said["pass"]) or item["check"] in state.evidence.flaky
    if is_old and mark in ("pass", "FAIL"):
        last = _evidence(run, item, label, passing="passed")
        reasons = [f"Out of date. Its last result: {last}"]
        return Outcome(item, "open", "open", f"out of date, last: {last}", reasons, is_disputed)
    reasons = reasons or ["Nobody checked or judged it."]
    return Outcome(item, mark, label, _evidence(run, item, label), reasons, is_disputed)


def baseline(state: State, item: Criterion) -> Result | None:
    return (state.evidence.baseline or {}).get(item["check"])


def _what_it_shows(run: Run, item: Criterion) -> tuple[str, str]:
    """The label and the reason for a check that passes."""
    if not run.graph.writers:
        return "passes", "Its check passes."
    found, before = proof.of_check(verdicts.proof(run.state), item["check"]), baseline(run.state, item)
    # A guard that shares its command with another criterion is still a guard.
    guards = (item["regression"] or item["standing"]) and before and before["status"] == "pass"
    if (guards or found["guard"]) and not found["no_tests"] and found["proof"] != "proven":
        return "holds", "It passed before the work, and still does."
    return found["proof"], found["reason"]


def _evidence(run: Run, item: Criterion, label: str, passing: str = "passes now") -> str:
    state = run.state
    before = baseline(state, item) if run.graph.writers else None
    now, said = verdicts.result(state, item), verdicts.judgement(state, run.graph, item)
    # "Failed before" flatters where the new tests would have passed before.
    is_doubted = label in DOUBTFUL and verdicts.proof(state)
    evidence = []
    if before and (before["status"] == "pass" or not is_doubted):
        evidence.append("passed before" if before["status"] == "pass" else "failed before")
    if now:
        evidence.append(passing if now["status"] == "pass" else f"check {verdicts.outcome(now)}")
    if item["check"] in state.evidence.flaky:
        evidence.append("flaky")
    if said and not (now and said["pass"]):
        evidence.append(f"{'judged' if said['pass'] else 'judged failed'}: {said['evidence']}")
    return ", ".join(evidence) or "not checked or judged"
